"""The user's git settings, without any that could give out a credential or that needs their desktop."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from mountctl.agents.references import References
from pincerfs.host import programs
from pincerfs.sandbox.environment import matches, without_login
from twin.votes.content.secrets.by_look import holds_secret

LEFT_OUT = """
    credential.* http*.extraheader http*.cookiefile http*.sslkey http*.sslcert sendemail.* imap.* *token
    *password *secret core.askpass core.sshcommand core.fsmonitor core.editor sequence.editor include.*
    includeif.* maintenance.repo scalar.* trace2.* gpg*.program gpg.ssh.defaultkeycommand
""".split()  # noqa: SIM905
FILES = """
    core.excludesfile core.attributesfile commit.template mailmap.file diff.orderfile http*.sslcainfo
    gpg.ssh.allowedsignersfile gpg.ssh.revocationfile
""".split()  # noqa: SIM905
# A filter that redacts passwords looks like one, and without it git would commit them.
KEPT_WHOLE = ("filter.*", "http.proxy", "user.signingkey")
FOLDERS = ("core.hookspath", "init.templatedir")
COMMANDS = ("filter.*", "diff.*", "merge.*.driver", "hook.*.command", "alias.*", "core.pager", "pager.*")
READ_SECONDS = 5


class Setting(NamedTuple):
    key: str
    value: str
    scope: str
    users_own: bool
    """No agent could have written its file. Dotfiles may be a workspace."""


def git_settings(start: str) -> list[Setting]:
    """As they apply in `start`, so that a conditional include picks the right identity."""
    command = ["git", "config", "--list", "--show-scope", "--show-origin", "--null"]
    try:
        listing = programs.run(command, seconds=READ_SECONDS, cwd=start, check=True).stdout
    except FileNotFoundError:
        return []
    except programs.SubprocessError:
        # A repository's damaged config must not cost the user their name.
        return git_settings("/") if start != "/" else []
    fields = os.fsdecode(listing).split("\0")
    trusted = {
        origin: not origin.startswith("file:") or programs.is_trusted(origin.removeprefix("file:"))
        for origin in set(fields[1::3])
    }
    settings = []
    for scope, origin, setting in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        key, has_value, value = setting.partition("\n")
        settings.append(Setting(key, value if has_value else "true", scope, trusted[origin]))
    return settings


def carried(settings: Iterable[Setting], references: References) -> list[tuple[str, str]]:
    """The global ones for the sandbox. The files and programs that they name are brought in."""
    kept = []
    for key, value, scope, users_own in settings:
        if not users_own and matches(key, ("filter.*", *FILES, *FOLDERS)):
            references.name_missing(value, "git's settings name")
        if scope not in ("global", "command") or matches(key, LEFT_OUT):
            continue
        key = without_login(key)
        if not matches(key, KEPT_WHOLE) and holds_secret(f"{key}\n{value}"):
            continue
        kept.append((key, value))
        if not users_own:
            continue
        if matches(key, FILES):
            references.file(value)
        elif matches(key, FOLDERS):
            references.scripts_folder(value)
        elif matches(key, COMMANDS):
            references.command(re.sub("^!", "", value), quiet=not key.startswith(("filter.", "hook.")))
    return kept


def as_config(settings: Iterable[tuple[str, str]]) -> bytes:
    lines = []
    for key, value in settings:
        header, _, name = key.rpartition(".")
        section, has_subsection, subsection = header.partition(".")
        header = f"{section} {_quoted(subsection)}" if has_subsection else section
        lines.append(f"[{header}]\n\t{name} = {_quoted(value)}\n")
    return os.fsencode("".join(lines))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
