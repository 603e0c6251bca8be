"""The relay's connection to its mount. Typing never waits for the mount: calls go out from a thread."""

import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from mountctl.client.connection import LiveMount, MountGone
from mountctl.client.protocol import (
    AnswerQuestion,
    Call,
    DoubtLine,
    EndStartUp,
    Pasted,
    PromptDone,
    SetTask,
    Watch,
)
from twin.errors import Problem

PASTE_SECONDS = 2.0
LONGEST_PASTE = 100_000


class Link:
    def __init__(self, mount: LiveMount, *, ask: bool, prompts: bool) -> None:
        self.questions: dict[str, dict[str, Any]] = {}
        """Those that wait for an answer here, oldest first."""
        self.alive = True
        self.understood = ""
        """What the last prompt opened and closed, until it has been shown."""
        self.workspace = mount.workspace
        self._mount = mount
        self._asks = ask
        self._entered = False
        self._calls: SimpleQueue[Call[Any] | None] = SimpleQueue()
        self._watch = mount.connect()
        self._watch.call(Watch(passive=not ask, prompts=prompts))
        self._sender = threading.Thread(target=self._send, daemon=True)
        self.listen(wait=False)

    def fileno(self) -> int:
        return self._watch.fileno()

    def listen(self, wait: bool = True) -> list[str]:
        """Take in the mount's news. Returns what the agent's hook quoted, each owed a `prompt_done`."""
        try:
            events = self._watch.events(wait)
        except MountGone:
            self.alive = False
            self.questions.clear()
            return []
        for event in events:
            if event["event"] == "asked" and self._asks:
                self.questions[event["id"]] = event
            elif event["event"] == "understood":
                self.understood = event["line"]
            elif event["event"] == "settled":
                self.questions.pop(event["id"], None)
        return [event.get("prompt", "") for event in events if event["event"] == "prompted"]

    def answer(self, question_id: str, allow: bool, lifetime: str) -> None:
        self.questions.pop(question_id, None)
        self._call(AnswerQuestion(id=question_id, allow=allow, lifetime=lifetime))

    def begin(self) -> None:
        self._call(SetTask(text="", extend=False))

    def extend(self, text: str) -> None:
        self._call(SetTask(text=text, extend=True))

    def doubt(self, text: str) -> None:
        self._call(DoubtLine(text=text))

    def entered(self) -> None:
        if not self._entered:
            self._entered = True
            self._call(EndStartUp())

    def pasted(self, text: str) -> None:
        """Waits a moment, since an agent looks for a pasted image as soon as its path arrives."""

        def tell() -> None:
            with suppress(Problem):
                self._mount.call(Pasted(text[:LONGEST_PASTE]))

        if "/" in text:
            (teller := threading.Thread(target=tell, daemon=True)).start()
            teller.join(PASTE_SECONDS)

    def prompt_done(self) -> None:
        self._call(PromptDone())

    def close(self) -> None:
        if self._sender.is_alive():
            self._calls.put(None)
            self._sender.join()
        self._watch.socket.close()

    def _call(self, call: Call[Any]) -> None:
        self._calls.put(call)
        if not self._sender.is_alive():
            self._sender.start()

    def _send(self) -> None:
        while call := self._calls.get():
            # The question was settled meanwhile, or the mount has ended. Neither grants anything.
            with suppress(Problem):
                self._mount.call(call)
