"""An agent's own hosts: its model's service with the keys for it, its MCP servers and its telemetry."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from mountctl.agents import settings_files
from mountctl.agents.profile import Profile
from pincerfs.sandbox.environment import matches
from twin.errors import Problem
from twin.hosts.destination import Destination, of_url, parse
from twin.hosts.standing import HostRole

_is_model_address = re.compile(r"(?i)(\w+_)?base_?url|\w+_ENDPOINT").fullmatch
_MCP_TABLES, _MCP_ADDRESSES = {"mcpServers", "mcp_servers", "mcp"}, ("url", "httpUrl", "serverUrl")
_may_matter = re.compile(rb"://|_KEY|_TOKEN").search


class AgentHosts:
    def __init__(
        self,
        profile: Profile,
        variables: Mapping[str, str],
        settings: Mapping[str, bytes] = {},
        logins: str = "",
        arguments: Sequence[str] = (),
        area: str = "",
    ) -> None:
        """`settings` and `logins` are the user's own files, never the copies that the agent can write."""
        self.roles: dict[Destination, HostRole] = {}
        self.keys: dict[str, list[Destination]] = defaultdict(list)
        """The variable of each API key, and the hosts that it is for."""
        self.in_clear: set[Destination] = set()
        """Those that the user gave as http://."""
        documents = [
            settings_files.parse(name, text) or {} for name, text in settings.items() if _may_matter(text)
        ]
        self.variables = dict(variables)
        for document in documents:
            if isinstance(document.get("env"), dict):
                self.variables |= {
                    name: value for name, value in document["env"].items() if isinstance(value, str)
                }
        try:
            self._read_profile(profile, logins)
        except (TypeError, AttributeError, ValueError, Problem) as error:
            raise Problem(
                f"[network] in the agent profile {profile.name} is wrong ({error}); correct it"
            ) from None
        for document in documents:
            for path, table in _tables(document, (), area):
                self._read_table(path, table)
        for url in re.findall(r"""(?i)base_?url\W+(https?://[^\s"',}]+)""", " ".join(arguments)):
            self._serve(url, [*self.keys])

    def _read_profile(self, profile: Profile, logins: str) -> None:
        network = profile.network
        self.at_start = [parse(each).host for each in network.get("at_start", ())]
        self.roles |= dict.fromkeys(map(parse, network.get("telemetry", ())), HostRole.TELEMETRY)
        for host in network.get("service", ()):
            self._serve(host)
        for word, hosts in network.get("logins", {}).items():
            for host in hosts if f'"{word}"' in logins else ():
                self._serve(host)
        for key, hosts in network.get("keys", {}).items():
            for host in hosts if self.variables.get(key) else ():
                self._serve(host, [key])
        for name, value in self.variables.items():
            if _is_model_address(name) and matches(name, profile.environment) and of_url(value):
                self._serve(value)

    def _read_table(self, path: tuple[str, ...], table: Mapping[str, Any]) -> None:
        texts = {key: value for key, value in table.items() if isinstance(value, str)}
        if _MCP_TABLES.intersection(path):
            for key in _MCP_ADDRESSES if path[-2:-1] and path[-2] in _MCP_TABLES else ():
                if destination := of_url(texts.get(key, "")):
                    self.roles.setdefault(destination, HostRole.MCP)
            return
        for key, url in texts.items():
            if _is_model_address(key) and path[-1:] != ("env",) and of_url(url):
                # The table names its key, or is itself named after the key's provider.
                named = [value.removeprefix("{env:").removesuffix("}") for value in texts.values()]
                providers = [f"{word.upper()}_API_KEY" for word in (*path, key.partition("_")[0])]
                own = [name for name in named if self.variables.get(name)]
                self._serve(url, own or [name for name in providers if name in self.keys])

    def _serve(self, address: str, keys: Sequence[str] = ()) -> None:
        """An address may name a variable, as in `{ANTHROPIC_BASE_URL}`. Without that it is left out."""
        if "{" in address:
            with suppress(KeyError, Problem):
                self._serve(str(address.format_map(self.variables)).replace("{", ""), keys)
            return
        destination = parse(address)
        self.roles[destination] = HostRole.SERVICE
        if address.lower().startswith("http://"):
            self.in_clear.add(destination)
        for key in keys:
            self.keys[key].append(destination)


def _tables(
    table: Mapping[str, Any], path: tuple[str, ...], area: str
) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]:
    """Less those about other projects."""
    yield path, table
    for key, value in table.items():
        if isinstance(value, dict) and (key == area or not os.path.isabs(key)):
            yield from _tables(value, (*path, key), area)


def service_hosts(profile: Profile, variables: Mapping[str, str]) -> list[str]:
    return [
        str(host) for host, role in AgentHosts(profile, variables).roles.items() if role is HostRole.SERVICE
    ]
