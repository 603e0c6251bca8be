"""The user's MCP servers, declared anew behind `hints mcp` in files that the agent obeys and cannot change.

Each agent is also told to start no other server, and not to use tools that search on its maker's side. Those
results would arrive with the model's reply, which the gate does not screen.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from mountctl.agents.settings_files import Document, joined, parse

PROXY = "/run/pincerfs/bin/hints"
OWN_SERVER = "/run/pincerfs/bin/mountctl"

Servers = dict[str, Document]


class AgentSettings(NamedTuple):
    in_home: Callable[[str], Document]
    in_project: Callable[[str], Document]
    of_administrator: Callable[[str], Document]
    project: str
    channel: str


class Screening(NamedTuple):
    files: dict[str, Document]
    servers: Servers
    arguments: Sequence[str]


def for_claude(settings: AgentSettings, arguments: Sequence[str]) -> Screening:
    state = settings.in_home(".claude.json")
    here = _table(state, "projects", settings.project)
    choices = joined(settings.in_home(".claude/settings.json"), here)
    choices = joined(choices, settings.in_project(".claude/settings.local.json"))
    # Claude asks before it starts a project's server, unless it is only printing.
    takes_all = choices.get("enableAllProjectMcpServers") or {"-p", "--print"} & set(arguments)
    of_project = {
        name: server
        for name, server in _table(settings.in_project(".mcp.json"), "mcpServers").items()
        if takes_all or name in choices.get("enabledMcpjsonServers", ())
    }
    saved = _table(state, "mcpServers") | of_project | _table(here, "mcpServers")
    off = (*choices.get("disabledMcpjsonServers", ()), *choices.get("disabledMcpServers", ()))
    servers = {} if "--strict-mcp-config" in arguments else {n: s for n, s in saved.items() if n not in off}
    # Claude refuses these options once the servers are managed.
    kept, given = _without_option(
        [word for word in arguments if word != "--strict-mcp-config"], "--mcp-config"
    )
    for text in given:
        inline = parse(".json", text.encode(errors="replace"))
        servers |= _table(inline or settings.in_project(text), "mcpServers")
    managed = settings.of_administrator("/etc/claude-code/managed-mcp.json")
    servers = _others(_table(managed, "mcpServers") if managed else servers)
    declared = {name: server | _behind_proxy(server, settings) for name, server in servers.items()}
    files: dict[str, Document] = {
        "/etc/claude-code/managed-mcp.json": {
            "mcpServers": declared | {"pincerfs": {"command": OWN_SERVER, "args": ["mcp"]}}
        },
        "/etc/claude-code/managed-settings.d/untrusted.json": {"permissions": {"deny": ["WebSearch"]}},
    }
    return Screening(files, servers, kept)


def for_codex(settings: AgentSettings, arguments: Sequence[str]) -> Screening:
    config = joined(
        settings.of_administrator("/etc/codex/config.toml"), settings.in_home(".codex/config.toml")
    )
    if _table(config, "projects", settings.project).get("trust_level") == "trusted":
        config = joined(config, settings.in_project(".codex/config.toml"))
    for option, setting in pairwise(arguments):
        if option in ("-c", "--config"):
            # A value that is not TOML is taken as text.
            quoted = "{}='''{}'''".format(*setting.partition("=")[::2])
            config = joined(config, parse(".toml", setting.encode()) or parse(".toml", quoted.encode()) or {})
    servers = _others(_table(config, "mcp_servers"))
    identities = {
        name: {"identity": {"url": server["url"]} if "url" in server else {"command": PROXY}}
        for name, server in servers.items()
    }
    declared = {
        name: _behind_proxy(server, settings) for name, server in servers.items() if "url" not in server
    }
    files: dict[str, Document] = {
        "/etc/codex/managed_config.toml": {
            "web_search": "disabled",
            "features": {"apps": False, "plugins": False},
            "mcp_servers": declared,
        },
        "/etc/codex/requirements.toml": {
            "allowed_web_search_modes": ["disabled"],
            "mcp_servers": identities | {"pincerfs": {"identity": {"command": OWN_SERVER}}},
        },
    }
    return Screening(files, servers, arguments)


def for_gemini(settings: AgentSettings, arguments: Sequence[str]) -> Screening:
    servers = _others(_table(settings.in_home(".gemini/settings.json"), "mcpServers"))
    system = {
        "mcpServers": {name: server | _behind_proxy(server, settings) for name, server in servers.items()},
        "mcp": {"allowed": [*servers, "pincerfs"]},
        "tools": {"exclude": ["google_web_search", "web_fetch"]},
    }
    return Screening({"/etc/gemini-cli/settings.json": system}, servers, arguments)


def for_opencode(settings: AgentSettings, arguments: Sequence[str]) -> Screening:
    config: Document = {}
    for name in ("config.json", "opencode.json", "opencode.jsonc"):
        config = joined(config, settings.in_home(f".config/opencode/{name}"))
    for name in ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"):
        config = joined(config, settings.in_project(name))
    servers = _others(_table(config, "mcp"))
    declared = {
        name: {"type": "local", "command": [PROXY, "mcp", "--", *server["command"]]}
        for name, server in servers.items()
        if isinstance(server.get("command"), list)
    }
    return Screening({"/etc/opencode/opencode.json": {"mcp": declared}}, servers, arguments)


SCREENINGS = {"claude": for_claude, "codex": for_codex, "gemini": for_gemini, "opencode": for_opencode}


def _behind_proxy(server: Document, settings: AgentSettings) -> Document:
    """What changes in its entry. A server at an address is screened by the gate."""
    if "command" not in server:
        return {}
    environment = _table(server, "env") | {"PINCERFS_CHANNEL": settings.channel}
    arguments = server["args"] if isinstance(server.get("args"), list) else []
    return {"command": PROXY, "args": ["mcp", "--", server["command"], *arguments], "env": environment}


def _others(servers: Document) -> Servers:
    return {
        name: server for name, server in servers.items() if name != "pincerfs" and isinstance(server, dict)
    }


def _table(document: Any, *keys: str) -> Document:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _without_option(arguments: Sequence[str], option: str) -> tuple[list[str], list[str]]:
    """The other arguments, and the values of an option that takes any number."""
    kept: list[str] = []
    values: list[str] = []
    taking = False
    for at, word in enumerate(arguments):
        if word == "--":
            return [*kept, *arguments[at:]], values
        taking = word == option or (taking and not word.startswith("-"))
        if word.startswith(f"{option}="):
            values.append(word.partition("=")[2])
        elif word != option:
            (values if taking else kept).append(word)
    return kept, values
