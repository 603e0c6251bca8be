"""Random operations from inside and outside, against the mount and against a plain directory.

Every call must end as it does in the plain directory. An open sees an outside change at once. A bare `stat`
or a listing may lag behind one for a moment, but never behind a change that was made through the mount.
So may ENOTDIR or EISDIR where a file and a folder changed places: the kernel gives those without asking.
"""

import errno
import os
import stat
from contextlib import suppress
from random import Random

import pytest

from tests.mount.undo.mounts import open_mount
from tests.mount.undo.trees import Plain, kinds_below, paths_below, picture, random_steps
from tests.support.world import eventually

SEEDS = int(os.environ.get("PINCERFS_TEST_SEEDS", 6))
STEPS = 250
# These start with an open, or a lookup that cannot be cached, so they need no time to catch up.
OPENING = ("write", "append", "overwrite")


def ending(call, *arguments):
    try:
        return call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def contents(path):
    """By `open` alone. A reader that trusted an old size would cut the bytes short."""
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return b"".join(iter(lambda: os.read(fd, 1 << 16), b"")), os.fstat(fd).st_size
    finally:
        os.close(fd)


def described(status):
    size = None if stat.S_ISDIR(status.st_mode) else status.st_size
    return status.st_mode, status.st_nlink, size


def outline(root):
    """By listing and `stat` alone, which refreshes nothing."""
    return {path: described(os.lstat(f"{root}/{path}")) for path in paths_below(root)}


ON_DESCRIPTORS = (
    lambda fd, data, at: os.pwrite(fd, data, at),
    lambda fd, data, at: os.pread(fd, 10_000, at),
    lambda fd, data, at: os.ftruncate(fd, at),
    lambda fd, data, at: described(os.fstat(fd)),
    lambda fd, data, at: os.fchmod(fd, 0o600 | at & 0o77),
)


class Machine:
    def __init__(self, seed, mounted, real, plain):
        self.random = Random(seed)
        self.mounted, self.real, self.plain = Plain(mounted), Plain(real), Plain(plain)
        self.lagging = False
        self.held = []
        self.history = []

    def same(self, what, found, expected):
        self.history.append(what)
        assert found == expected, "\n".join(ascii(step)[:120] for step in self.history[-25:])

    def kinds(self):
        return kinds_below(self.plain.root)

    def catch_up(self):
        expected = outline(self.plain.root)
        if self.lagging:
            with suppress(AssertionError):
                eventually(lambda: ending(outline, self.mounted.root) == expected, 10)
        self.lagging = False
        self.same("outline", ending(outline, self.mounted.root), expected)

    def inside(self):
        for step in random_steps(self.random, self.plain.root):
            if self.lagging and step[0] not in OPENING:
                self.catch_up()
            self.same(("inside", *step), ending(self.mounted.apply, *step), ending(self.plain.apply, *step))

    def outside(self):
        # Like NFS, the mount promises a descriptor nothing about outside changes after its open.
        self.close()
        self.catch_up()
        before = self.kinds()
        for step in random_steps(self.random, self.plain.root):
            self.same(("outside", *step), ending(self.real.apply, *step), ending(self.plain.apply, *step))
        self.lagging = True
        after = self.kinds()
        was_file = {path for path, kind in before.items() if kind not in (stat.S_IFDIR, stat.S_IFLNK)}
        new_folders = tuple(f"{path}/" for path in was_file if after.get(path) == stat.S_IFDIR)
        for path in sorted({*before, *after}):
            if stat.S_IFREG in (before.get(path), after.get(path)):
                self.read(path, at_once=not path.startswith(new_folders))
        if any(after.get(path, kind) != kind for path, kind in before.items()):
            self.catch_up()

    def read(self, path, at_once):
        there = f"{self.plain.root}/{path}"
        if os.path.realpath(there) == there and (os.path.isfile(there) or not os.path.lexists(there)):
            inside, expected = f"{self.mounted.root}/{path}", ending(contents, there)
            if not at_once:
                with suppress(AssertionError):
                    eventually(lambda: ending(contents, inside) != "ENOTDIR", 10)
            self.same(("read", path), ending(contents, inside), expected)

    def hold(self):
        files = [path for path, kind in self.kinds().items() if kind == stat.S_IFREG]
        if files := [path for path in files if os.access(f"{self.plain.root}/{path}", os.W_OK)]:
            path = self.random.choice(files)
            self.history.append(("hold", path))
            self.held.append(
                [os.open(f"{side.root}/{path}", os.O_RDWR) for side in (self.mounted, self.plain)]
            )

    def use_held(self):
        if self.held:
            if self.lagging:
                self.catch_up()
            which, how = self.random.randrange(len(self.held)), self.random.randrange(len(ON_DESCRIPTORS))
            data, at = self.random.randbytes(self.random.choice((1, 5000))), self.random.randrange(6000)
            results = [ending(ON_DESCRIPTORS[how], fd, data, at) for fd in self.held[which]]
            self.same(("descriptor", which, how, at), *results)

    def close(self):
        while self.held:
            for fd in self.held.pop():
                os.close(fd)

    def run(self):
        moves = (
            [self.inside] * 6 + [self.outside] * 2 + [self.hold, self.use_held, self.use_held, self.catch_up]
        )
        try:
            for _ in range(STEPS):
                self.random.choice(moves)()
        finally:
            self.close()
        self.catch_up()
        for side in (self.real, self.mounted):
            self.same("picture", picture(side.root, times=False), picture(self.plain.root, times=False))


@pytest.mark.parametrize("first_seed", range(0, SEEDS, 3))
def test_the_mount_behaves_like_a_plain_directory(world, first_seed):
    mountpoint = open_mount(world)
    for seed in range(first_seed, first_seed + 3):
        real, plain = world.workspace / str(seed), world.root / f"plain{seed}"
        real.mkdir()
        plain.mkdir()
        Machine(seed, mountpoint / real.name, real, plain).run()
    assert world.rows("log", "--verdict", "deny") == []
