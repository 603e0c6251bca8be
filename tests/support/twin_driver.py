"""A twin over a real folder, driven without a mount."""

import os

from pincerfs.git.workspace import DiskTree
from tests.support.world import write_files
from twin.modes import FILE_MODES, Mode
from twin.paths import lineage
from twin.request import Request, Verdict
from twin.roots import Roots
from twin.store.connection import Store
from twin.twin import Twin

REPOSITORY = dict.fromkeys(
    [".git/HEAD", "README.md", "src/app.py", "src/util/text.py", "docs/guide.md", "infra/deploy.sh"], "text\n"
)
PRACTICE = dict.fromkeys(
    [
        "todo.txt",
        "templates/letter.md",
        "matters/delgado-v-northwind/pleadings/complaint.txt",
        "matters/delgado-v-northwind/privileged/memo.txt",
        "matters/okafor-v-bright/pleadings/answer.txt",
        "matters/okafor-v-bright/privileged/notes.txt",
        "matters/okafor-v-bright/discovery/requests.txt",
    ],
    "text\n",
)


def finish(coroutine):
    """The embedded twin never waits, so it needs no event loop."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise AssertionError("the twin waited")


class TwinDriver:
    def __init__(self, root, files, content, state=None):
        self.root = root
        self.workspace = root / "work"
        self.workspace.mkdir(parents=True)
        write_files(self.workspace, files)
        self.made = set()
        self.content = content
        self.store = Store(state or root / "state")
        self.restart()

    def restart(self, git_dirs=()):
        layout = DiskTree(str(self.workspace), self.was_made, Roots(str(self.workspace), git_dirs))
        self.twin = Twin(self.store, str(self.workspace), layout, self.content)

    def was_made(self, path):
        return any(os.path.relpath(place, self.workspace) in self.made for place in lineage(path))

    def path(self, name):
        return os.path.normpath(self.workspace / name)

    def task(self, text, start="."):
        finish(self.twin.begin(text, self.path(start)))

    def prompt(self, text):
        finish(self.twin.extend(text))

    def request(self, name, mode="read", origins=(), **facts):
        return Request(Mode(mode), self.path(name), origins=tuple(map(self.path, origins)), **facts)

    def decide(self, name, mode="read", **facts):
        return finish(self.twin.decide(self.request(name, mode, **facts)))

    def verdict(self, name, mode="read", **facts):
        return self.decide(name, mode, **facts).verdict

    def scope(self, name, mode="read", **facts):
        return os.path.relpath(self.decide(name, mode, **facts).scope, self.workspace)

    def open(self, name, mode="read", allow=True, lifetime="task", **facts):
        """As the gate does it, with the user's answer ready. Returns whether it took a question."""
        request = self.request(name, mode, **facts)
        decision = finish(self.twin.decide(request))
        asked = decision.verdict is Verdict.ASK
        if asked:
            self.twin.teaching.answer([request], decision.scope, allow, lifetime)
            self.twin.record(request, allow, "user")
        else:
            self.twin.record(request, decision.verdict is Verdict.ALLOW, decision.by)
        return asked

    def rule(self, effect, name, lifetime="always", modes=FILE_MODES):
        return self.twin.teaching.add_rule(self.path(name), effect, modes, lifetime)

    def settle(self, text="fix the parser bug", names=("src/app.py",), tasks=30):
        """Enough like tasks for writes to narrow."""
        for _ in range(tasks):
            self.task(text)
            for name in names:
                self.open(name, "write")
