"""System calls that some builds of Python lack, such as conda's, or that came only with 3.12."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_PIDFD_OPEN = 434  # The same number on every architecture.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000


def checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result


def syscall(number: int, *arguments: object) -> int:
    return checked(_libc.syscall(number, *arguments))


def memfd_create(name: str) -> int:
    """It can be sealed, and is closed on exec."""
    return checked(_libc.memfd_create(os.fsencode(name), _MFD_CLOEXEC | _MFD_ALLOW_SEALING))


def pidfd_open(pid: int) -> int:
    return syscall(_PIDFD_OPEN, pid, 0)


def setns(fd: int, kind: int = 0) -> None:
    """The caller must have one thread."""
    checked(_libc.setns(fd, kind))


def unshare(kinds: int) -> None:
    checked(_libc.unshare(kinds))
