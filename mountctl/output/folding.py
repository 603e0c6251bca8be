"""Which changes share one line, and which of those a reviewer must still be told about."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from pincerfs.journal.git.kinds import git_dir_of
from pincerfs.journal.undo.changes import Change
from twin.paths import relative, within

MOST_LISTED_IN_A_FOLDER = 200
_INSTALLED = re.compile(r"(?:[^/]*/)*?(?:node_modules|site-packages)(?=/|\Z)")
_SYSTEM_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")
_PROGRAM_FOLDERS = ("bin", ".bin", "sbin", "shims")
# How a path ends, and when the code in it runs though nobody imported or called it.
_START_UP_CODE = {
    "whenever Python starts": (
        ".pth",
        *(f"/{who}customize{kind}" for who in ("site", "user") for kind in (".py", ".pyc", "/__init__.py")),
    ),
    "when the environment is activated": (
        *(f"/bin/activate{kind}" for kind in ("", ".csh", ".fish", ".nu", ".ps1", "_this.py")),
        "/bin/Activate.ps1",
    ),
    "whenever Ruby starts": ("/rubygems_plugin.rb",),
}
_START_UP_FOLDERS = {
    "activate.d": "when the environment is activated",
    "deactivate.d": "when the environment is left",
    ".hooks": "at each npm install",
}


def bulk_folders(changes: Sequence[Change], named: Sequence[str], root: str) -> list[str | None]:
    """For each change, the folder whose one line stands for it: a git directory, a large folder that
    was created or deleted, or a folder of installed packages in which much has changed.

    Whatever the user names is spelled out, as is a marked change.
    """
    tops: list[str | None] = []
    whole = ""
    for change in changes:
        if not (whole and within(change.path, whole)):
            name = change.new or change.old
            is_whole = change.kind in ("created", "deleted") and name and name.file.is_folder
            whole = change.path if is_whole else ""
        outermost = min(filter(None, (whole, _installed_in(change.path, root))), key=len, default=None)
        tops.append(git_dir_of(change.path) or outermost)
    sizes = Counter(tops)
    bulky = {top for top in sizes if top and (git_dir_of(top) or sizes[top] > MOST_LISTED_IN_A_FOLDER)}
    bulky -= {top for top in bulky if any(within(path, top) for path in named)}
    pairs = zip(tops, changes, strict=True)
    return [
        top if top in bulky and not (change.mark or _configures_git(change)) else None
        for top, change in pairs
    ]


def _installed_in(path: str, root: str) -> str:
    shown = relative(path, root)
    found = _INSTALLED.match(shown)
    return path.removesuffix(shown) + found[0] if found else ""


def _configures_git(change: Change) -> bool:
    """Git's own files are noise, but a hook or a setting is what a reviewer must see."""
    folder, _, name = change.path.rpartition("/")
    runs = name == "config" or (folder.endswith("/hooks") and not name.endswith(".sample"))
    return runs and git_dir_of(change.path) is not None


def how_it_runs(change: Change) -> str:
    """Says so if a new file runs without being asked for by its own path."""
    if not change.new or change.new.file.is_folder:
        return ""
    *_, folder, name = change.path.split("/")
    for when, endings in _START_UP_CODE.items():
        if change.path.endswith(endings):
            return f"runs {when}"
    if folder in _START_UP_FOLDERS:
        return f"runs {_START_UP_FOLDERS[folder]}"
    if folder in _PROGRAM_FOLDERS:
        for programs in (*_SYSTEM_PROGRAMS, *os.get_exec_path()):
            other = os.path.join(programs, name)
            if os.path.isabs(other) and other != change.path and os.path.isfile(other):
                return f"runs in place of {other} while its folder is first on PATH"
    return ""
