"""Puts the roots that a mount serves at their own places in the sandbox of its run."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pincerfs.sandbox.home import PrivateHome
from pincerfs.sandbox.running import RunningSandbox
from pincerfs.sandbox.visible import holds_any
from twin.paths import lineage, relative, within

BUILD_SECONDS = 10


class SandboxLayout(NamedTuple):
    """What `run` knows of the sandbox that it built."""

    pid: int
    home: str
    home_folder: str
    """Where the private home is on the host."""
    shown: list[str]
    """What is there already, read-only."""
    hidden: list[str]
    """What is left out of that."""
    needed: list[str]
    """The agent's login and settings. It would lose them under a root, and our hooks with them."""
    sealed: list[str]
    """Other ways to the workspace or the store."""


class Binder:
    def __init__(self, layout: SandboxLayout) -> None:
        self._layout = layout
        self._sandbox = RunningSandbox(layout.pid)
        self._is_built = False

    def close(self) -> None:
        self._sandbox.close()

    def shows(self, path: str) -> bool:
        known = (place for place in lineage(path) if place in (*self._layout.shown, *self._layout.hidden))
        return next(known, None) in self._layout.shown

    def obstacle(self, path: str) -> str:
        if holds_any(path, self._layout.needed):
            return "is or holds the agent's login or settings, so it is not shown; the agent has its own copy"
        if holds_any(path, self._layout.sealed) or any(within(path, top) for top in self._layout.sealed):
            return "is another way to what is served already, so it is not shown"
        return ""

    def built(self) -> RunningSandbox:
        """Blocks until bubblewrap has let go of the host's root, which is its last step."""
        process, deadline = Path("/proc", str(self._layout.pid)), time.monotonic() + BUILD_SECONDS
        while not self._is_built:
            if (process / "root/run/pincerfs/bin").is_dir():
                self._is_built = b" /oldroot " not in (process / "mountinfo").read_bytes()
            elif time.monotonic() > deadline or not (process / "root").exists():
                raise TimeoutError("the sandbox was not built")
            time.sleep(0 if self._is_built else 0.002)
        return self._sandbox

    def bind(self, source: str, path: str, *, cover: bool) -> None:
        self._note(path)
        self.built().bind(source, path, cover=cover)

    def link(self, links: Mapping[str, str]) -> None:
        for path, target in links.items():
            if not os.path.lexists(f"/proc/{self._layout.pid}/root{path}"):
                self._note(path)
                self.built().link(path, target)

    def _note(self, path: str) -> None:
        if within(path, self._layout.home):
            PrivateHome(self._layout.home_folder).note_mountpoint(relative(path, self._layout.home))
