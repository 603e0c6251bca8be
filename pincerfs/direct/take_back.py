"""Ending all direct access to a folder. Linux cannot revoke a descriptor, so this proves that none is left.

Whatever was opened through a bind mount keeps that mount alive, and the mount keeps its top folder alive.
So the contents move to a new top folder, the old one is removed, and the kernel reports it deleted only
once the last such mount, in any namespace, has gone. If that never comes, the tree is replaced by a copy.
"""

import os
import select
import shutil
import stat
from contextlib import suppress

from watchdog.observers.inotify_c import InotifyConstants, inotify_add_watch, inotify_init

from pincerfs.host import disk

_LISTING = os.O_RDONLY | os.O_DIRECTORY
_SET_ID = stat.S_ISUID | stat.S_ISGID


def _spare_name() -> bytes:
    return b".pincerfs-" + os.urandom(6).hex().encode()


def is_held_open(top: os.stat_result) -> bool:
    """Does a process still list or work in this folder through a detached bind? A courtesy, not a proof."""
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            for link in ("cwd", *(f"fd/{fd}" for fd in os.listdir(f"/proc/{process}/fd"))):
                path = f"/proc/{process}/{link}"
                with suppress(OSError):
                    if os.readlink(path) == "/" and os.path.samestat(os.stat(path), top):
                        return True
    return False


def replace_top(path: str) -> int | None:
    """Returns a descriptor that turns readable when nothing holds the old top, or None if none can tell."""
    spare = _spare_name()
    with disk.parent_of(path) as (above, name), disk.opened(name, _LISTING, above) as old:
        mode = stat.S_IMODE(os.fstat(old).st_mode)
        os.fchmod(old, 0o700)
        os.mkdir(spare, 0o700, dir_fd=above)
        with disk.opened(spare, _LISTING, above) as new:
            disk.rename(above, spare, above, os.fsencode(name), disk.RENAME_EXCHANGE)
            with suppress(OSError):
                for child in map(os.fsencode, os.listdir(old)):
                    disk.rename(old, child, new, child, disk.RENAME_NOREPLACE)
            os.fchmod(new, mode)
        try:
            os.rmdir(spare, dir_fd=above)
        except OSError:
            # Something still writes here, or a sub-folder may not be moved. Nothing of it may be lost.
            _merge_back(above, spare, name)
            return None
        return _watch_for_end(old)


def _merge_back(above: int, spare: bytes, name: str) -> None:
    with disk.opened(spare, _LISTING, above) as old, disk.opened(name, _LISTING, above) as new:
        for child in os.listdir(new):
            os.rename(child, child, src_dir_fd=new, dst_dir_fd=old)
    os.rename(spare, name, src_dir_fd=above, dst_dir_fd=above)


def _watch_for_end(removed: int) -> int | None:
    events = inotify_init()
    if events < 0:
        return None
    os.set_inheritable(events, False)
    watch = inotify_add_watch(events, disk.by_descriptor(removed).encode(), InotifyConstants.IN_DELETE_SELF)
    # A kernel that reported the deletion at the rmdir has done so already, and this watch stays silent.
    if watch > 0:
        return int(events)
    os.close(events)
    return None


def has_ended(events: int | None) -> bool:
    poll = select.poll()
    if events is not None:
        poll.register(events, select.POLLIN)
    return bool(poll.poll(0))


def replace_by_copy(path: str) -> None:
    """What anyone still holds is then a deleted tree of the task's own files."""
    spare = os.fsdecode(_spare_name())
    with disk.parent_of(path) as (above, name):
        os.mkdir(spare, 0o700, dir_fd=above)
        try:
            with disk.opened(name, _LISTING, above) as old, disk.opened(spare, _LISTING, above) as new:
                _copy(old, new)
            disk.rename(above, os.fsencode(spare), above, os.fsencode(name), disk.RENAME_EXCHANGE)
        finally:
            shutil.rmtree(spare, ignore_errors=True, dir_fd=above)


def _copy(source: int, target: int) -> None:
    """By descriptors alone, since whoever holds the tree can swap any name in it for a link."""
    for name in os.listdir(source):
        with suppress(FileNotFoundError, PermissionError), disk.opened(name, os.O_PATH, source) as entry:
            status, path = os.fstat(entry), disk.by_descriptor(entry)
            if stat.S_ISLNK(status.st_mode):
                os.symlink(os.readlink("", dir_fd=entry), name, dir_fd=target)
            elif stat.S_ISDIR(status.st_mode):
                with disk.opened(".", _LISTING, entry) as old:
                    os.mkdir(name, 0o700, dir_fd=target)
                    with disk.opened(name, _LISTING, target) as new:
                        _copy(old, new)
            elif stat.S_ISREG(status.st_mode):
                with open(path, "rb") as old_file:
                    made = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=target)
                    with open(made, "wb", buffering=0) as new_file:
                        shutil.copyfileobj(old_file, new_file)
                        _take_attributes(made, status)
    _take_attributes(target, os.fstat(source))


def _take_attributes(fd: int, status: os.stat_result) -> None:
    os.fchmod(fd, status.st_mode & 0o777)
    os.utime(fd, ns=(status.st_atime_ns, status.st_mtime_ns))


def disarm(path: str) -> None:
    """The mount would not have let a set-id bit, a capability or a repository's settings through."""
    folders = [path]
    while folders:
        folder = folders.pop()
        with suppress(OSError), _entered(folder) as fd, os.scandir(fd) as entries:
            for entry in entries:
                if entry.name.casefold() == ".git":
                    aside = f"unchecked-git-{os.urandom(4).hex()}"
                    os.rename(entry.name, aside, src_dir_fd=fd, dst_dir_fd=fd)
                    folders.append(f"{folder}/{aside}")
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}/{entry.name}")
                else:
                    with suppress(OSError):
                        if entry.stat(follow_symlinks=False).st_mode & 0o6111 and not entry.is_symlink():
                            _make_plain(fd, entry.name)


def _entered(folder: str) -> disk.opened:
    """A folder that its owner cannot list or change would hide from `disarm`."""
    with disk.opened(folder, disk.FOLDER) as fd:
        if (mode := stat.S_IMODE(os.fstat(fd).st_mode)) & 0o700 != 0o700:
            os.chmod(disk.by_descriptor(fd), mode | 0o700)
    return disk.opened(folder, _LISTING)


def _make_plain(folder: int, name: str) -> None:
    with disk.opened(name, os.O_PATH, folder) as fd:
        real, mode = disk.by_descriptor(fd), os.fstat(fd).st_mode
        if mode & _SET_ID:
            os.chmod(real, stat.S_IMODE(mode) & ~_SET_ID)
        os.removexattr(real, "security.capability")
