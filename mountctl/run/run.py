"""One run, in order. Everything that needs no mount is done first, while the mount is still starting."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from mountctl.agents import setup
from mountctl.agents.home_sync import AgentHome
from mountctl.agents.profile import choose
from mountctl.agents.prompt_argument import prompt_in
from mountctl.client.connection import Connection, LiveMount, MountGone
from mountctl.client.locate import Target
from mountctl.client.protocol import Attach, EndStartUp, GetSummary, SandboxStarted
from mountctl.output.text import note
from mountctl.run.attach import AttachOptions
from mountctl.run.left_out import LeftOut
from mountctl.run.network import NetworkOptions, RunNetwork
from mountctl.run.summary import closing_lines, review_at_the_end
from mountctl.terminal import Stdio, attend, has_terminal
from pincerfs.config.settings import load_settings
from pincerfs.git.workspace import home_area
from pincerfs.host import programs
from pincerfs.sandbox.agent import AgentSandbox
from pincerfs.sandbox.environment import matches
from twin.errors import Problem

START_UP_SECONDS = 20


class SandboxOptions(NamedTuple):
    """What the user lets the sandbox reach, besides the workspace."""

    network: NetworkOptions
    ssh_agent: bool
    variables: Sequence[str]
    readable: Sequence[str]
    allowed: Sequence[str] = ()
    untrusted: bool = False


class Run:
    def __init__(
        self,
        place: Target,
        command: Sequence[str],
        agent: str | None,
        reach: SandboxOptions,
        host: Mapping[str, str],
    ) -> None:
        self._place, self._command = place, command
        self._profile, program = choose(command, agent)
        self._arguments = command[program + 1 :]
        self._is_the_agent = agent is None
        self._network = RunNetwork(reach.network, host)
        room = self._room = AgentSandbox(place.workspace, network=self._network.terms)
        room.check()
        self._agent_home = AgentHome(self._profile, home_area(place.start, place.workspace), room)
        own = setup.own_variables(self._profile, self._agent_home, command)
        room.prepare(self._agent_home.home, _without_twins_key(host, own), own)
        for word in {command[0], command[program]}:
            room.show_command(word, place.start)
        setup.set_up_agent(room, self._profile, self._agent_home, place.start)
        self._lend(reach, host)
        self._network.fit_out(room, self._profile, self._agent_home, command, place, reach.variables)
        if reach.untrusted:
            from mountctl.untrusted.screen import screen

            kept = screen(room, self._network.terms, self._profile, self._agent_home, self._arguments, place)
            self._command = [*command[: program + 1], *kept]
        self._host = host
        self._added = setup.follow_arguments(
            room, self._profile, self._agent_home, self._arguments, place.start
        )
        self._allowed = [os.path.normpath(os.path.join(place.start, path)) for path in reach.allowed]

    def run(self, mount: LiveMount, terms: AttachOptions) -> int:
        profile, place, room = self._profile, self._place, self._room
        # Without a terminal the arguments may come from a script that quotes an issue or an email.
        given = prompt_in(self._arguments, profile.arguments)
        prompt = given if has_terminal() else ""
        left_out = LeftOut(room, self._host, self._agent_home.home)
        terms = terms._replace(task="\n".join(dict.fromkeys(filter(None, (terms.task, prompt)))))
        terms = terms._replace(allow=[*terms.allow, *map(place.path, self._added)])
        with mount.connect() as connection:
            attached = connection.call(
                Attach(
                    start=place.start,
                    starting=profile.prompt_hook,
                    guarded=[*profile.runs],
                    **terms._asdict(),
                    **self._network.for_mount(mount.id),
                )
            )
            self._limit_start_up(connection, bool(given))
            for source, destination in ((attached["mountpoint"], place.workspace), *attached["binds"]):
                room.bind(source, destination, writable=True)
            if attached["understood"] and has_terminal():
                note(f"mountctl: {attached['understood']}")
            room.before_command = lambda: self._bring_in(connection)
            with room:
                status = attend(
                    self._spawn,
                    mount,
                    prompts=profile.prompt_hook,
                    ask=terms.ask == "auto",
                    new_task_commands=profile.new_task,
                )
            if room.gate and room.gate.failed:
                room.notes.append(
                    "the network gate ended during the run, so there was no network from then on"
                )
            try:
                summary = connection.call(GetSummary())
            except MountGone:
                raise Problem(
                    "the mount ended during the run, so the workspace was out of reach from then on; "
                    "`mountctl diff` shows what had changed"
                ) from None
        # The terminal may be gone by now, which is no failure of the run.
        with suppress(OSError):
            if summary["unreviewed"] and terms.ask == "auto" and has_terminal():
                review_at_the_end(summary, place, terms.ask_timeout or load_settings().ask_timeout)
            for line in (
                *left_out.lines(failed=status > 0),
                *room.notes,
                *summary["not_shown"],
                *closing_lines(summary, place),
            ):
                note(f"mountctl: {line}")
        return status

    def _limit_start_up(self, connection: Connection, has_prompt: bool) -> None:
        """The first prompt hook or Enter ends it. Settings that we cannot see may have silenced the hook."""
        profile = self._profile
        at_work = has_prompt and self._is_the_agent and not profile.reads_at_start
        if profile.prompt_hook and (at_work or setup.hook_is_off(profile, self._agent_home, self._arguments)):
            connection.call(EndStartUp())
        elif profile.prompt_hook and (has_prompt or not has_terminal()):
            connection.call(EndStartUp(START_UP_SECONDS))

    def _bring_in(self, connection: Connection) -> None:
        self._room.start_companions()
        self._room.notes += connection.call(SandboxStarted(self._room.layout(), self._allowed + self._added))

    def _spawn(self, stdio: Stdio) -> programs.Process:
        return self._room.start(
            [*stdio.leader, *self._command],
            self._room.environment,
            self._place.start,
            stdio.pass_fds,
            stdin=stdio.stdin,
            stdout=stdio.stdout,
            stderr=stdio.stderr,
        )

    def _lend(self, reach: SandboxOptions, host: Mapping[str, str]) -> None:
        for variable in reach.variables:
            name, assigned, value = variable.partition("=")
            if not name or not (assigned or name in host):
                raise Problem(f"--env {name}: no such variable is set; export it, or give NAME=VALUE")
            self._room.environment[name] = value if assigned else host[name]
        for path in reach.readable:
            self._room.lend(os.path.abspath(path))
        if reach.ssh_agent:
            self._room.lend_ssh_agent(host.get("SSH_AUTH_SOCK", ""))


def _without_twins_key(host: Mapping[str, str], own: Sequence[str]) -> dict[str, str]:
    """Its variable may have any name, and the key any look."""
    source = load_settings().claude_key_source
    return {name: value for name, value in host.items() if f"env:{name}" != source or matches(name, own)}
