"""The private terminal that the command gets. What it does there, TIOCSTI included, stays there."""

import fcntl
import os
import struct
import termios
import tty
from contextlib import suppress

from mountctl.terminal.real_tty import Terminal

WINDOW = struct.Struct("HHHH")
FULL_READ_BYTES, BATCH_BYTES = 1 << 11, 1 << 15


class PrivateTerminal:
    def __init__(self, real: Terminal) -> None:
        self._real = real
        # Both ends stay open here, so a command that closes its own never looks like a hang-up.
        self._master, self.slave = os.openpty()
        os.set_blocking(self._master, False)
        termios.tcsetattr(self.slave, termios.TCSANOW, real.settings)
        self.unsent = bytearray()
        self.resize()

    def fileno(self) -> int:
        return self._master

    def resize(self, narrower: int = 0) -> None:
        with suppress(OSError):
            lines, columns, *pixels = WINDOW.unpack(
                fcntl.ioctl(self._real, termios.TIOCGWINSZ, bytes(WINDOW.size))
            )
            window = WINDOW.pack(lines, max(columns - narrower, 0), *pixels)
            fcntl.ioctl(self._master, termios.TIOCSWINSZ, window)

    @property
    def reads_password(self) -> bool:
        flags: int = termios.tcgetattr(self._master)[tty.LFLAG]
        return flags & (termios.ICANON | termios.ECHO) == termios.ICANON

    @property
    def reads_lines(self) -> bool:
        return bool(termios.tcgetattr(self._master)[tty.LFLAG] & termios.ICANON)

    @property
    def interrupt_key(self) -> bytes | None:
        """The key that sends SIGINT, unless the command reads Ctrl-C as a key like any other."""
        settings = termios.tcgetattr(self._master)
        return settings[tty.CC][termios.VINTR] if settings[tty.LFLAG] & termios.ISIG else None

    def read(self) -> bytes:
        """A terminal gives 4 KB a read. While they come full, several make one batch."""
        batch = b""
        with suppress(OSError):
            while len(batch) < BATCH_BYTES:
                batch += (chunk := os.read(self._master, BATCH_BYTES))
                if len(chunk) < FULL_READ_BYTES:
                    break
        return batch

    def send(self, data: bytes = b"") -> None:
        """Never waits: a command that reads no input must not hold up its own output."""
        self.unsent += data
        with suppress(OSError):
            del self.unsent[: os.write(self._master, self.unsent)]

    def close(self) -> None:
        os.close(self._master)
        os.close(self.slave)
