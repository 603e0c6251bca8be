"""One question on the screen, and the keys that answer it."""

import io
import os
from typing import Any, ClassVar, NamedTuple

from rich.cells import chop_cells
from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from mountctl.terminal.keys import Key
from pincerfs.console.escape import escape_for_terminal
from pincerfs.network.advice import in_words
from twin.hosts.destination import parse
from twin.paths import relative

# Whoever was typing to the agent when the question came up must not answer it by accident.
PAUSE_SECONDS = 0.6
WIDEST = 100
LABEL_WIDTH = 12
# Rows that the frame, the blank lines, the choices and the answer take.
FIXED_ROWS = 10
# Spelled out, since the agent can repaint the terminal's palette until text matches its background.
PAPER, ACCENT, FAINT = "#eeeeee on #1c1c1c", "bold #ffd75f", "#a8a8a8"


class Answer(NamedTuple):
    allow: bool
    lifetime: str


CHOICES = (
    (("y", "yes", "t", "task"), "yes, for this task", Answer(True, "task")),
    (("o", "once"), "once", Answer(True, "once")),
    (("a", "always"), "always", Answer(True, "always")),
    (("n", "no"), "no", Answer(False, "task")),
)
ANSWERS = {word: answer for words, _, answer in CHOICES for word in words}
NOT_NOW = Answer(False, "once")


class Dialog:
    answers: ClassVar = ANSWERS

    def __init__(self, question: dict[str, Any], workspace: str) -> None:
        self.id: str = question["id"]
        self._question = question
        self._workspace = workspace
        self._last_key = float("inf")
        self.listening = False
        self._entry = ""
        self._complaint = ""

    @property
    def paused_at(self) -> float:
        return self._last_key + PAUSE_SECONDS

    @property
    def being_answered(self) -> bool:
        return bool(self._entry)

    def appeared(self, now: float) -> None:
        """The pause starts here too: the agent must not swap a question in under a finger."""
        self._last_key = now

    def press(self, key: Key, now: float) -> Answer | None:
        if key.name == "ctrl+c":
            self._entry = ""
            return NOT_NOW
        if key.name in ("reply", "motion", "click"):
            return None
        self._last_key = now
        self._complaint = ""
        if not self.listening:
            return None
        if key.name == "escape":
            self._entry = ""
            return NOT_NOW
        elif key.name in ("enter", "ctrl+j"):
            entry, self._entry = self._entry.strip().lower(), ""
            if entry in self.answers:
                return self.answers[entry]
            # That may have been a sentence meant for the agent, with more to come.
            self.listening = not entry
            self._complaint = "not one of the choices; "
        elif key.name == "text":
            self._entry = (self._entry + key.text)[:16]
        else:
            self._entry = self._entry[:-1] if key.name == "backspace" else ""
        return None

    def scroll(self, key: Key) -> bool:
        """Did the key move the text, so that it must be drawn again?"""
        return False

    def draw(self, size: os.terminal_size, others: int) -> bytes:
        """For a blank screen. Ends on the line that `draw_entry` writes."""
        title = Text("pincerfs asks" + (f" ({others} more waiting)" if others else ""), ACCENT)
        panel = Panel(self.body(size), title=title, title_align="left", style=PAPER, padding=(1, 2))
        drawn, width = io.StringIO(), min(size.columns, WIDEST)
        Console(file=drawn, width=width, height=size.lines, color_system="truecolor").print(panel)
        return drawn.getvalue().replace("\n", "\r\n").encode() + self.draw_entry()

    def body(self, size: os.terminal_size) -> RenderableType:
        width = min(size.columns, WIDEST)
        facts = self._facts()
        rows_each = max((size.lines - FIXED_ROWS) // len(facts), 1)
        table = Table.grid()
        table.add_column(width=LABEL_WIDTH, style=FAINT)
        table.add_column(overflow="fold")
        for label, text in facts.items():
            table.add_row(label, Text(_fitted(escape_for_terminal(text), width - LABEL_WIDTH - 6, rows_each)))
        table.add_row()
        choices = (Text.assemble((words[0], ACCENT), f" {label}") for words, label, _ in CHOICES)
        table.add_row("Allow it?", Text("   ").join(choices))
        return table

    def draw_entry(self) -> bytes:
        hint = (
            f"a letter, then Enter: {escape_for_terminal(self._entry)}"
            if self.listening
            else "keys count after a pause"
        )
        return f"\r\x1b[K  {self._complaint}{hint}".encode()

    def _facts(self) -> dict[str, str]:
        """Each is the agent's text, or quotes it, so each stays in its own row under our label."""
        asked = self._question
        path, scope = (relative(asked[name], self._workspace) for name in ("path", "scope"))
        also = [relative(each, self._workspace) for each in asked.get("also", ())]
        facts = {
            "Who": asked["program"] or "the agent",
            "Wants to": f"{asked['mode']} {path}",
            "Covers": "" if scope == path else "the whole workspace" if scope == "." else f"all of {scope}/",
            f"And {len(also)} more": ", ".join(also),
            "Why ask": asked["reason"],
            "Agent says": asked["agent_reason"] and f'(untrusted) "{asked["agent_reason"]}"',
        }
        if asked["mode"] == "connect":
            facts |= {"Wants to": in_words(parse(scope)), "Covers": ""}
        return {label: text for label, text in facts.items() if text}


def _fitted(text: str, width: int, rows: int) -> str:
    """Cut from the middle, so that no name can push the question off the screen or hide its own end."""
    if len(chop_cells(text, max(width, 2))) <= max(rows - 1, 1):
        return text
    half = max(width * rows // 2 - 2, 2)
    head, tail = chop_cells(text, half)[0], chop_cells(text[::-1], half)[0][::-1]
    short = text if len(head) + len(tail) >= len(text) else f"{head}…{tail}"
    return "\n".join(chop_cells(short, max(width, 2)))
