"""The user's real terminal. Only `run` ever holds it."""

import os
import select
import stat
import termios
import tty
from contextlib import suppress
from typing import Any

RAW_INPUT = termios.BRKINT | termios.ICRNL | termios.IGNCR | termios.INLCR | termios.ISTRIP | termios.IXON
RAW_LOCAL = termios.ECHO | termios.ECHONL | termios.ICANON | termios.IEXTEN | termios.ISIG
ADDS_RETURNS = termios.OPOST | termios.ONLCR


def has_terminal() -> bool:
    return any(map(os.isatty, range(3)))


class Terminal:
    """Once it has hung up, reading gives nothing and all else does nothing."""

    def __init__(self) -> None:
        stream = next(filter(os.isatty, range(3)))
        self.controlling = _foreground_group(stream) is not None
        # The stream itself may be open one way only, as in `2>/dev/tty`.
        self._fd = os.open("/dev/tty", os.O_RDWR) if self.controlling else os.dup(stream)
        self._piped_on = _is_pipe(1) or _is_pipe(2)
        self.shared = self._piped_on or not os.isatty(0)
        """Another program of the pipeline, such as a pager, may be using it."""
        self.settings: list[Any] = termios.tcgetattr(self._fd)
        """As the user had them."""
        self.raw = False

    def fileno(self) -> int:
        return self._fd

    @property
    def in_foreground(self) -> bool:
        return _foreground_group(self._fd) in (None, os.getpgrp())

    @property
    def adds_returns(self) -> bool:
        return (self._piped_on or not self.raw) and self.settings[tty.OFLAG] & ADDS_RETURNS == ADDS_RETURNS

    def size(self) -> os.terminal_size:
        columns = lines = 0
        with suppress(OSError):
            columns, lines = os.get_terminal_size(self._fd)
        return os.terminal_size((columns or 80, lines or 24))

    def take(self) -> None:
        """From now on every key comes here, unechoed."""
        with suppress(termios.error):
            if not self.raw:
                self.settings = termios.tcgetattr(self._fd)
            raw: list[Any] = [*self.settings[: tty.CC], list(self.settings[tty.CC])]
            raw[tty.IFLAG] &= ~RAW_INPUT
            raw[tty.LFLAG] &= ~RAW_LOCAL
            raw[tty.CC][termios.VMIN], raw[tty.CC][termios.VTIME] = 1, 0
            if not self._piped_on:
                raw[tty.OFLAG] &= ~termios.OPOST
            termios.tcsetattr(self._fd, termios.TCSANOW, raw)
            self.raw = True

    def give_back(self) -> None:
        if self.raw and self.in_foreground:
            with suppress(termios.error):
                termios.tcsetattr(self._fd, termios.TCSANOW, self.settings)
        self.raw = False

    def has_input(self) -> bool:
        return bool(select.select([self._fd], [], [], 0)[0])

    def discard_input(self) -> None:
        with suppress(termios.error):
            termios.tcflush(self._fd, termios.TCIFLUSH)

    def read(self) -> bytes:
        with suppress(OSError):
            return os.read(self._fd, 1 << 16)
        return b""

    def write(self, data: bytes) -> None:
        with suppress(OSError):
            while data:
                try:
                    data = data[os.write(self._fd, data) :]
                except BlockingIOError:  # Whoever shares the stream made it so.
                    select.select([], [self._fd], [])

    def close(self) -> None:
        self.give_back()
        os.close(self._fd)


def _foreground_group(fd: int) -> int | None:
    with suppress(OSError):
        return os.tcgetpgrp(fd)
    return None


def _is_pipe(fd: int) -> bool:
    with suppress(OSError):
        return stat.S_IFMT(os.fstat(fd).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)
    return False
