"""A prompt's changes as a patch. The old side comes from the journal, the new side from the disk."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import NamedTuple

import click

from mountctl.output.text import Span, render
from pincerfs.host import programs
from pincerfs.host.disk import opened
from pincerfs.journal.copies import open_regular
from pincerfs.journal.format import fingerprint
from pincerfs.journal.undo.changes import Change
from pincerfs.journal.undo.net_effect import look
from twin.paths import relative

LARGEST_SHOWN = 4 << 20
_LINE_STYLES = {"+": "good", "-": "bad", "@": "name", "\\": "faint"}


class Side(NamedTuple):
    mode: int
    text: bytes | None
    """None if it is not text, or is too large, or cannot be had."""


def patch_lines(change: Change, workspace: str) -> Iterator[Span]:
    """Raw text: `print_patch` makes it inert."""
    old_path, path = relative(change.old_path, workspace), relative(change.path, workspace)
    yield Span(f"diff --git a/{old_path} b/{path}", "strong")
    old, new = _old_side(change), _new_side(change)
    yield from (Span(line, "strong") for line in _heading(change, old, new, old_path, path))
    if change.mark:
        yield Span(f"# marked: {change.mark}", "doubt")
    if remark := _remark(change):
        yield Span(f"# {remark}", "doubt")
    same_bytes = change.old and change.old is change.new and not change.old.file.blob
    if same_bytes or not any(
        side and stat.S_IFMT(side.mode) in (stat.S_IFREG, stat.S_IFLNK) for side in (old, new)
    ):
        return
    before, after = old.text if old else b"", new.text if new else b""
    if before is None or after is None:
        yield Span("# not shown: binary, very large or unavailable", "faint")
    elif before != after:
        yield Span(f"--- a/{old_path}" if old else "--- /dev/null", "strong")
        yield Span(f"+++ b/{path}" if new else "+++ /dev/null", "strong")
        yield from hunk_lines(before, after)


def hunk_lines(before: bytes, after: bytes) -> Iterator[Span]:
    for line in os.fsdecode(_hunks(before, after)).split("\n")[:-1]:
        yield Span(line, _LINE_STYLES.get(line[:1], ""))


def print_patch(lines: Iterator[Span]) -> None:
    # Tabs are the one control character that is harmless and that code is full of.
    shown = ("\t".join(render(Span(part, style)) for part in text.split("\t")) for text, style in lines)
    click.echo("\n".join(shown))


def _heading(change: Change, old: Side | None, new: Side | None, old_path: str, path: str) -> Iterator[str]:
    if old and new and old.mode != new.mode:
        yield from (f"old mode {old.mode:06o}", f"new mode {new.mode:06o}")
    elif new and not old:
        yield f"new file mode {new.mode:06o}"
    elif old and not new:
        yield f"deleted file mode {old.mode:06o}"
    if change.kind == "renamed":
        yield from (f"rename from {old_path}", f"rename to {path}")


def _remark(change: Change) -> str:
    if change.old and change.old.file.lost:
        return "the old version could not be saved"
    file = change.new.file if change.new else None
    if file and file.last and not (file.is_folder or file.writing):
        state = look(change.path)
        if not state or fingerprint(state) != fingerprint(file.last):
            return "changed since the task; shown as it is now" if state else "removed since the task"
    return ""


def _old_side(change: Change) -> Side | None:
    if not change.old:
        return None
    file = change.old.file
    mode = file.first.st_mode if file.first else stat.S_IFDIR
    if stat.S_ISREG(mode):
        return Side(mode, _text_of(file.blob) if file.blob else None)
    return Side(mode, os.fsencode(file.target or ""))


def _new_side(change: Change) -> Side | None:
    if not change.new:
        return None
    mode = change.new.file.last.st_mode if change.new.file.last else stat.S_IFDIR
    with suppress(OSError), opened(change.path, os.O_PATH) as fd:
        found = os.fstat(fd).st_mode
        if stat.S_ISLNK(found):
            return Side(mode, os.fsencode(os.readlink("", dir_fd=fd)))
        return Side(mode, _text_of(change.path) if stat.S_ISREG(found) else b"")
    return Side(mode, None)


def _text_of(path: str) -> bytes | None:
    with suppress(OSError), open(open_regular(path), "rb") as file:
        if os.fstat(file.fileno()).st_size <= LARGEST_SHOWN and b"\0" not in (text := file.read()):
            return text
    return None


def _hunks(before: bytes, after: bytes) -> bytes:
    if not (before and after):
        # No process for each of the thousands of files that a task may create or delete.
        text, sign = (before, b"-") if before else (after, b"+")
        lines = text.removesuffix(b"\n").split(b"\n")
        head = b"@@ -1,%d +0,0 @@\n" if before else b"@@ -0,0 +1,%d @@\n"
        tail = b"" if text.endswith(b"\n") else b"\\ No newline at end of file\n"
        return head % len(lines) + b"".join(sign + line + b"\n" for line in lines) + tail
    # difflib takes minutes on a long file with many changes.
    with TemporaryFile(buffering=0) as old:
        old.write(before)
        command = ["diff", "--unified", "--text", f"/dev/fd/{old.fileno()}", "-"]
        result = programs.run(command, seconds=None, input=after, pass_fds=[old.fileno()])
    return bytes(result.stdout).split(b"\n", 2)[-1]
