"""A run's network: what the gate and the mount are told, and what the sandbox gets in place of secrets."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from mountctl.agents.home_sync import AgentHome
from mountctl.agents.hosts import AgentHosts
from mountctl.agents.profile import Profile
from mountctl.client.locate import Target
from pincerfs.config.settings import load_settings
from pincerfs.git.workspace import home_area
from pincerfs.host.xdg import runtime_folder
from pincerfs.network.inside.files import proxies_in
from pincerfs.network.inside.github import lend_logins
from pincerfs.network.inside.stand_in import stand_in_for
from pincerfs.network.inside.trust import trust_gate
from pincerfs.network.terms import LentSecret, NetworkTerms
from pincerfs.sandbox.agent import AgentSandbox
from twin.errors import Problem
from twin.hosts.destination import EVERY_HOST, LOCALHOST, Destination, parse
from twin.hosts.standing import HostRole

# Claude Code remembers a key that the user approved by this many of its last letters.
_KEY_TAIL = 20
# A shorter one is a word that a local model wants, such as "ollama". It must not be struck from replies.
_SHORTEST_KEY = 16
_may_hold_login = re.compile(r"(?i)\w*(auth|token|key|secret|pass|header)|.*://\S*@").match


class NetworkOptions(NamedTuple):
    mode: str = "gated"
    hosts: Sequence[str] = ()
    secrets: Sequence[str] = ()


class RunNetwork:
    def __init__(self, options: NetworkOptions, host: Mapping[str, str]) -> None:
        self._host = host
        self._allowed = [*map(parse, options.hosts), *[Destination(EVERY_HOST)] * (options.mode == "open")]
        self._named = [_named_secret(each, host) for each in options.secrets]
        if options.mode == "off" and (options.hosts or options.secrets):
            raise Problem("--allow-host and --secret need a network; drop them, or drop --network off")
        self.terms = (
            None if options.mode == "off" else NetworkTerms(address_block=load_settings().network_addresses)
        )
        self._roles: dict[Destination, HostRole] = {}
        self._ssh_agent = False
        self._at_start: Sequence[str] = ()

    def fit_out(
        self,
        room: AgentSandbox,
        profile: Profile,
        agent_home: AgentHome,
        command: Sequence[str],
        where: Target,
        passed: Sequence[str],
    ) -> None:
        """Last of all, when the sandbox has its variables. `passed` are those given with --env."""
        if not (terms := self.terms):
            return
        area = home_area(where.start, where.workspace)
        inside, self._ssh_agent = room.environment, "SSH_AUTH_SOCK" in room.environment
        settings = _users_settings(profile, agent_home, self._host)
        logins = "".join(_texts(agent_home, profile.login))
        hosts = AgentHosts(profile, inside, settings, logins, command, area)
        self._roles = {place: HostRole.LENT for _, place, _ in self._named} | hosts.roles
        self._at_start = hosts.at_start
        terms.ports = {each.port for each in (*self._allowed, *self._roles) if each.host != LOCALHOST} - {0}

        terms.secrets = list(self._secrets(hosts, passed))
        inside |= {secret.name: secret.stand_in for secret in terms.secrets}
        _replace_in_copies(terms.secrets, inside, agent_home, [*filterfalse(os.path.isabs, settings)])
        terms.secrets += lend_logins(area, self._host, inside, self._ssh_agent)
        variables = {**self._host, **hosts.variables}
        given = [value for name, value in variables.items() if _may_hold_login(f"{name}={value}")]
        files = (*profile.login, *profile.settings, *profile.scrubbed)
        terms.users_texts, terms.has_login = lambda: [*given, *_texts(agent_home, files)], bool(logins)

        terms.roots = trust_gate(room)
        terms.proxies = proxies_in({**self._host, **inside})
        for name in [name for name in inside if name.lower() in terms.proxies]:
            del inside[name]

    def _secrets(self, hosts: AgentHosts, passed: Sequence[str]) -> Iterator[LentSecret]:
        """Those given with --secret, and the agent's own keys."""
        left_real = {each.partition("=")[0] for each in passed}
        own = [
            (name, place, place in hosts.in_clear)
            for name, places in hosts.keys.items()
            if name not in left_real and len(hosts.variables[name]) >= _SHORTEST_KEY
            for place in places
        ]
        for name, place, in_clear in (*self._named, *own):
            real = (hosts.variables.get(name) or self._host[name]).strip()
            yield LentSecret(name, stand_in_for(real), [place], real, in_clear)

    def for_mount(self, mount_id: str) -> dict[str, Any]:
        """The arguments of `Attach` that concern the network."""
        if not self.terms:
            return {}
        self.terms.mount = runtime_folder() / mount_id
        standing = {
            "variables": dict(self._host),
            "roles": {str(place): role for place, role in self._roles.items()},
            "at_start": self._at_start,
            "ssh_agent": self._ssh_agent,
            "screened": self.terms.web_filter is not None,
        }
        return {"allow_hosts": [*map(str, self._allowed)], "network": standing}


def _named_secret(typed: str, host: Mapping[str, str]) -> tuple[str, Destination, bool]:
    name, _, address = typed.partition("@")
    if not name or not address or "=" in name:
        raise Problem("--secret takes NAME@HOST, where NAME is a variable that you have exported")
    if not host.get(name, "").strip():
        raise Problem(f"--secret {name}: no such variable is set; export it first")
    if not host[name].strip().isprintable():
        raise Problem(f"--secret {name}: its value has several lines, so it cannot go in a header; use --env")
    place = parse(address)
    if place.host == EVERY_HOST or place.act:
        raise Problem(f"--secret {name}: name the host that it is for, such as {name}@api.example.org")
    # With a port of its own, and no scheme, it is most likely a test server.
    return (
        name,
        place,
        address.lower().startswith("http://") or ("://" not in address and place.port not in (0, 443)),
    )


def _users_settings(profile: Profile, agent_home: AgentHome, host: Mapping[str, str]) -> dict[str, bytes]:
    """By their names in the home, or else by their whole paths."""
    sources = dict(agent_home.found(profile.settings))
    named = filter(None, (agent_home.source(host.get(name, "/")) for name in profile.file_variables))
    sources |= {path: path for path in named}
    return {name: Path(path).read_bytes() for name, path in sources.items() if os.path.isfile(path)}


def _replace_in_copies(
    secrets: Sequence[LentSecret], inside: dict[str, str], agent_home: AgentHome, settings: Sequence[str]
) -> None:
    """A key may also stand in another variable, or in the agent's settings."""
    swaps = {each.real: each.stand_in for each in secrets if len(each.real) > _KEY_TAIL // 2}
    for real, stand_in in swaps.items():
        inside |= {name: value.replace(real, stand_in) for name, value in inside.items() if real in value}
    swaps |= {real[-_KEY_TAIL:]: stand_in[-_KEY_TAIL:] for real, stand_in in swaps.items()}
    for name in settings if swaps else ():
        before = after = agent_home.home.read(name) or b""
        for real, stand_in in swaps.items():
            after = after.replace(os.fsencode(real), stand_in.encode())
        if after != before:
            agent_home.home.write(name, after)


def _texts(agent_home: AgentHome, patterns: tuple[str, ...]) -> Iterator[str]:
    for _, source in agent_home.found(patterns):
        with suppress(OSError):
            yield Path(source).read_text(errors="replace")
