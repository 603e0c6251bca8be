"""Reading an index, and setting its skip-worktree bits. git does both, so every format of it works."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pincerfs.git.run import SafeGit
from pincerfs.host.xdg import runtime_folder

_SKIP_WORKTREE = 1 << 30
_ENTRY = re.compile(
    rb"100\d+ (\w+) 0\t([^\0]*)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n"
    rb"  dev: \d+\tino: (\d+)\n.*\n  size: (\d+)\tflags: (\w+)\n"
)


class StagedFile(NamedTuple):
    name: str
    oid: bytes
    ctime_ns: int
    mtime_ns: int
    inode: int
    size: int
    skipped: bool


def read_entries(git: SafeGit) -> list[StagedFile]:
    """The regular files that are not in conflict."""
    return _entries_in(git.output("ls-files", "--stage", "--debug", "-z", work_tree="/"))


def with_skip_bits(git: SafeGit, index: bytes, names: Collection[str], skip: bool) -> bytes:
    with TemporaryDirectory(dir=runtime_folder()) as folder:
        copy = Path(folder, "index")
        copy.write_bytes(index)
        entries = _entries_in(git.with_index(str(copy), "ls-files", "--stage", "--debug", "-z"))
        wrong = [entry.name for entry in entries if entry.name in names and entry.skipped != skip]
        if wrong:
            options = (
                "--no-split-index",
                "--skip-worktree" if skip else "--no-skip-worktree",
                "-z",
                "--stdin",
            )
            git.with_index(str(copy), "update-index", *options, input=os.fsencode("\0".join(wrong) + "\0"))
        return copy.read_bytes()


def _entries_in(listing: bytes) -> list[StagedFile]:
    return [
        StagedFile(
            os.fsdecode(name),
            bytes.fromhex(oid.decode()),
            int(changed) * 10**9 + int(changed_ns),
            int(written) * 10**9 + int(written_ns),
            int(inode),
            int(size),
            bool(int(flags, 16) & _SKIP_WORKTREE),
        )
        for oid, name, changed, changed_ns, written, written_ns, inode, size, flags in _ENTRY.findall(listing)
    ]
