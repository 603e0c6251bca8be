"""The loop between the user's terminal and the command's: bytes both ways, job control, and questions."""

import os
import select
import signal
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mountctl.inside.leader import BACKGROUND, FOREGROUND
from mountctl.terminal.agent_pty import PrivateTerminal
from mountctl.terminal.ask.overlay import QuestionOverlay
from mountctl.terminal.job import Job, Spawn, stop
from mountctl.terminal.keys import PASTE_END, PASTE_START, Key, KeyReader
from mountctl.terminal.mount_link import Link
from mountctl.terminal.prompts.notice import Notice
from mountctl.terminal.real_tty import Terminal
from mountctl.terminal.screen import MARK_PASTES, UNMARK_PASTES, Screen

if TYPE_CHECKING:
    from mountctl.terminal.prompts.capture import PromptCapture

# In a pipeline, input that no other program has taken after this long is meant for the command.
UNCLAIMED_SECONDS = 0.25
UNSENT_LIMIT = 1 << 20
# More than a terminal buffers, so everything that the command wrote before it ended.
LAST_READS = 256


class Relay:
    """The command is either in front, and gets every key, or behind, and the terminal is left as it was.

    It starts behind in a pipeline or a background job, so that a pager or the shell keeps its keys.
    Touching its terminal from there stops it, like any background job, and we then bring it to the front.
    """

    def __init__(self, terminal: Terminal, link: Link, capture: "PromptCapture | None", spawn: Spawn) -> None:
        self._terminal = terminal
        self._link = link
        self._capture = capture
        self._private = PrivateTerminal(terminal)
        self._screen = Screen(mark_pastes=capture is not None)
        self._keys = KeyReader()
        self._notice = Notice()
        self._row_is_empty = True
        self._questions = QuestionOverlay(terminal, self._private, self._screen, link)
        self._wants_front = not terminal.shared
        self._in_front = self._hung_up = self._typed_interrupt = self._password = False
        self._unclaimed_since: float | None = None
        self._job = Job(spawn, self._private.slave, self._wants_front and terminal.in_foreground)

    def run(self) -> int:
        self._place()
        while self._job.status is None:
            self._tick(time.monotonic())
            readers = self._readers()
            writers = [self._private] if self._private.unsent else []
            readable, writable, _ = select.select(readers, writers, [], self._patience())
            if writable:
                self._private.send()
            for source in readable:
                readers[source]()
        self._finish_output()
        if self._job.status == -signal.SIGINT and self._typed_interrupt and self._terminal.controlling:
            os.killpg(0, signal.SIGINT)  # The script that started us would have got this Ctrl-C too.
        return self._job.status

    def close(self) -> None:
        self._questions.withdraw()
        self._job.close()
        self._terminal.write(self._screen.tidy() + self._notice.tidy())
        if self._terminal.raw:
            self._terminal.discard_input()  # Replies that the command provoked are not for the user's shell.
        self._step_back()
        self._private.close()

    def _readers(self) -> dict[Any, Callable[[], object]]:
        """In the order that they are served: a line's Enter comes before the hook that confirms it."""
        readers: dict[Any, Callable[[], object]] = {}
        if self._terminal.raw and not self._hung_up and len(self._private.unsent) < UNSENT_LIMIT:
            readers[self._terminal] = self._take_input
        if not self._questions.showing:
            readers[self._private] = self._show_output
        if self._link.alive:
            readers[self._link] = self._hear_mount
        return readers | {self._job.signals: self._take_signals, self._job: self._hear_job}

    def _patience(self) -> float | None:
        now = time.monotonic()
        behind = None if self._in_front else now + UNCLAIMED_SECONDS
        deadlines = [d for d in (self._keys.deadline, *self._questions.deadlines(), behind) if d is not None]
        return max(min(deadlines) - now, 0) if deadlines else None

    def _tick(self, now: float) -> None:
        self._press(self._keys.flush(now), now)
        self._questions.tick(now, self._screen.between_sequences and self._keys.between_sequences)
        if self._notice.waiting and self._screen.between_sequences and not self._questions.showing:
            plain = self._row_is_empty and self._private.reads_lines and not self._screen.alternate
            self._terminal.write(self._notice.take(as_a_row=plain))
        if self._in_front or self._questions.showing:
            return
        self._terminal.give_back()
        # A program that polls its input, as Node does, is never stopped for it.
        if not (os.isatty(0) and self._terminal.in_foreground and self._terminal.has_input()):
            self._unclaimed_since = None
        elif self._unclaimed_since is None:
            self._unclaimed_since = now
        elif now - self._unclaimed_since >= UNCLAIMED_SECONDS:
            self._wants_front = True
            self._resume()

    def _show_output(self) -> bool:
        data = self._screen.follow(self._private.read())
        self._terminal.write(data.replace(b"\r\n", b"\n") if self._terminal.adds_returns else data)
        if data:
            self._row_is_empty = data.endswith(b"\n")
        return bool(data)

    def _take_input(self) -> None:
        if not (data := self._terminal.read()):
            self._hung_up = True
            self._job.forward(signal.SIGHUP)
            return
        now = time.monotonic()
        keys = self._keys.feed(data, now)
        if not self._questions.showing:
            for text in (key.text for key in keys if key.name == "paste"):
                self._link.pasted(text)
            self._pass_on(data)
        self._press(keys, now)

    def _pass_on(self, data: bytes) -> None:
        if self._screen.mark_pastes and not self._screen.wants_paste_marks:
            data = data.replace(PASTE_START.encode(), b"").replace(PASTE_END.encode(), b"")
        if (interrupt := self._private.interrupt_key) and interrupt in data:
            self._typed_interrupt = True
            self._job.from_user.add(signal.SIGINT)
        # Look before the command can read the Enter and turn echo back on.
        self._password = self._capture is not None and self._private.reads_password
        self._private.send(data)

    def _press(self, keys: list[Key], now: float) -> None:
        for key in keys:
            if not self._questions.showing:
                if self._capture and not self._password:
                    self._capture.press(key, now)
                    if key.name == "enter":
                        self._link.entered()
            elif key.name == "reply":  # The command may be waiting for it.
                self._private.send(key.text.encode(errors="surrogateescape"))
            else:
                if key.name == "ctrl+c":
                    self._interrupt()
                self._questions.press(key, now)

    def _interrupt(self) -> None:
        """Ctrl-C at a question still ends `cat .env`. An agent, which reads it as a key, does not get it."""
        if not self._in_front:
            self._job.forward(signal.SIGINT)
        elif key := self._private.interrupt_key:
            self._pass_on(key)

    def _hear_mount(self) -> None:
        for quoted in self._link.listen():
            if self._capture:
                self._capture.confirm(quoted, time.monotonic())
            self._link.prompt_done()
        self._notice.waiting, self._link.understood = self._link.understood or self._notice.waiting, ""

    def _take_signals(self) -> None:
        for number in self._job.signals.received():
            if number == signal.SIGCONT:
                self._resume()
            elif number == signal.SIGWINCH:
                self._screen.resized()
                self._questions.redraw()
                self._resize()
            else:
                self._job.forward(number)

    def _hear_job(self) -> None:
        if (number := self._job.listen()) is None:
            return
        touched_terminal = number in (signal.SIGTTIN, signal.SIGTTOU)
        self._wants_front |= touched_terminal
        if not (touched_terminal and self._terminal.in_foreground):
            self._suspend(number if touched_terminal else signal.SIGTSTP)
        self._resume()

    def _suspend(self, number: int) -> None:
        self._finish_output()
        # Ctrl-Z stops a whole job, and a raw terminal did not send it to ours.
        whole_job = self._terminal.raw and self._terminal.controlling
        self._step_back()
        stop(0 if whole_job else os.getpid(), number)

    def _resume(self) -> None:
        self._place()
        self._job.send(FOREGROUND if self._in_front else BACKGROUND)
        self._job.send(signal.SIGCONT)

    def _place(self) -> None:
        self._resize()
        self._in_front = self._wants_front and self._terminal.in_foreground
        if not self._in_front:
            return
        self._terminal.take()
        if self._capture:
            self._terminal.write(MARK_PASTES)
            if not self._questions.showing and self._terminal.has_input():
                # It came while pastes were not marked.
                self._pass_on(early := self._terminal.read())
                self._press([Key("paste", early.decode(errors="replace"))], time.monotonic())

    def _step_back(self) -> None:
        if self._capture and self._in_front:
            self._terminal.write(UNMARK_PASTES)
        self._terminal.give_back()

    def _resize(self) -> None:
        self._private.resize()
        if self._capture:
            self._capture.editor.columns = self._terminal.size().columns

    def _finish_output(self) -> None:
        self._questions.withdraw()
        for _ in range(LAST_READS):
            if not self._show_output():
                return
