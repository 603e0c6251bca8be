"""Rebuilding a line from the keys that made it, as the agents' editors would.

Only what those editors agree on is followed. Any other key makes the line uncertain, and an uncertain line
opens nothing: we could have lost the "not" in it.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from mountctl.output.text import width
from mountctl.terminal.keys import Key

LINE_LIMIT = 20_000
PASTE_EDGE = 200
# Home, End and the kill keys stop at the edge of the screen in some editors, and of the text in others.
MARGIN = 8


class Gap(NamedTuple):
    """Text in the line that the user did not type."""

    text: str
    """The two ends of a paste, or the start of a word that the agent completed."""
    completed: bool = False


class Line(NamedTuple):
    parts: tuple[str | Gap, ...]
    """Typed text and gaps in turn. The first and the last are typed text, if only an empty one."""
    certain: bool
    may_go_on: bool
    """The key that ended it may only have completed a word."""


NEWLINE_KEYS = {"shift+enter", "alt+enter", "ctrl+j"}
IDLE_KEYS = {"reply", "motion", "shift+tab", "pageup", "pagedown", "ctrl+l", "ctrl+o", "ctrl+t", "ctrl+z"}
# On an empty line these cancel or scroll. Right is not among them: there it accepts the agent's suggestion.
IDLE_WHEN_EMPTY = {"escape", "click"}
COMPLETABLE = re.compile(r"(?:(?<!\S)@|\A[/$])\S*\Z")


class LineEditor:
    def __init__(self) -> None:
        self.columns = 80
        self.clear()

    def clear(self) -> None:
        self._cells: list[str | Gap] = []
        self._cursor = 0
        self._certain = True

    def press(self, key: Key) -> Line | None:
        """Returns the line that the key has ended."""
        if key.name == "enter":
            return self._enter()
        if key.name == "text":
            self._insert(list(key.text))
        elif key.name in ("paste", "ctrl+v"):
            self._paste(key.text)
        elif key.name in NEWLINE_KEYS:
            self._insert(["\n"])
        elif key.name == "ctrl+c":
            self.clear()
        elif key.name == "tab":
            return self._tab()
        elif key.name in EDITS and (self._cells or key.name != "right"):
            target, deletes = EDITS[key.name]
            self._go(max(0, min(target(self), len(self._cells))), deletes)
        elif key.name not in IDLE_KEYS and (self._cells or key.name not in IDLE_WHEN_EMPTY):
            self._certain = False
        return None

    def _enter(self) -> Line | None:
        if self._cursor and self._cells[self._cursor - 1] == "\\":
            self._cells[self._cursor - 1] = "\n"
            return None
        return self._finish(may_go_on=bool(COMPLETABLE.search(self._before())))

    def _finish(self, may_go_on: bool) -> Line:
        parts: list[str | Gap] = []
        typed: list[str] = []
        for cell in self._cells:
            if isinstance(cell, Gap):
                parts += "".join(typed), cell
                typed.clear()
            else:
                typed.append(cell)
        line = Line((*parts, "".join(typed)), self._certain, may_go_on)
        self.clear()
        return line

    def _insert(self, cells: list[str | Gap]) -> None:
        if len(self._cells) + len(cells) > LINE_LIMIT:
            self._certain = False
            return
        self._cells[self._cursor : self._cursor] = cells
        self._cursor += len(cells)

    def _paste(self, text: str) -> None:
        if self._cursor and isinstance(last := self._cells[self._cursor - 1], Gap):
            self._cursor -= 1
            del self._cells[self._cursor]
            text = last.text + text
        long = len(text) > 2 * PASTE_EDGE
        self._insert([Gap(f"{text[:PASTE_EDGE]}\n{text[-PASTE_EDGE:]}" if long else text)])

    def _tab(self) -> Line | None:
        """It completes an @name or a /name. After other text Codex queues the prompt, as if by Enter."""
        word = COMPLETABLE.search(self._before())
        if word is None and self._cells:
            return self._finish(may_go_on=True)
        if word is None or "\0" in word[0]:
            self._certain = False
        else:
            self._cells[word.start() : self._cursor] = [Gap(word[0], completed=True)]
            self._cursor = word.start() + 1
        return None

    def _go(self, target: int, deletes: bool) -> None:
        passed = slice(min(self._cursor, target), max(self._cursor, target))
        # How many keys it takes to cross a gap is the agent's business.
        if any(isinstance(cell, Gap) for cell in self._cells[passed]):
            self._certain = False
        if deletes:
            del self._cells[passed]
        self._cursor = passed.start if deletes else target

    def _before(self) -> str:
        return _flat(self._cells[: self._cursor])

    def _after(self) -> str:
        return _flat(self._cells[self._cursor :])

    def _previous(self) -> int:
        return self._cursor - 1

    def _next(self) -> int:
        return self._cursor + 1

    def _start(self) -> int:
        return self._row()[0]

    def _end(self) -> int:
        return self._row()[1]

    def _row(self) -> tuple[int, int]:
        start, end = self._before().rfind("\n") + 1, self._cursor + len(self._after().partition("\n")[0])
        if width(_flat(self._cells[start:end])) > self.columns - MARGIN or "\n" in self._cells:
            self._certain = False
        return start, end

    def _word_back(self) -> int:
        return self._cursor - self._word_length(self._before()[::-1])

    def _word_on(self) -> int:
        # Some editors stop at the end of this word, others at the start of the next.
        self._certain = False
        return self._cursor + self._word_length(self._after())

    def _word_length(self, text: str) -> int:
        word = re.match(r" *(\S*)", text)
        assert word is not None
        if text and not word[1].isalnum():  # Editors differ on whether punctuation ends a word.
            self._certain = False
        return word.end()


def _flat(cells: list[str | Gap]) -> str:
    return "".join("\0" if isinstance(cell, Gap) else cell for cell in cells)


# Key -> where it takes the cursor, and whether it deletes what it passes.
EDITS: dict[str, tuple[Callable[[LineEditor], int], bool]] = {
    name: (target, deletes)
    for target, moving, deleting in (
        (LineEditor._previous, "left ctrl+b", "backspace shift+backspace"),
        (LineEditor._next, "right ctrl+f", "delete ctrl+d"),
        (LineEditor._start, "home ctrl+a", "ctrl+u"),
        (LineEditor._end, "end ctrl+e", "ctrl+k"),
        (LineEditor._word_back, "alt+b alt+left ctrl+left", "ctrl+w alt+backspace"),
        (LineEditor._word_on, "alt+f alt+right ctrl+right", "alt+d"),
    )
    for names, deletes in ((moving, False), (deleting, True))
    for name in names.split()
}
