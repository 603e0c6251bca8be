"""The user's git identity and habits, without any setting that could give out a credential."""

import os
from collections.abc import Callable

from pincerfs.host import programs
from pincerfs.sandbox.environment import holds_secret, matches

# Signing stays out too: its key is not in the sandbox, so every commit would fail.
CARRIED = """
    user.name user.email author.* committer.* init.defaultbranch core.autocrlf core.eol core.safecrlf
    core.quotepath core.whitespace core.abbrev core.excludesfile core.attributesfile alias.* branch.autosetup*
    color.* diff.algorithm diff.renames fetch.prune merge.conflictstyle merge.ff pull.* push.default
    push.autosetupremote push.followtags rebase.* rerere.* filter.lfs.* safe.directory url.*.insteadof
    url.*.pushinsteadof http.proxy http.sslcainfo http.sslcapath
""".split()  # noqa: SIM905
FILE_KEYS = ("core.excludesfile", "core.attributesfile", "http.sslcainfo")
READ_SECONDS = 5


def git_settings(start: str, is_gated: Callable[[str], bool]) -> list[tuple[str, str]]:
    """As they apply in `start`, so that a conditional include picks the right identity."""
    if not (git := programs.find("git")):
        return []
    command = [git, "config", "--list", "--show-scope", "--show-origin", "--null"]
    try:
        listing = programs.run(command, seconds=READ_SECONDS, cwd=start, check=True).stdout
    except programs.SubprocessError:
        # A repository's damaged config must not cost the user their name.
        return git_settings("/", is_gated) if start != "/" else []
    fields = os.fsdecode(listing).split("\0")
    settings = []
    for scope, origin, setting in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        key, has_value, value = setting.partition("\n")
        # Dotfiles may be the workspace, and an agent must not choose which file is brought in.
        if key in FILE_KEYS and is_gated(os.path.realpath(origin.removeprefix("file:"))):
            continue
        if scope in ("global", "command") and matches(key, CARRIED) and not holds_secret(setting):
            settings.append((key, value if has_value else "true"))
    return settings


def as_config(settings: list[tuple[str, str]]) -> bytes:
    lines = []
    for key, value in settings:
        header, _, name = key.rpartition(".")
        section, has_subsection, subsection = header.partition(".")
        header = f"{section} {_quoted(subsection)}" if has_subsection else section
        lines.append(f"[{header}]\n\t{name} = {_quoted(value)}\n")
    return os.fsencode("".join(lines))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
