"""The embedded twin's test desk, with the real SDK and a scripted model behind the twin."""

from contextlib import contextmanager

import trio
import trio.testing

from bench.claude.scripted import Script, context_of
from pincerfs.git.workspace import DiskTree
from tests.support.twin_driver import TwinDriver
from twin.claude.adviser import twin_with_claude
from twin.claude.api.client import ModelClient
from twin.claude.api.settings import ModelSettings
from twin.claude.preferences import Preferences
from twin.roots import Roots

KEY = "dummy-key-for-the-stand-in"
DEADLINE = 60
CLOCK = trio.testing.MockClock(rate=1)


def settings_for(server, **changes):
    usual = {"model": "claude-haiku-5-5", "effort": "low", "deadline": DEADLINE, "daily_tokens": 1_000_000}
    return ModelSettings(**{"base_url": server.url, "read_key": lambda: KEY, **usual, **changes})


def finish(coroutine):
    async def main():
        return await coroutine

    return trio.run(main, clock=CLOCK)


async def calls_reach(server, count):
    while len(server.calls) < count:
        await trio.to_thread.run_sync(server.closing.wait, 0.005)


class ClaudeDriver(TwinDriver):
    def __init__(self, root, files, content, server, **settings):
        self.server = server
        self.script = server.script = Script()
        self.settings = settings_for(server, **settings)
        super().__init__(root, files, content)

    def restart(self, git_dirs=()):
        layout = DiskTree(str(self.workspace), self.was_made, Roots(str(self.workspace), git_dirs))
        client = ModelClient(self.store, self.settings)
        self.twin = twin_with_claude(self.store, str(self.workspace), layout, self.content, client)

    def task(self, text, start="."):
        super().task(text, start)
        self.prepare()

    def prompt(self, text):
        super().prompt(text)
        self.prepare()

    def prepare(self):
        if self.twin.adviser:
            finish(self.twin.prepare())

    def request(self, name, mode="read", origins=(), **facts):
        if mode == "read" and (self.workspace / name).is_file():
            facts.setdefault("content", (self.workspace / name).read_bytes())
        return super().request(name, mode, origins, **facts)

    def prefer(self, text):
        preference = Preferences(self.store).add(text)
        self.twin.refresh()
        return preference

    def settle(self, *arguments, **options):
        with self.without_model():
            super().settle(*arguments, **options)
        self.server.calls.clear()

    @contextmanager
    def without_model(self):
        """Build up a history with the embedded twin alone."""
        TwinDriver.restart(self)
        yield
        self.twin.end()
        self.restart()

    def calls(self, context):
        return [call for call in self.server.calls if context_of(call) == context]
