"""Random operations on a tree of files, and a picture of a tree that misses nothing undo must restore."""

import os
import stat
from contextlib import suppress

from pincerfs.host import disk

NAMES = ("a", "b", "c", "d", "é\udcff")
FILE_MODES = (0o644, 0o600, 0o755, 0o444)
FOLDER_MODES = (0o755, 0o700, 0o775)


def paths_below(root):
    return sorted(
        os.path.relpath(os.path.join(folder, name), root)
        for folder, folders, files in os.walk(root)
        for name in folders + files
    )


def kinds_below(root):
    return {path: stat.S_IFMT(os.lstat(f"{root}/{path}").st_mode) for path in paths_below(root)}


def picture(root, times=True):
    """Each path's mode, bytes or target, attributes and time, and the first path that shares its file."""
    found, first_names = {}, {}
    for name in paths_below(root):
        path = os.path.join(root, name)
        status = os.lstat(path)
        found[name] = facts = {"mode": oct(status.st_mode)}
        if stat.S_ISLNK(status.st_mode):
            facts["target"] = os.readlink(path)
        else:
            facts["attributes"] = {key: os.getxattr(path, key) for key in os.listxattr(path)}
        if stat.S_ISREG(status.st_mode):
            with open(path, "rb") as file:
                facts["bytes"] = file.read()
        if not stat.S_ISDIR(status.st_mode):
            facts["links"] = status.st_nlink, first_names.setdefault(status.st_ino, name)
            facts["time"] = status.st_mtime_ns if times else None
    return found


class Plain:
    """The operations as system calls. None follows a symbolic link, so none leaves the tree."""

    def __init__(self, root):
        self.root = str(root)

    def apply(self, operation, path, *more):
        getattr(self, operation)(f"{self.root}/{path}", *more)

    def create(self, path, data):
        with open(path, "xb") as file:
            file.write(data)

    def write(self, path, data, offset):
        with open(path, "r+b") as file:
            file.seek(offset)
            file.write(data)

    def append(self, path, data):
        with open(path, "ab") as file:
            file.write(data)

    def overwrite(self, path, data):
        with open(path, "wb") as file:
            file.write(data)

    def symlink(self, path, target):
        os.symlink(target, path)

    def link(self, path, new):
        os.link(path, f"{self.root}/{new}", follow_symlinks=False)

    def rename(self, path, new):
        os.rename(path, f"{self.root}/{new}")

    def exchange(self, path, new):
        with disk.parent_of(path) as (one, name), disk.parent_of(f"{self.root}/{new}") as (other, new_name):
            disk.rename(one, os.fsencode(name), other, os.fsencode(new_name), disk.RENAME_EXCHANGE)

    def touch(self, path, time):
        os.utime(path, ns=(time, time), follow_symlinks=False)

    def tag(self, path, value):
        os.setxattr(path, "user.tag", value)

    truncate = staticmethod(os.truncate)
    chmod = staticmethod(os.chmod)
    mkdir = staticmethod(os.mkdir)
    mkfifo = staticmethod(os.mkfifo)
    unlink = staticmethod(os.unlink)
    rmdir = staticmethod(os.rmdir)


def random_steps(random, root, growing=False):
    """A few operations that make sense in the tree at `root` as it is now. Some will fail, as they may."""
    kinds = kinds_below(root)
    files = [path for path, kind in kinds.items() if kind == stat.S_IFREG]
    folders = [path for path, kind in kinds.items() if kind == stat.S_IFDIR]
    place = os.path.join(random.choice(["", *folders]), random.choice(NAMES))
    data = random.randbytes(random.choice((0, 3, 3, 3, 40, 5000)))
    options = [[("create", place, data)]] * 3 + [[("mkdir", place)]] * 2
    options += [[("symlink", place, random.choice(("a", "../b", "nowhere")))]]
    if random.random() < 0.2:
        options.append([("mkfifo", place)])
    if files:
        file = random.choice(files)
        options += [
            [("link", file, place)],
            [("chmod", file, random.choice(FILE_MODES))],
            [("tag", file, data[:8])],
        ]
    if growing or not kinds:
        return random.choice(options)
    one, other = random.choice(list(kinds)), random.choice(list(kinds))
    doomed = [path for path in reversed(kinds) if path == one or path.startswith(f"{one}/")]
    options += [[("rename", one, place)]] * 3 + [
        [("rename", one, other)],
        [("exchange", one, other)],
        [("link", one, place)],
        [("unlink", one)],
        [("rmdir", one)],
        [("touch", one, random.randrange(10**18))],
        [("rmdir" if path in folders else "unlink", path) for path in doomed],
    ]
    if files:
        spare = os.path.join(os.path.dirname(file), "spare")
        options += [
            [("write", file, data, random.randrange(10))],
            [("append", file, data)],
            [("overwrite", file, data)],
            [("truncate", file, random.randrange(50))],
            [("create", spare, data), ("rename", spare, file)],
        ]
    if folders:
        folder = random.choice(folders)
        options += [[("chmod", folder, random.choice(FOLDER_MODES))], [("rename", folder, place)]]
    return random.choice(options)


def play(hands, steps):
    for step in steps:
        with suppress(OSError):
            hands.apply(*step)


def scramble(random, hands, count, growing=False, seen=None):
    """Take random steps, and return them. `seen` is the real tree, if the hands work through a mount."""
    taken = []
    for _ in range(count):
        steps = random_steps(random, seen or hands.root, growing)
        play(hands, steps)
        taken += steps
    return taken
