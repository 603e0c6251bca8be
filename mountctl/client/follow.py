"""Following the questions of several mounts, and putting them to the user one at a time."""

import os
import select
import sys
import termios
from collections.abc import Callable
from contextlib import suppress

import click

from mountctl.client.connection import Connection, LiveMount, MountGone, read_mount
from mountctl.client.protocol import Watch
from mountctl.client.questions import PendingQuestion
from mountctl.output.text import Cell, Span, render, say
from pincerfs.host.xdg import runtime_folder
from twin.errors import Problem

# A mount that has no watcher yet refuses instead of asking, so new mounts are looked for often.
DISCOVERY_SECONDS = 0.02
# Letter -> (its label, allow, lifetime).
ANSWERS = {
    "y": ("yes, this task", True, "task"),
    "o": ("once", True, "once"),
    "a": ("always", True, "always"),
    "n": ("no, this task", False, "task"),
    "d": ("deny always", False, "always"),
}
SKIP = "s"
WORDS = {"yes": "y", "once": "o", "always": "a", "no": "n", "skip": SKIP}


class QuestionFeed:
    def __init__(self, covers: Callable[[LiveMount], bool], *, until_gone: bool) -> None:
        self.waiting: dict[str, PendingQuestion] = {}
        self._covers = covers
        self._until_gone = until_gone
        self._folder = runtime_folder()
        self._seen: set[str] = set()
        self._mounts: dict[Connection, LiveMount] = {}
        self._discover()

    @property
    def finished(self) -> bool:
        return self._until_gone and not self._mounts

    def poll(self, *also: int) -> list[PendingQuestion]:
        """Wait a moment, or until one of `also` is readable. Returns the new questions."""
        before = set(self.waiting)
        ready, _, _ = select.select([*map(Connection.fileno, self._mounts), *also], [], [], DISCOVERY_SECONDS)
        self._discover()
        for connection in list(self._mounts):
            self._take_events(connection, wait=connection.fileno() in ready)
        return [question for question in self.waiting.values() if question.id not in before]

    def _discover(self) -> None:
        with suppress(FileNotFoundError):
            for name in set(os.listdir(self._folder)) - self._seen:
                with suppress(MountGone, FileNotFoundError, NotADirectoryError):
                    mount = read_mount(self._folder / name)
                    if self._covers(mount):
                        connection = mount.connect()
                        connection.call(Watch())
                        self._mounts[connection] = mount
                    self._seen.add(name)

    def _take_events(self, connection: Connection, wait: bool) -> None:
        mount = self._mounts[connection]
        try:
            events = connection.events(wait)
        except MountGone:
            connection.socket.close()
            del self._mounts[connection]
            self._seen.discard(mount.id)
            self.waiting = {
                key: question for key, question in self.waiting.items() if question.mount != mount
            }
            return
        for event in events:
            match event.pop("event"):
                case "asked":
                    self.waiting[event["id"]] = PendingQuestion(mount, event)
                case "settled":
                    self.waiting.pop(event["id"], None)


class Interview:
    """The interactive `watch`."""

    def __init__(self, watcher: QuestionFeed) -> None:
        self._watcher = watcher
        self._keyboard = sys.stdin.fileno()
        self._shown: PendingQuestion | None = None

    def conduct(self) -> None:
        while not self._watcher.finished:
            self._watcher.poll(self._keyboard)
            self._show_oldest()
            if select.select([self._keyboard], [], [], 0)[0]:
                typed = os.read(self._keyboard, 4096)
                if not typed:
                    return
                self._take(typed.decode(errors="replace").strip().lower())

    def _show_oldest(self) -> None:
        if self._shown and self._shown.id not in self._watcher.waiting:
            say()
            say(Span("It was answered elsewhere, or has expired.", "faint"))
            self._shown = None
        if self._shown is None and self._watcher.waiting:
            self._shown = next(iter(self._watcher.waiting.values()))
            # What was typed for an earlier question must not answer this one.
            termios.tcflush(self._keyboard, termios.TCIFLUSH)
            say()
            for line in self._shown.lines():
                say(*line)
            self._prompt()

    def _prompt(self) -> None:
        cells: list[Cell] = []
        for letter, (label, allow, _) in ANSWERS.items():
            cells += Span(f"[{letter}]", "good" if allow else "bad"), f" {label}  "
        click.echo(render(*cells, f"[{SKIP}] skip > "), nl=False)

    def _take(self, typed: str) -> None:
        letter = WORDS.get(typed, typed)
        if self._shown is None:
            return
        if letter in ANSWERS:
            try:
                say(*self._shown.answer(*ANSWERS[letter][1:]))
            except Problem as problem:
                say(Span(str(problem), "doubt"))
        elif letter != SKIP:
            self._prompt()
            return
        del self._watcher.waiting[self._shown.id]
        self._shown = None
