"""The agent's verbs for untrusted text. Nothing of `hints` is loaded until the first of them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import trio

from mountctl.server.served import ServedMount

if TYPE_CHECKING:
    from hints.verbs import HintVerbs

Message = dict[str, Any]


class HintChannel:
    def __init__(self, mount: ServedMount, real_path: Callable[[Message], str]) -> None:
        self._mount, self._real_path = mount, real_path
        self._verbs: HintVerbs | None = None
        self._keep: Callable[[bytes], str] | None = None

    def begin_prompt(self) -> None:
        if self._verbs:
            self._verbs.service.begin_prompt()

    def end_task(self) -> None:
        if self._verbs:
            self._verbs.helpers.stop()
            self._verbs = None

    async def ask(self, message: Message, pid: int) -> Message:
        from hints.processes.helpers import Helpers

        mount = self._mount
        if self._verbs is None:
            helpers = Helpers(mount.mount.workspace)
            helpers.start()
            from hints.verbs import HintVerbs

            self._verbs = HintVerbs(mount.gate, mount.twin, mount.store, mount.settings, helpers)

        from hints.opening import open_for_agent

        settle = partial(open_for_agent, mount.gate, pid)
        return await self._verbs.answer(message, lambda: self._real_path(message), settle)

    async def keep(self, message: Message, pid: int) -> str:
        """For the proxy in front of an MCP server, which cannot reach the store from its sandbox."""
        from hints.verbs import text_in
        from pincerfs.untrusted.packing import unpacked
        from pincerfs.untrusted.store import QuarantineStore

        keep = self._keep = self._keep or QuarantineStore(self._mount.mount.workspace).keep
        text = text_in(message, "text")
        return await trio.to_thread.run_sync(lambda: keep(unpacked(text)))
