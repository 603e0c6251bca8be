"""Mounting and unmounting, with a cause and a fix for each way in which that fails."""

import errno
import os
import re
import shutil
import subprocess
from typing import TYPE_CHECKING

from twin.errors import Problem

if TYPE_CHECKING:
    import pyfuse3

FILESYSTEM_TYPE = "fuse.pincerfs"
# No default_permissions: only this user gets in, and the real filesystem checks each call that we make for
# them. Having the kernel check as well would cost one more request for every name made or removed.
OPTIONS = frozenset({"fsname=pincerfs", "subtype=pincerfs", "noatime"})
FUSE_DEVICE = "/dev/fuse"


def check_fuse() -> None:
    if not os.path.exists(FUSE_DEVICE):
        raise Problem(
            f"{FUSE_DEVICE} is missing; run `sudo modprobe fuse`, or pass the device to the container"
        )
    if not os.access(FUSE_DEVICE, os.R_OK | os.W_OK):
        raise Problem(f"you may not use {FUSE_DEVICE}; run `sudo chmod 666 {FUSE_DEVICE}`, its usual mode")
    if not shutil.which("fusermount3"):
        raise Problem("fusermount3 is missing; install the fuse3 package")


def mount(operations: "pyfuse3.Operations", mountpoint: str) -> None:
    import pyfuse3

    # libfuse gives its reason only on standard error.
    with open(os.memfd_create("libfuse"), "rb") as complaints:
        saved = os.dup(2)
        os.dup2(complaints.fileno(), 2)
        try:
            pyfuse3.init(operations, mountpoint, set(OPTIONS))
        except RuntimeError:
            cause = " ".join(os.fsdecode(os.pread(complaints.fileno(), 500, 0)).split())
            raise Problem(f"cannot mount FUSE on {mountpoint} ({cause}); run `mountctl doctor`") from None
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def unmount() -> None:
    """End the mount that this process serves."""
    import pyfuse3

    pyfuse3.close()


def mountpoints() -> list[str]:
    """Where a pincerfs is mounted, alive or not."""
    with open("/proc/self/mounts", "rb") as table:
        rows = [line.split(b" ") for line in table]
    return [
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda digits: bytes([int(digits[1], 8)]), row[1]))
        for row in rows
        if row[2] == FILESYSTEM_TYPE.encode()
    ]


def clear_if_dead(mountpoint: str) -> None:
    if mountpoint in mountpoints():
        try:
            os.statvfs(mountpoint)  # Unlike stat, never answered from the kernel's cache.
        except OSError as error:
            if error.errno in (errno.ENOTCONN, errno.ECONNABORTED):
                detach(mountpoint)


def detach(mountpoint: str) -> None:
    result = subprocess.run(
        ["fusermount3", "-uz", "--", mountpoint], capture_output=True, timeout=30, check=False
    )
    if result.returncode and mountpoint in mountpoints():
        raise Problem(f"cannot unmount {mountpoint}: {os.fsdecode(result.stderr).strip()}")
