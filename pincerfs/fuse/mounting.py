"""Mounting and unmounting, with a cause and a fix for each way in which that fails."""

import errno
import os
from typing import TYPE_CHECKING

from pincerfs.host import linux, programs
from pincerfs.host.mounts import pincerfs_mountpoints
from twin.errors import Problem

if TYPE_CHECKING:
    import pyfuse3

# No default_permissions: only this user gets in, and the real filesystem checks each call that we make for
# them. Having the kernel check as well would cost one more request for every name made or removed.
OPTIONS = frozenset({"fsname=pincerfs", "subtype=pincerfs"})
FUSE_DEVICE = "/dev/fuse"


def check_fuse() -> None:
    if not os.path.exists(FUSE_DEVICE):
        raise Problem(
            f"{FUSE_DEVICE} is missing; run `sudo modprobe fuse`, or pass the device to the container"
        )
    if not os.access(FUSE_DEVICE, os.R_OK | os.W_OK):
        raise Problem(f"you may not use {FUSE_DEVICE}; run `sudo chmod 666 {FUSE_DEVICE}`, its usual mode")
    if not programs.find("fusermount3"):
        raise Problem("fusermount3 is missing; install the fuse3 package")


def mount(operations: "pyfuse3.Operations", mountpoint: str) -> None:
    import pyfuse3

    # libfuse gives its reason only on standard error.
    with open(linux.memfd_create("libfuse"), "rb") as complaints:
        saved = os.dup(2)
        os.dup2(complaints.fileno(), 2)
        try:
            try:
                pyfuse3.init(operations, mountpoint, {*OPTIONS, "noatime"})
            except RuntimeError:
                # AppArmor's profile for fusermount3 denied this option until May 2025.
                pyfuse3.init(operations, mountpoint, {*OPTIONS})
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


def clear_if_dead(mountpoint: str) -> None:
    if mountpoint in pincerfs_mountpoints():
        try:
            os.statvfs(mountpoint)  # Unlike stat, never answered from the kernel's cache.
        except OSError as error:
            if error.errno in (errno.ENOTCONN, errno.ECONNABORTED):
                detach(mountpoint)


def detach(mountpoint: str) -> None:
    result = programs.run(["fusermount3", "-uz", "--", mountpoint], seconds=30)
    if result.returncode and mountpoint in pincerfs_mountpoints():
        raise Problem(f"cannot unmount {mountpoint}: {os.fsdecode(result.stderr).strip()}")
