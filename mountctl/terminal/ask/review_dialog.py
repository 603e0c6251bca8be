"""The question about held files: a patch to page through, and a yes or a no."""

import os
from typing import Any, ClassVar

from rich.cells import chop_cells
from rich.console import Group
from rich.text import Text

from mountctl.terminal.ask.dialog import ACCENT, FAINT, FIXED_ROWS, WIDEST, Answer, Dialog
from mountctl.terminal.keys import Key
from pincerfs.console.escape import escape_for_terminal

_LINE_STYLES = {"+": "#87d787", "-": "#ff8787", "#": ACCENT, "d": "bold"}
_APPLY, _KEEP = Answer(True, "once"), Answer(False, "once")


class ReviewDialog(Dialog):
    answers: ClassVar = {"y": _APPLY, "yes": _APPLY, "n": _KEEP, "no": _KEEP}

    def __init__(self, question: dict[str, Any], workspace: str) -> None:
        super().__init__(question, workspace)
        self._lines = [escape_for_terminal(line.expandtabs()) for line in question["patch"].split("\n")[:-1]]
        self._top = 0
        self._page = 1

    def scroll(self, key: Key) -> bool:
        steps = {"up": -1, "down": 1, "pageup": -self._page, "pagedown": self._page}
        step = (
            self._page * len(key.text)
            if key.name == "text" and key.text.isspace()
            else steps.get(key.name, 0)
        )
        self._top = max(self._top + step, 0)
        return bool(step)

    def body(self, size: os.terminal_size) -> Group:
        width = max(min(size.columns, WIDEST) - 6, 2)
        # A long line is folded and never cut, and its rest is set in, so that it cannot pass for a new one.
        rows = [
            Text(" " * bool(index) + part, _LINE_STYLES.get(line[:1], ""), no_wrap=True)
            for line in self._lines
            for index, part in enumerate(chop_cells(line, width - 1) or [""])
        ]
        self._page = max(size.lines - FIXED_ROWS, 1)
        self._top = max(min(self._top, len(rows) - self._page), 0)
        shown = rows[self._top : self._top + self._page]
        where = f"lines {self._top + 1}-{self._top + len(shown)} of {len(rows)}; Space and the arrows scroll"
        choices = Text.assemble("Apply it?   ", ("y", ACCENT), " yes   ", ("n", ACCENT), " no, keep it held")
        return Group(*shown, Text(where if len(shown) < len(rows) else "", FAINT), choices)
