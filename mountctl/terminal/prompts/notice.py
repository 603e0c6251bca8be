"""Shows what a prompt opened and closed, without disturbing what the command has drawn.

A program that draws its own screen keeps count of its rows, so there the line goes into the window's title.
Agents with a prompt hook also show it themselves, as a message from the hook.
"""

from pincerfs.console.escape import escape_for_terminal

LONGEST = 200
SAVE_TITLE, RESTORE_TITLE = b"\x1b[22;2t", b"\x1b[23;2t"


class Notice:
    def __init__(self) -> None:
        self.waiting = ""
        self._titled = False

    def take(self, as_a_row: bool) -> bytes:
        """What to write for the line that is waiting."""
        line, self.waiting = f"pincerfs: {escape_for_terminal(self.waiting)[:LONGEST]}".encode(), ""
        if as_a_row:
            return b"\x1b[2m%s\x1b[22m\r\n" % line
        saving, self._titled = b"" if self._titled else SAVE_TITLE, True
        return b"%s\x1b]2;%s\x07" % (saving, line)

    def tidy(self) -> bytes:
        return RESTORE_TITLE if self._titled else b""
