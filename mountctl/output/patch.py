"""A prompt's changes as a patch. The old side comes from the journal, the new side from the disk."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import NamedTuple

import click

from mountctl.output.text import Span, render
from pincerfs.console.escape import escape_for_terminal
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
    """Raw text, which git can apply. What git's format cannot say is a comment, between two files."""
    old_path, path = relative(change.old_path, workspace), relative(change.path, workspace)
    old, new = _old_side(change), _new_side(change)
    if change.mark:
        yield _comment(f"marked: {change.mark}", "doubt")
    if remark := _remark(change):
        yield _comment(f"{path}: {remark}", "doubt")
    sides = [side for side in (old, new) if side]
    same_bytes = change.old and change.old is change.new and not change.old.file.blob
    if not any(stat.S_ISREG(side.mode) or stat.S_ISLNK(side.mode) for side in sides):
        yield _comment(_in_words(change, old, new, old_path, path), "strong")
    elif same_bytes and old and new:
        yield from _file_lines(old._replace(text=b""), new._replace(text=b""), old_path, path)
    elif any(side.text is None for side in sides):
        words = _in_words(change, old, new, old_path, path)
        yield _comment(f"{words}; not shown: binary, very large or unavailable", "strong")
    elif old and new and stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode):
        # To git, a file that becomes a link is two changes.
        yield from _file_lines(old, None, old_path, old_path)
        yield from _file_lines(None, new, path, path)
    else:
        yield from _file_lines(old, new, old_path, path)


def _comment(text: str, style: str) -> Span:
    return Span(f"# {escape_for_terminal(text)}", style)


def _in_words(change: Change, old: Side | None, new: Side | None, old_path: str, path: str) -> str:
    end = "/" if any(side and stat.S_ISDIR(side.mode) for side in (old, new)) else ""
    words = f"{path}{end}: {change.kind}" + f" from {old_path}{end}" * (change.kind == "renamed")
    if old and new and old.mode != new.mode and stat.S_IMODE(old.mode):
        words += f", mode {old.mode:06o} to {new.mode:06o}"
    return words


def _file_lines(old: Side | None, new: Side | None, old_path: str, path: str) -> Iterator[Span]:
    a, b = _quoted(f"a/{old_path}"), _quoted(f"b/{path}")
    yield Span(f"diff --git {a} {b}", "strong")
    yield from (Span(line, "strong") for line in _heading(old, new, old_path, path))
    before, after = (side.text or b"" if side else b"" for side in (old, new))
    if before != after:
        yield Span(f"--- {a if old else '/dev/null'}", "strong")
        yield Span(f"+++ {b if new else '/dev/null'}", "strong")
        yield from hunk_lines(before, after)


def _quoted(name: str) -> str:
    """As git spells a name that could break its line."""
    if name.isprintable() and '"' not in name and "\\" not in name:
        return name
    return '"' + "".join(map(_quoted_letter, name)) + '"'


def _quoted_letter(letter: str) -> str:
    if letter.isprintable():
        return f"\\{letter}" if letter in '"\\' else letter
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(letter))


def hunk_lines(before: bytes, after: bytes) -> Iterator[Span]:
    for line in os.fsdecode(_hunks(before, after)).split("\n")[:-1]:
        yield Span(line, _LINE_STYLES.get(line[:1], ""))


def print_patch(lines: Iterator[Span]) -> None:
    """A pipe may end at a terminal too. It gets only a line's final CR as it is, which `git apply` needs."""
    keeps_endings, shown = not sys.stdout.isatty(), []
    for text, style in lines:
        body = text.removesuffix("\r") if keeps_endings else text
        # Tabs are the one control character that is harmless and that code is full of.
        shown.append("\t".join(render(Span(part, style)) for part in body.split("\t")) + text[len(body) :])
    click.echo("\n".join(shown))


def _heading(old: Side | None, new: Side | None, old_path: str, path: str) -> Iterator[str]:
    if old and new and old.mode != new.mode:
        yield from (f"old mode {old.mode:06o}", f"new mode {new.mode:06o}")
    elif new and not old:
        yield f"new file mode {new.mode:06o}"
    elif old and not new:
        yield f"deleted file mode {old.mode:06o}"
    if old_path != path:
        yield from (f"rename from {_quoted(old_path)}", f"rename to {_quoted(path)}")


def _remark(change: Change) -> str:
    if change.old and change.old.file.lost:
        return "the old version could not be saved"
    file = change.new.file if change.new else None
    if file and file.last and not (file.is_folder or file.writing):
        if not (state := look(change.path)):
            return "removed since the task"
        if fingerprint(state) != fingerprint(file.last) and not file.has_contents_as_left(change.path, state):
            return "changed since the task; shown as it is now"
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
