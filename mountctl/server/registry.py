"""Each mount's folder under the runtime folder. Its process holds a lock on it for as long as it lives."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mountctl.client.connection import LiveMount, read_mount
from pincerfs.fuse import mounting
from pincerfs.host.xdg import runtime_folder
from twin.errors import Problem

PRIVATE_MOUNTPOINT = "mnt"


@contextmanager
def _locked(folder: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, how)
        yield
    finally:
        os.close(fd)


@contextmanager
def claimed_folder() -> Iterator[Path]:
    runtime = runtime_folder()
    try:
        runtime.mkdir(mode=0o700, parents=True, exist_ok=True)
        runtime.chmod(0o700)
    except OSError as error:
        raise Problem(f"cannot use {runtime}: {error.strerror}; fix that, or set XDG_RUNTIME_DIR") from error
    # Made and locked as one step, so that nobody takes it for a dead mount's.
    with _locked(runtime):
        while (folder := runtime / os.urandom(2).hex()).exists():
            pass
        folder.mkdir(mode=0o700)
        fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        fcntl.flock(fd, fcntl.LOCK_EX)
    try:
        yield folder
    finally:
        _remove(folder)
        os.close(fd)


def publish(folder: Path, mount: LiveMount) -> None:
    draft = folder / "mount.json.new"
    draft.write_text(json.dumps(mount._asdict()))
    draft.rename(folder / "mount.json")


def clear_dead() -> None:
    """Take down what killed mount processes left behind."""
    runtime = runtime_folder()
    if not runtime.is_dir():
        return
    with _locked(runtime):
        for folder in runtime.glob("[0-9a-f]" * 4):
            with suppress(BlockingIOError, FileNotFoundError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                with suppress(FileNotFoundError, Problem):
                    mounting.clear_if_dead(read_mount(folder).mountpoint)
                _remove(folder)


def _remove(folder: Path) -> None:
    # Never recursive: if the unmount failed, the workspace is still below here.
    with suppress(OSError):
        for name in ("control", "mount.json", "mount.json.new"):
            (folder / name).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            (folder / PRIVATE_MOUNTPOINT).rmdir()
        folder.rmdir()
