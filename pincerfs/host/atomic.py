"""The one door for replacing a file: a reader, or a crash, finds all of the old bytes or all of the new."""

import os
from contextlib import suppress


def write_atomically(
    path: str | os.PathLike[str],
    content: bytes,
    *,
    mode: int = 0o600,
    dir_fd: int | None = None,
    durable: bool = True,
) -> None:
    """A link at `path` is replaced, never followed. Without `durable` a power cut may lose the file."""
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.new")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=dir_fd), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft, dir_fd=dir_fd)
        raise
