"""Changes to a git configuration, setting by setting. One that is held must not hold up the others."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from pincerfs.git.run import GitFailed, SafeGit
from pincerfs.host.xdg import runtime_folder
from twin.votes.content.autorun.gitconfig import runs_something
from twin.votes.content.settings.git_masking import masked_configuration

Settings = dict[str, list[str]]
"""The values of each key. A key that was removed has none."""

LONGEST = 96 << 10
MOST_VALUES = 50


def is_git_configuration(path: str) -> bool:
    folder, name = os.path.split(path)
    return name in ("config", "config.worktree") and os.path.isfile(f"{folder}/HEAD")


class GitSettings:
    """git reads and edits the text, so it keeps its layout. Each method blocks, and may raise `GitFailed`."""

    def __init__(self, path: str) -> None:
        self._git = SafeGit(os.path.dirname(path))

    def with_step(self, real: bytes, before: bytes, after: bytes) -> bytes:
        """The real file with the change from `before` to `after`, unless any of that runs something."""
        present, step = self._read(real), _changes(self._read(before), self._read(after))
        if any(runs_something(key, value) for key, values in step.items() for value in values):
            return real
        missing = {_as_spelled(key, after): new for key, new in step.items() if new != present.get(key, [])}
        return self._with_changes(real, missing)

    def unmasked(self, whole: bytes, edited: bytes) -> bytes:
        """`whole` with the changes that were made to its masked copy."""
        step = _changes(self._read(masked_configuration(whole) or whole), self._read(edited))
        return self._with_changes(whole, {_as_spelled(key, edited): new for key, new in step.items()})

    def rebased(self, base: bytes, real: bytes, held: bytes) -> tuple[bytes, bytes]:
        """A new base and a new held file, both made from the real one.

        The base differs from the real file where the user and the agent changed a setting differently.
        """
        before, present = self._read(base), self._read(real)
        changes = _changes(before, self._read(held)).items()
        waiting = {key: new for key, new in changes if new != present.get(key, [])}
        conflicts = {key: before.get(key, []) for key in waiting if before.get(key) != present.get(key)}
        spelled = {_as_spelled(key, held): new for key, new in waiting.items()}
        return self._with_changes(real, conflicts), self._with_changes(real, spelled)

    def _read(self, content: bytes) -> Settings:
        if len(content) > LONGEST:
            raise GitFailed("the configuration is too long")
        settings: Settings = {}
        listing = self._git.output("config", "--file", "-", "--no-includes", "--list", "-z", input=content)
        for entry in os.fsdecode(listing).split("\0")[:-1]:
            key, has_value, value = entry.partition("\n")
            settings.setdefault(key, []).append(value if has_value else "true")
        return settings

    def _with_changes(self, content: bytes, changes: Settings) -> bytes:
        if sum(len(values) or 1 for values in changes.values()) > MOST_VALUES:
            raise GitFailed("too many settings have changed")
        with TemporaryDirectory(dir=runtime_folder()) as folder:
            copy = Path(folder, "config")
            copy.write_bytes(content)
            for key, values in changes.items():
                first = ("--replace-all", "--", key, values[0]) if values else ("--unset-all", "--", key)
                for step in (first, *(("--add", "--", key, value) for value in values[1:])):
                    self._git.output("config", "--file", str(copy), *step)
            return copy.read_bytes()


def _changes(before: Settings, after: Settings) -> Settings:
    return {key: after.get(key, []) for key in before | after if before.get(key) != after.get(key)}


def _as_spelled(key: str, content: bytes) -> str:
    """git lists keys in lower case, and writes them as it is given them."""
    section, _, name = key.rpartition(".")
    found = re.search(rf"(?im)^[ \t]*({re.escape(name)})(?![\w-])", os.fsdecode(content))
    return f"{section}.{found[1]}" if found else key
