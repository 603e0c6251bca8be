"""Two ways to sit at a terminal: a bare pty for exact bytes, and tmux for what a person would see."""

import fcntl
import os
import re
import select
import shlex
import termios
import time

from tests.support.world import PATIENCE, eventually

QUESTION, LISTENING = "pincerfs asks", "a letter, then Enter"


class Pty:
    def __init__(self, world, *command, **streams):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.first_settings = self.settings()
        self.output = b""
        self._matched = 0
        self.process = world.start(
            *command,
            **{"stdin": self.slave, "stdout": self.slave, "stderr": self.slave, **streams},
            env={**world.env, "TERM": "xterm", "PS1": "ready> "},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0),
        )

    def settings(self):
        return termios.tcgetattr(self.slave)

    def send(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        """The next match in the output."""
        wanted, deadline = re.compile(pattern.encode()), time.monotonic() + PATIENCE
        ended = False
        while not (found := wanted.search(self.output, self._matched)):
            assert not ended and time.monotonic() < deadline, f"no {pattern!r} in {self.output[-2000:]!r}"
            ended = self.process.poll() is not None
            self.read(0.1)
        self._matched = found.end()
        return found

    def answer(self, word):
        self.expect(QUESTION)
        self.expect(LISTENING)
        self.send(word + "\r")

    def read(self, seconds=0):
        while select.select([self.master], [], [], seconds)[0]:
            self.output += os.read(self.master, 1 << 16)
            seconds = 0

    def finish(self):
        eventually(lambda: self.read() or self.process.poll() is not None, PATIENCE)
        self.read()
        return self.process.returncode

    def close(self):
        os.close(self.master)
        os.close(self.slave)


class Tmux:
    """A server of its own, with one pane."""

    def __init__(self, world, *command, env=None, columns=90, lines=24):
        self._world = world
        self._tmux = ("tmux", "-u", "-f", "/dev/null", "-S", str(world.root / "tmux"))
        line = shlex.join(map(str, command)) + "; echo ended $?; read _"
        start = ("new-session", "-d", "-x", str(columns), "-y", str(lines), line)
        world.execute(*self._tmux, *start, env={**(env or world.env), "SHELL": "/bin/sh"}, check=True)

    def __call__(self, *arguments):
        return self._world.execute(*self._tmux, *arguments, check=True).stdout

    def screen(self, styled=False):
        return self("capture-pane", "-p", *(["-e"] if styled else []))

    def state(self):
        flags = "#{cursor_x} #{cursor_y} #{cursor_flag} #{alternate_on} #{scroll_region_upper} #{wrap_flag}"
        return self.screen(styled=True), self("display", "-p", flags)

    def expect(self, text, present=True):
        try:
            return eventually(lambda: (text in (screen := self.screen())) == present and screen, PATIENCE)
        except AssertionError:
            raise AssertionError(f"waited for {text!r} to be {present=} in:\n{self.screen()}") from None

    def keys(self, *names):
        self("send-keys", *names)

    def paste(self, text):
        self("set-buffer", text, ";", "paste-buffer", "-p")

    def answer(self, word):
        screen = self.expect(LISTENING)
        self.keys(word, "Enter")
        self.expect(QUESTION, present=False)
        return screen

    def close(self):
        self("kill-server")
