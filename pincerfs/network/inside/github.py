"""Lending the user's GitHub login: `gh` and git get a stand-in, which the gate swaps after a question."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from pincerfs.host import programs
from pincerfs.network.inside.stand_in import stand_in_for
from pincerfs.network.standing.git_config import config_of, remotes_in
from pincerfs.network.terms import LentSecret
from pincerfs.sandbox.user import in_real_home
from twin.hosts.destination import Destination

GITHUB = "github.com"
_TOKEN_SECONDS = 30


def lend_logins(
    work_tree: str, host: Mapping[str, str], inside: dict[str, str], ssh_agent: bool
) -> Iterator[LentSecret]:
    """For the repository's remotes at which the user is logged in. Sets the variables `inside`."""
    config = config_of(work_tree)
    for name, port in dict.fromkeys(
        (remote.host, remote.port if scheme == "https" else 443)
        for scheme, remote in (remotes_in(config) if config else ())
    ):
        variables = (
            ("GH_TOKEN", "GITHUB_TOKEN")
            if name == GITHUB
            else ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
        )
        given = [host[each] for each in variables if host.get(each) and name in (GITHUB, host.get("GH_HOST"))]
        if not inside.keys().isdisjoint(variables) or not (given or _saved_login(name, host)):
            continue
        places = [Destination(f"{part}{name}", port) for part in ("", "api.", "uploads.")]
        inside[variables[0]] = stand_in = stand_in_for(f"gho_{name:x<36.36}".replace(".", "x"))
        if name != GITHUB:
            inside.setdefault("GH_HOST", name)
        site = f"https://{name if port == 443 else places[0]}"
        _configure_git(
            inside,
            f"credential.{site}.helper",
            f"!f() {{ echo username=x-access-token; echo password={stand_in}; }}; f",
        )
        for over_ssh in () if ssh_agent else (f"git@{name}:", f"ssh://git@{name}/"):
            _configure_git(inside, f"url.{site}/.insteadOf", over_ssh)
        yield LentSecret("the GitHub login", stand_in, places, fetch=partial(_token, name, host, given))


def _configure_git(inside: dict[str, str], key: str, value: str) -> None:
    count = int(inside.get("GIT_CONFIG_COUNT", 0))
    inside |= {
        f"GIT_CONFIG_KEY_{count}": key,
        f"GIT_CONFIG_VALUE_{count}": value,
        "GIT_CONFIG_COUNT": str(count + 1),
    }


def _saved_login(name: str, host: Mapping[str, str]) -> str:
    """The host's part of gh's own file. The token itself is usually in the keyring."""
    with suppress(OSError):
        text = Path(host.get("GH_CONFIG_DIR") or in_real_home(".config/gh"), "hosts.yml").read_text(
            errors="replace"
        )
        if found := re.search(rf"(?m)^{re.escape(name)}:.*\n(?:[ \t].*\n?)*", text):
            return found[0]
    return ""


def _token(name: str, host: Mapping[str, str], given: list[str]) -> str:
    if given:
        return given[0].strip()
    with suppress(OSError, programs.SubprocessError):
        asked = programs.run(
            ["gh", "auth", "token", "--hostname", name], seconds=_TOKEN_SECONDS, env=host, text=True
        )
        if not asked.returncode:
            return str(asked.stdout).strip()
    # Each account has a token, and the one in use comes again at the top level, least indented.
    tokens = re.findall(r"(?m)^(\s+)oauth_token:\s*(\w+)", _saved_login(name, host))
    return str(min(tokens)[1]) if tokens else ""
