"""The process behind `warming`: it lists the folders and looks up the names that it is sent."""

import os


def main() -> None:
    unread = b""
    while received := os.read(0, 1 << 16):
        unread += received
        if unread.endswith(b"\0\0"):
            for path in unread[:-2].split(b"\0"):
                try:
                    if path.endswith(b"/"):
                        os.listdir(path)
                    os.lstat(path)  # Of a folder too: listing it makes the kernel drop its attributes.
                except OSError:
                    pass
            unread = b""
            os.write(1, b".")
