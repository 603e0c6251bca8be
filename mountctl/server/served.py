"""As much of a `Mount` as its own parts may know."""

from typing import Protocol

from mountctl.client.connection import LiveMount
from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.questions import QuestionQueue
from pincerfs.config.settings import Settings
from pincerfs.fuse.filesystem import Filesystem
from pincerfs.gate.gate import Gate
from twin.store.connection import Store
from twin.twin import Twin


class ServedMount(Protocol):
    mount: LiveMount
    store: Store
    settings: Settings
    twin: Twin
    gate: Gate
    authorizer: Authorizer
    questions: QuestionQueue
    filesystem: Filesystem

    @property
    def start_folder(self) -> str | None: ...

    async def grants_changed(self) -> None: ...
    async def prompted(self, prompt: str) -> str: ...
    async def prompt_ended(self) -> None: ...
