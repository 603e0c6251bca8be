"""The user's own agent as the reader: with their login, no tools, and a network open only to its model.

It is given the login's access token and never its refresh token. That one works only once, so a reader that
used it in its throwaway home would log the user out.
"""

import json
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pincerfs.host import programs
from twin.errors import Problem

_CLAUDE_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_TOKEN")
_CODEX_MODEL_KEYS = ("model", "model_provider", "model_providers", "openai_base_url")
# Its home is in memory and starts empty. Variables, unlike arguments, do not show in the process list.
_START_CODEX = """
mkdir ~/.codex && printf %s "$READER_CONFIG" > ~/.codex/config.toml || exit
[ -z "$READER_LOGIN" ] || printf %s "$READER_LOGIN" > ~/.codex/auth.json
exec "$0" exec --skip-git-repo-check --ephemeral --sandbox read-only -
"""


class AgentReader(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    hosts: list[str]
    programs: Sequence[str] = ()
    """Those that the command goes on to start."""


def agent_reader(choice: str) -> AgentReader:
    """`agent` means whichever is installed."""
    wanted = {name: entry for name, entry in AGENTS.items() if choice in (name, "agent")}
    for command, prepare in wanted.values():
        if program := programs.find(command):
            return prepare(program)._replace(programs=[*filter(None, (program, programs.find("node")))])
    names = " or ".join(command for command, _ in wanted.values())
    raise Problem(f"hints_reader is {choice}, but {names} is not installed outside the workspace")


def _claude_code(program: str) -> AgentReader:
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    given = {**os.environ, **_table(_document(folder / "settings.json"), "env")}
    variables = {name: str(value) for name, value in given.items() if name.startswith(_CLAUDE_VARIABLES)}
    if token := _table(_document(folder / ".credentials.json"), "claudeAiOauth").get("accessToken"):
        variables.setdefault("CLAUDE_CODE_OAUTH_TOKEN", str(token))
    variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    command = [program, "-p", "--no-session-persistence", "--strict-mcp-config", "--tools", ""]
    address = variables.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
    return AgentReader(command, variables, [_host(address)])


def _codex(program: str) -> AgentReader:
    import tomlkit

    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    users, login = _document(folder / "config.toml"), _document(folder / "auth.json")
    provider = _table(_table(users, "model_providers"), str(users.get("model_provider")))
    names = (str(provider.get("env_key")), "OPENAI_API_KEY", "CODEX_API_KEY", "OPENAI_BASE_URL")
    variables = {name: os.environ[name] for name in names if name in os.environ}
    if tokens := _table(login, "tokens"):
        tokens["refresh_token"] = ""
    config = {key: users[key] for key in _CODEX_MODEL_KEYS if key in users} | {
        "web_search": "disabled",
        "check_for_update_on_startup": False,
        "features": dict.fromkeys(("shell_tool", "apps", "plugins"), False),
    }
    variables |= {"READER_CONFIG": tomlkit.dumps(config), "READER_LOGIN": json.dumps(login) if login else ""}
    own = provider.get("base_url") or users.get("openai_base_url") or variables.get("OPENAI_BASE_URL")
    address = own or ("https://chatgpt.com" if tokens else "https://api.openai.com")
    return AgentReader(["/bin/sh", "-c", _START_CODEX, program], variables, [_host(str(address))])


AGENTS: Mapping[str, tuple[str, Callable[[str], AgentReader]]] = {
    "claude-code": ("claude", _claude_code),
    "codex": ("codex", _codex),
}


def _host(address: str) -> str:
    parts = urlsplit(address)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    return f"{host}:{parts.port or (80 if parts.scheme == 'http' else 443)}"


def _document(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        text = file.read_text(encoding="utf-8-sig")
        return _table({"": (tomllib.loads if file.suffix == ".toml" else json.loads)(text)}, "")
    return {}


def _table(document: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = document.get(key)
    return value if isinstance(value, dict) else {}
