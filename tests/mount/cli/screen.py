"""A command on a terminal of its own."""

import os
import select
from contextlib import suppress

from tests.support.world import PATIENCE, eventually


class Screen:
    def __init__(self, world, *arguments, **variables):
        self._master, terminal = os.openpty()
        self._shown = b""
        environment = world.env | {"TERM": "xterm"} | variables
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.process = world.start("mountctl", *arguments, env=environment, **streams)
        os.close(terminal)

    def text(self):
        with suppress(OSError):
            while select.select([self._master], [], [], 0)[0]:
                self._shown += os.read(self._master, 1 << 16)
        return self._shown.decode()

    def wait_for(self, text, times=1):
        eventually(lambda: self.text().count(text) >= times)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def finish(self):
        eventually(lambda: self.text() is not None and self.process.poll() is not None, PATIENCE)
        shown = self.text()
        os.close(self._master)
        return shown
