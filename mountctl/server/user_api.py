"""The user's verbs. The socket lies in a private folder that no sandbox can see."""

import logging
import math
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import trio

from mountctl.client.connection import CONTROL_SOCKET, announce_change
from mountctl.client.protocol import (
    AddRule,
    AnswerQuestion,
    Attach,
    DoubtLine,
    EndStartUp,
    ExplainPaths,
    GetStatus,
    GetSummary,
    ListGrants,
    ListPending,
    Pasted,
    PromptDone,
    Refresh,
    RevokeGrant,
    Row,
    SandboxStarted,
    SetTask,
    ShowPath,
    Stop,
    Watch,
    decode,
    line_of,
)
from mountctl.server.explain import explanation, host_explanations
from mountctl.server.mount import Attachment, Mount
from pincerfs.approval.questions import Question
from pincerfs.console.errors import cause_of
from pincerfs.host.sockets import socket_address
from pincerfs.outside.binder import SandboxLayout
from twin.errors import Problem
from twin.modes import Mode
from twin.request import Lifetime
from twin.rules.rules import Effect, Rule
from twin.store.writer import writable

log = logging.getLogger("pincerfs")

FLUSH_PATIENCE_SECONDS = 2


class ControlSocket:
    def __init__(self, folder: Path, session: Mount) -> None:
        self._session = session
        self._socket = socket.socket(socket.AF_UNIX)
        with socket_address(folder, CONTROL_SOCKET) as address:
            self._socket.bind(address)
        self._socket.listen(128)

    async def serve(self) -> None:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(self._socket))
        await trio.serve_listeners(self._converse, [listener])

    def close(self) -> None:
        self._socket.close()

    async def _converse(self, stream: trio.SocketStream) -> None:
        sender, outgoing = trio.open_memory_channel[Row](math.inf)
        # Whoever asks us to stop waits for the end of their connection. A copy keeps it until we have exited.
        client = UserConnection(self._session, sender.send_nowait, lambda: os.dup(stream.socket.fileno()))

        async def deliver() -> None:
            async for message in outgoing:
                with suppress(trio.BrokenResourceError):
                    await stream.send_all(line_of(message))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(deliver)
            with sender:
                try:
                    async for line in _lines(stream):
                        sender.send_nowait(await client.reply_to(line))
                        client.after_reply()
                finally:
                    client.stop_watching()
            await client.detach()


async def _lines(stream: trio.SocketStream) -> AsyncIterator[bytes]:
    unread = b""
    with suppress(trio.BrokenResourceError):
        async for received in stream:
            *lines, unread = (unread + received).split(b"\n")
            for line in lines:
                yield line


def _described(question: Question) -> Row:
    request = question.request
    return {
        "id": question.id,
        "mode": request.mode,
        "path": request.path,
        "scope": question.scope,
        "reason": question.reason,
        "program": request.program,
        "agent_reason": request.reason,
        "waiting": len(question.waiters),
        "deadline": question.deadline,
        "patch": question.patch,
        "also": [each.path for each in question.also],
    }


def _grant(grant: Rule) -> Row:
    return {key: getattr(grant, key) for key in ("id", "effect", "path", "source", "lifetime")} | {
        "modes": [mode for mode in Mode if mode in grant.modes]
    }


class UserConnection:
    """One connection. Each `do_` method is a verb."""

    def __init__(self, session: Mount, send: Callable[[Row], None], on_stop: Callable[[], object]) -> None:
        self._session = session
        self._questions = session.questions
        self._send = send
        self._on_stop = on_stop
        self._attached = False
        self._watch: Watch | None = None
        self._listening = False

    async def reply_to(self, line: bytes) -> Row:
        try:
            call = decode(line)
            if isinstance(call, GetStatus):
                # `log` asks this first, to see the latest decisions. A locked store must not hold it up.
                with trio.move_on_after(FLUSH_PATIENCE_SECONDS):
                    await self._session.flush()
            elif not isinstance(call, Watch | ListPending | ListGrants):
                await self._session.flush()
                await writable(self._session.store)
            return {"result": await getattr(self, f"do_{call.verb}")(call)}
        except Exception as error:
            if not isinstance(error, Problem):
                log.exception("a control message failed")
            return {"error": cause_of(error)}

    def after_reply(self) -> None:
        """Events follow the reply to `watch`."""
        if self._watch is not None and not self._listening:
            self._listening = True
            self._questions.listeners.append(self._tell)
            self._questions.watchers += not self._watch.passive
            if self._watch.prompts:
                self._session.prompt_listeners.append(self._send)
            for question in self._questions.pending.values():
                self._tell("asked", question)

    def stop_watching(self) -> None:
        if self._watch is not None and self._listening:
            self._questions.listeners.remove(self._tell)
            self._questions.watchers -= not self._watch.passive
            if self._watch.prompts:
                self._session.prompt_listeners.remove(self._send)
                self._session.prompt_done()
            if self._questions.mode == "auto" and not self._questions.watchers:
                self._questions.refuse_all("there was nobody left to ask")

    async def detach(self) -> None:
        if self._attached:
            await self._session.detach()

    def _tell(self, event: str, question: Question) -> None:
        self._send({"event": event, **_described(question)})

    async def do_watch(self, call: Watch) -> None:
        self._watch = self._watch or call

    async def do_status(self, call: GetStatus) -> Row:
        session, task = self._session, self._session.twin.task
        return {
            **session.mount._asdict(),
            "task": task.text,
            "task_id": task.id,
            "understood": session.twin.understood(),
            "ask": self._questions.mode,
            "attached": session.attachment is not None,
            "pending": len(self._questions.pending),
            "questions": self._questions.asked,
            "refusals": len(session.authorizer.refusals),
        }

    async def do_task(self, call: SetTask) -> str:
        await (self._session.extend(call.text) if call.extend else self._session.begin(call.text))
        if self._session.attachment is None:
            await self._session.prompt_ended()  # On a bare mount, only the next prompt tells of that.
        return self._session.twin.understood()

    async def do_doubt(self, call: DoubtLine) -> None:
        await self._session.doubt(call.text)

    async def do_prompt_done(self, call: PromptDone) -> None:
        self._session.prompt_done()

    async def do_pending(self, call: ListPending) -> list[Row]:
        return [_described(question) for question in self._questions.pending.values()]

    async def do_answer(self, call: AnswerQuestion) -> None:
        question = self._questions.pending.get(call.id)
        if question is None:
            raise Problem(
                f"no question {call.id} is waiting: it was answered, or it expired; see `mountctl pending`"
            )
        self._session.authorizer.answer(question, call.allow, cast(Lifetime, call.lifetime))
        if call.allow and call.lifetime == "always":
            self._session.outside.keep(question.scope)
        if call.lifetime != "once":
            await self._rules_changed(everywhere=call.lifetime == "always")

    async def do_rule(self, call: AddRule) -> Row:
        rule = self._session.twin.teaching.add_rule(
            call.path, cast(Effect, call.effect), map(Mode, call.modes), cast(Any, call.lifetime)
        )
        await self._rules_changed(everywhere=call.lifetime == "always")
        return _grant(rule)

    async def do_grants(self, call: ListGrants) -> list[Row]:
        twin = self._session.twin
        return [_grant(grant) for grant in (*twin.grants(), *twin.hosts.grants())]

    async def do_revoke(self, call: RevokeGrant) -> bool:
        found = self._session.twin.revoke(call.id)
        if found:
            await self._rules_changed(everywhere=True)
        return found

    async def _rules_changed(self, everywhere: bool) -> None:
        await self._session.grants_changed()
        if everywhere:
            await trio.to_thread.run_sync(announce_change, self._session.mount.id, abandon_on_cancel=True)

    async def do_refresh(self, call: Refresh) -> None:
        await self._session.refresh()

    async def do_why(self, call: ExplainPaths) -> list[Row]:
        if call.mode == Mode.CONNECT:
            return await host_explanations(self._session.network, self._session.twin.home, call.paths)
        return [await explanation(self._session.gate, path, Mode(call.mode)) for path in call.paths]

    async def do_attach(self, call: Attach) -> Row:
        session = self._session
        if session.attachment is not None:
            raise Problem(f"an agent is attached to mount {session.mount.id} already; run without --attach")
        self._attached = True
        await session.attach(Attachment(call))
        self._questions.starting = session.authorizer.reopens = call.starting
        return {
            "mountpoint": session.mount.mountpoint,
            "home": session.twin.home,
            "binds": session.binds(),
            "understood": session.twin.understood(),
        }

    async def do_sandbox_started(self, call: SandboxStarted) -> list[str]:
        return await self._session.outside.sandbox_started(SandboxLayout(**call.layout), call.allowed)

    async def do_show(self, call: ShowPath) -> str:
        return await self._session.outside.show_allowed(call.path)

    async def do_end_start_up(self, call: EndStartUp) -> None:
        self._session.end_start_up(call.seconds)

    async def do_pasted(self, call: Pasted) -> None:
        await self._session.outside.pasted(call.text)

    async def do_summary(self, call: GetSummary) -> Row:
        await self._session.filesystem.direct.catch_up()
        return await self._session.summary()

    async def do_stop(self, call: Stop) -> None:
        self._on_stop()
        self._session.stopping.set()
