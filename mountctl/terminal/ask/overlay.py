"""When a question takes the screen, and when the command gets it back."""

import time
from typing import TYPE_CHECKING

from mountctl.terminal.agent_pty import PrivateTerminal
from mountctl.terminal.keys import Key
from mountctl.terminal.mount_link import Link
from mountctl.terminal.real_tty import Terminal
from mountctl.terminal.screen import BLANK, Screen

if TYPE_CHECKING:
    from mountctl.terminal.ask.dialog import Dialog

# The longest that a stream stuck in the middle of a sequence can hold a question back.
SAFE_POINT_SECONDS = 0.25
# Long enough for a program to see the narrower window, and so to repaint for the real one.
NUDGE_SECONDS = 0.2
BELL = b"\a"


class QuestionOverlay:
    """While one is `showing`, the relay holds the command's output and brings every key here."""

    def __init__(self, terminal: Terminal, private: PrivateTerminal, screen: Screen, link: Link) -> None:
        self._terminal = terminal
        self._private = private
        self._screen = screen
        self._link = link
        self._dialog: Dialog | None = None
        self._others = 0
        self._show_by: float | None = None
        self._nudge_ends: float | None = None

    @property
    def showing(self) -> bool:
        return self._dialog is not None

    def deadlines(self) -> tuple[float | None, ...]:
        pause = None
        if (dialog := self._dialog) and not (dialog.listening and dialog.id in self._link.questions):
            pause = dialog.paused_at
        return self._show_by, self._nudge_ends, pause

    def tick(self, now: float, safe: bool) -> None:
        """`safe`: neither the output nor the input is in the middle of a sequence or a paste."""
        if self._nudge_ends is not None and now >= self._nudge_ends:
            self._nudge_ends = None
            self._private.resize()
        if self._dialog is None:
            self._wait_for_safe_point(now, safe)
        elif self._dialog.id in self._link.questions:
            # Keys that wait unread were typed during the pause, however late we come to them.
            if (
                not self._dialog.listening
                and now >= self._dialog.paused_at
                and not self._terminal.has_input()
            ):
                self._dialog.listening = True
                self._terminal.write(self._dialog.draw_entry())
            if self._others != len(self._link.questions) - 1:
                self.redraw()
        # It was settled elsewhere, or expired. The rest of an answer must still not reach the agent.
        elif not self._dialog.being_answered or now >= self._dialog.paused_at:
            self._next()

    def press(self, key: Key, now: float) -> None:
        assert self._dialog is not None
        if self._dialog.listening and self._dialog.scroll(key):
            self.redraw()
        elif answer := self._dialog.press(key, now):
            self._link.answer(self._dialog.id, *answer)
        else:
            self._terminal.write(self._dialog.draw_entry())

    def redraw(self) -> None:
        if self._dialog:
            self._others = max(len(self._link.questions) - 1, 0)
            self._terminal.write(BLANK + self._dialog.draw(self._terminal.size(), self._others))

    def withdraw(self) -> None:
        if self._dialog is None:
            return
        self._dialog = None
        self._terminal.write(self._screen.give_back())
        if self._screen.needs_repaint:
            self._private.resize(narrower=1)
            self._nudge_ends = time.monotonic() + NUDGE_SECONDS

    def _wait_for_safe_point(self, now: float, safe: bool) -> None:
        if not (self._link.questions and self._terminal.in_foreground):
            self._show_by = None
        elif safe or (self._show_by is not None and now >= self._show_by):
            self._show_by = None
            self._terminal.take()
            self._terminal.write(self._screen.borrow() + BELL)
            self._next()
        elif self._show_by is None:
            self._show_by = now + SAFE_POINT_SECONDS

    def _next(self) -> None:
        from mountctl.terminal.ask.dialog import Dialog
        from mountctl.terminal.ask.review_dialog import ReviewDialog

        if question := next(iter(self._link.questions.values()), None):
            self._dialog = (ReviewDialog if question.get("patch") else Dialog)(question, self._link.workspace)
            self.redraw()
            self._dialog.appeared(time.monotonic())
        else:
            self.withdraw()
