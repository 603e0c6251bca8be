"""`run --untrusted`: every way in for text from outside is made to lead through a filter."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from mountctl.agents import settings_files
from mountctl.agents.home_sync import AgentHome
from mountctl.agents.profile import Profile
from mountctl.agents.settings_files import Document
from mountctl.client.locate import Target
from mountctl.untrusted.servers import SCREENINGS, AgentSettings, Servers
from pincerfs.channel import CHANNEL_NAME
from pincerfs.host import disk
from pincerfs.network.terms import NetworkTerms
from pincerfs.sandbox.agent import AgentSandbox
from pincerfs.untrusted.web import WebFilter
from twin.paths import within
from twin.votes.content.secrets.by_look import redact

SETTINGS_BYTES = 1 << 20


def screen(
    room: AgentSandbox,
    network: NetworkTerms | None,
    profile: Profile,
    home: AgentHome,
    arguments: Sequence[str],
    place: Target,
) -> Sequence[str]:
    """Gives the agent's arguments, less those that would bring in a server behind the proxy's back."""
    workspace, start = place.workspace, place.start

    def parsed(read: Callable[[str], bytes | None], name: str) -> Document:
        return settings_files.parse(name, read(name)) or {}

    def in_project(name: str) -> bytes | None:
        """What is copied from here passes no gate, so no link is followed and no secret is taken."""
        path = os.path.normpath(os.path.join(start, name))
        if not (within(path, workspace) or name in arguments):
            return None
        with suppress(OSError), disk.opened(path, disk.READING) as fd:
            text = os.read(fd, SETTINGS_BYTES).decode(errors="replace")
            if name in arguments or redact(text) == text:
                return text.encode()
            room.notes.append(f"the MCP servers in {name} were left out, since it seems to hold a secret")
        return None

    def of_administrator(path: str) -> bytes | None:
        return Path(path).read_bytes() if room.view.is_shown(path) and os.path.isfile(path) else None

    settings = AgentSettings(
        partial(parsed, home.home.read),
        partial(parsed, in_project),
        partial(parsed, of_administrator),
        start,
        f"{workspace}/{CHANNEL_NAME}",
    )
    hosts: list[str] = []
    # For every agent, since a shell may start any of them.
    for agent, screening in SCREENINGS.items():
        is_run = agent in profile.commands
        files, servers, kept = screening(settings, arguments if is_run else ())
        arguments = kept if is_run else arguments
        hosts += _hosts(servers)
        for path, new in files.items():
            present = settings_files.joined(settings.of_administrator(path), profile.wiring.get(path, {}))
            room.add_file(path, settings_files.render(path, settings_files.joined(present, new)))
    room.environment["ENABLE_CLAUDEAI_MCP_SERVERS"] = "false"
    if network:
        network.web_filter = partial(WebFilter, workspace, hosts)
    return arguments


def _hosts(servers: Servers) -> list[str]:
    hosts = []
    for server in servers.values():
        with suppress(ValueError):
            address = urlsplit(str(server.get("url") or server.get("httpUrl") or ""))
            name = "localhost" if address.hostname in ("127.0.0.1", "::1") else address.hostname
            hosts += [f"{name}:{address.port or (443 if address.scheme == 'https' else 80)}"] * bool(name)
    return hosts
