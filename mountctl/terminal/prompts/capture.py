"""The trusted prompt channel: which of the user's lines were prompts, and which of their words count.

Words come only from keys. The agent's hook is untrusted, and can do two things. It can confirm a line by
quoting it, which a forger cannot do for a password that it never saw. And it can cast doubt, which only
narrows and is never stored.
"""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mountctl.terminal.keys import Key
from mountctl.terminal.prompts.line_editor import COMPLETABLE, Gap, Line, LineEditor
from twin.text.words import fold

# A prompt typed while the agent works is queued, and its hook fires only when its turn comes.
QUEUED_SECONDS = 600.0
QUEUED_LINES = 16
# For this long after Enter, a hook may say what recall or completion put into the line.
FRESH_SECONDS = 15.0
DOUBT_LIMIT = 4000
# Enter takes the best match in the agent's menu, so "/cl" is "/clear".
SHORTEST_COMMAND = 3
# These pick from a dialog with no Enter, and so seem to start the next line. No negation starts with one.
HOTKEYS, MOST_HOTKEYS = "0123456789y", 16
ELLIPSIS = " … "
# A shorter line with no negative word may well be a password, and stays here.
SHORTEST_SENTENCE = 3
# Only to tell when leaving text out could reverse the rest. The mount reads the whole line for limits.
_NEGATIVE = re.compile(
    r"\b(?:not?|never|nothing|nor|without|except|only|dont|avoid|skip|ignore|alone|off)\b|n't\b"
)


class TaskSink(Protocol):
    def begin(self) -> None: ...
    def extend(self, text: str) -> None: ...
    def doubt(self, text: str) -> None: ...


class Entered(NamedTuple):
    line: Line
    time: float


class PromptCapture:
    def __init__(self, task: TaskSink, new_task_commands: Sequence[str]) -> None:
        self.editor = LineEditor()
        self._task = task
        self._new_task_commands = new_task_commands
        self._unconfirmed: deque[Entered] = deque(maxlen=QUEUED_LINES)

    def press(self, key: Key, now: float) -> None:
        if (line := self.editor.press(key)) is None:
            return
        whole = "".join(part.text if isinstance(part, Gap) else part for part in line.parts)
        command = whole.strip().lstrip(HOTKEYS).partition(" ")[0]
        if len(command) >= SHORTEST_COMMAND and any(c.startswith(command) for c in self._new_task_commands):
            self._unconfirmed.clear()
            self._task.begin()
        elif not command.startswith("!"):  # A line for the agent's shell, not for the agent.
            self._unconfirmed.append(Entered(line, now))
            # At once, so that a limit holds even if the hook is late or never fires.
            typed = " ".join(_typed(line))
            if negates(typed) or len(typed.split()) >= SHORTEST_SENTENCE:
                self._task.doubt(whole[:DOUBT_LIMIT])

    def confirm(self, quoted: str, now: float) -> None:
        """The hook says that the prompt is `quoted`. One prompt may span several Enters."""
        waiting = [entered for entered in self._unconfirmed if now - entered.time < QUEUED_SECONDS]
        found = _quoted([entered.line for entered in waiting], _plain(quoted))
        self._unconfirmed = deque(waiting[max(found, default=-1) + 1 :], QUEUED_LINES)
        lines = found.values()

        completed = any(isinstance(part, Gap) and part.completed for line in lines for part in line.parts)
        unexplained = not found and waiting and now - waiting[-1].time < FRESH_SECONDS
        if completed or unexplained:
            self._task.doubt(quoted[:DOUBT_LIMIT])
        left_out = [waiting[index - 1].line for index in found if index and index - 1 not in found]
        if found and not any(map(_negated_by_paste, lines)) and not any(map(_may_negate_next, left_out)):
            pieces = (
                ELLIPSIS.join(_typed(line)).strip() + (" " if line.may_go_on else "\n") for line in lines
            )
            self._task.extend("".join(pieces).strip())


def _quoted(lines: list[Line], prompt: str) -> dict[int, Line]:
    """The lines that explain most of the prompt from its start, by their place among `lines`."""
    best: dict[int, Line] = {}
    furthest = 0
    for first in range(len(lines)):
        found, at = {}, 0
        for index, line in enumerate(lines[first:], first):
            for reading in _readings(line):
                if (end := _quoted_until(reading, prompt, at)) is not None:
                    found[index], at = reading, end
                    break
        if (at, -len(found)) > (furthest, -len(best)):
            best, furthest = found, at
    return best


def _may_negate_next(line: Line) -> bool:
    return line.may_go_on and (not line.certain or negates(" ".join(_typed(line))))


def negates(text: str) -> bool:
    return bool(_NEGATIVE.search(fold(text)))


def _typed(line: Line) -> list[str]:
    return [part for part in line.parts if isinstance(part, str)]


def _plain(text: str) -> str:
    return " ".join(text.split())


def _readings(line: Line) -> list[Line]:
    """What the agent may have made of a line, likeliest first."""
    typed = _typed(line)
    if not line.certain or not "".join(typed).strip():
        return []
    readings = [line]
    hotkeys = len(typed[0]) - len(typed[0].lstrip(HOTKEYS))
    readings += [
        line._replace(parts=(typed[0][n + 1 :], *line.parts[1:])) for n in range(min(hotkeys, MOST_HOTKEYS))
    ]
    # Enter, like Tab, can take a name from the agent's menu. The prompt then goes on.
    if word := COMPLETABLE.search(typed[-1]):
        ending = (typed[-1][: word.start()], Gap(word[0], completed=True), "")
        readings.append(line._replace(parts=(*line.parts[:-1], *ending)))
    return [reading for reading in readings if reading.parts != ("",)]


def _quoted_until(line: Line, prompt: str, at: int) -> int | None:
    """Where the line ends in the prompt, if the prompt goes on with it from `at`, up to the end of a word."""
    anywhere = False
    for part in line.parts:
        if isinstance(part, Gap):
            anywhere = not part.completed
            if part.completed:
                at = f"{prompt} ".find(" ", min(at + 1, len(prompt)))
        elif words := _plain(part):
            at += prompt.startswith(" ", at)
            found = prompt.find(words, at)
            if found < 0 or (found > at and not anywhere):
                return None
            at, anywhere = found + len(words), False
    return at if anywhere or prompt[at : at + 1] in ("", " ") else None


def _negated_by_paste(line: Line) -> bool:
    """Is a typed sentence part of a pasted one that says "not"? Leaving the paste out would reverse it."""
    for before, gap, after in zip(line.parts, line.parts[1:], line.parts[2:], strict=False):
        if isinstance(gap, Gap) and isinstance(before, str) and isinstance(after, str):
            rows = gap.text.strip().splitlines() or [""]
            if (after.strip() and negates(rows[-1])) or (re.search(r"\w *\Z", before) and negates(rows[0])):
                return True
    return False
