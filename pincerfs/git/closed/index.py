"""Reading an index, and marking entries in a copy of it. git does most of that, so every format works."""

import hashlib
import os
import re
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pincerfs.git.run import SafeGit
from pincerfs.host.xdg import runtime_folder

LOW_BITS = 0xFFFFFFFF
_BITS = {"skip-worktree": 1 << 30, "assume-unchanged": 1 << 15}
_ANY_BIT = sum(_BITS.values())
_ENTRY = re.compile(
    rb"(1[06]0\d)\d+ (\w+) 0\t([^\0]*)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n"
    rb"  dev: \d+\tino: (\d+)\n.*\n  size: (\d+)\tflags: (\w+)\n"
)


class StagedFile(NamedTuple):
    name: str
    oid: bytes
    ctime_ns: int
    mtime_ns: int
    inode: int
    size: int
    flags: int
    executable: bool
    is_repository: bool

    @property
    def skipped(self) -> bool:
        return bool(self.flags & _ANY_BIT)


def read_entries(git: SafeGit) -> list[StagedFile]:
    """The regular files and the submodules that are not in conflict."""
    return _entries_in(git.output("ls-files", "--stage", "--debug", "-z", work_tree="/"))


class IndexMarks:
    """What git has been shown in one index that is not in the real one."""

    def __init__(self) -> None:
        self._marked: dict[str, dict[str, bytes]] = defaultdict(dict)
        """For each bit, the names that were given it, and their objects."""
        self._real_facts: dict[bytes, bytes] = {}

    def added(
        self,
        git: SafeGit,
        index: bytes,
        skipped: set[str],
        fresh: dict[StagedFile, os.stat_result],
        untracks: bool = False,
    ) -> bytes:
        """The `fresh` entries get their file's present times and size, so that git takes it for unchanged."""
        # A sparse checkout clears the stronger bit on any file that is present, and `git rm` stops at it.
        sparse = os.path.lexists(git.git_dir + "/info/sparse-checkout")
        bit = "assume-unchanged" if sparse or untracks else "skip-worktree"
        with _copy_of(git, index) as (copy, entries):
            chosen = {each.name: each.oid for each in entries if each.name in skipped}
            self._marked[bit] |= chosen
            index = _updated(git, copy, f"--{bit}", chosen)
        shown = dict(filter(None, (_freshened(index, entry, status) for entry, status in fresh.items())))
        self._real_facts |= {facts: real for real, facts in shown.items()}
        return _replaced(git, index, shown)

    def removed(self, git: SafeGit, index: bytes) -> bytes:
        for bit, marked in list(self._marked.items()):
            with _copy_of(git, index) as (copy, entries):
                # `git mv` takes the bit along to the new name.
                moved = {marked[name] for name in marked.keys() - {each.name for each in entries}}
                ours = (each for each in entries if each.name in marked or each.oid in moved)
                index = _updated(git, copy, f"--no-{bit}", [e.name for e in ours if e.flags & _BITS[bit]])
        return _replaced(git, index, self._real_facts)


def _freshened(index: bytes, entry: StagedFile, status: os.stat_result) -> tuple[bytes, bytes] | None:
    """The ten numbers and the id with which an entry starts in every format, and the same for `status`."""
    times = re.escape(_times(entry.ctime_ns, entry.mtime_ns))
    if not (real := re.search(rb"(?s)%b.{8}(.{4}).{12}%b" % (times, re.escape(entry.oid)), index)):
        return None
    numbers = status.st_dev, status.st_ino, int.from_bytes(real[1]), status.st_uid, status.st_gid
    facts = struct.pack(">6I", *(number & LOW_BITS for number in (*numbers, status.st_size)))
    return real[0], _times(status.st_ctime_ns, status.st_mtime_ns) + facts + entry.oid


def _times(*times_ns: int) -> bytes:
    return struct.pack(">4I", *(part & LOW_BITS for each in times_ns for part in divmod(each, 10**9)))


def _replaced(git: SafeGit, index: bytes, parts: dict[bytes, bytes]) -> bytes:
    """The index ends with its own hash."""
    if not parts:
        return index
    body = index[: -hashlib.new(git.hash_name).digest_size]
    for old, new in parts.items():
        body = body.replace(old, new, 1)
    return body + hashlib.new(git.hash_name, body).digest()


@contextmanager
def _copy_of(git: SafeGit, index: bytes) -> Iterator[tuple[Path, list[StagedFile]]]:
    with TemporaryDirectory(dir=runtime_folder()) as folder:
        copy = Path(folder, "index")
        copy.write_bytes(index)
        yield copy, _entries_in(git.with_index(str(copy), "ls-files", "--stage", "--debug", "-z"))


def _updated(git: SafeGit, copy: Path, option: str, names: Collection[str]) -> bytes:
    if names:
        options = ("--no-split-index", option, "-z", "--stdin")
        git.with_index(str(copy), "update-index", *options, input=os.fsencode("\0".join(names) + "\0"))
    return copy.read_bytes()


def _entries_in(listing: bytes) -> list[StagedFile]:
    found = _ENTRY.findall(listing)
    return [
        StagedFile(
            os.fsdecode(name),
            bytes.fromhex(oid.decode()),
            int(changed) * 10**9 + int(changed_ns),
            int(written) * 10**9 + int(written_ns),
            int(inode),
            int(size),
            int(flags, 16),
            mode == b"1007",
            mode == b"1600",
        )
        for mode, oid, name, changed, changed_ns, written, written_ns, inode, size, flags in found
    ]
