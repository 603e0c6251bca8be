"""Brings in the files that the user's settings refer to: scripts, what those load, and imported notes.

Only code and notes come in this way, read-only and at their own places. Anything else that a setting
names may be private, so it is left out and the user is told. Nothing in the workspace is ever a source.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from itertools import islice
from pathlib import Path
from typing import Any

from mountctl.agents.home_sync import AgentHome
from pincerfs.sandbox.agent import AgentSandbox
from pincerfs.sandbox.environment import matches
from pincerfs.sandbox.visible import entries, holds_any
from twin.paths import lineage, within
from twin.votes.content.secrets.by_look import holds_secret

SHELL = (".sh", ".bash", ".zsh", ".fish")
CODE = (
    *SHELL,
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".mts",
    ".rb",
    ".pl",
    ".lua",
    ".php",
    ".jq",
    ".awk",
    ".jar",
)
NOTES = (".md", ".mdx", ".markdown", ".rst")
# A folder with one of these is a program. What it needs besides its code is in PARTS.
MANIFESTS = ("package.json", "pyproject.toml", ".claude-plugin", "gemini-extension.json")
PARTS = (*MANIFESTS, "node_modules", ".venv", "uv.lock", "hooks/hooks.json", ".mcp.json")
NOT_THE_USERS = ("/etc/", "/proc/", "/sys/", "/dev/")
MOST_FILES = 300
LARGEST_READ = 256 << 10

_HOME = re.compile(r"""\A(?:file://)?(?:~|\$HOME|\$\{HOME\})(?=/)""")
_PATHS = re.compile(r"""(>\s*)?["']?(?<![\w./:}-])((?:~|\$HOME|\$\{HOME\}|)"?/[\w.@+/-]*\w)""")
_IMPORTS = re.compile(r"```.*?```|`[^`\n]*`|(?<!\S)@((?:\\ |[^\s`])+)", re.DOTALL)


class References:
    def __init__(self, room: AgentSandbox, agent_home: AgentHome) -> None:
        self._room, self._home = room, agent_home
        self._seen: set[str] = set()

    def settings(self, value: Any, keys: Iterable[str], folder: str, key: str = "") -> None:
        """`keys` are those whose values are commands or paths. A relative one starts from `folder`."""
        if isinstance(value, dict):
            for name, inner in value.items():
                self.settings(inner, keys, folder, name)
        elif isinstance(value, list):
            for inner in value:
                self.settings(inner, keys, folder, key)
        elif isinstance(value, str) and matches(key, keys):
            if "instructions" in key or key.endswith("_file"):
                for path in glob(os.path.join(folder, self._expanded(value))):
                    is_text = path.endswith((*NOTES, ".txt", ".toml"))
                    (self.file if is_text else self.command)(path)
            else:
                self.command(value)

    def command(self, line: str, quiet: bool = False) -> None:
        words = [line, *(path.replace('"', "") for output, path in _PATHS.findall(line) if not output)]
        with suppress(ValueError):
            words += [word for word in shlex.split(line) if " " in word]
        for path in map(self._expanded, words):
            if not os.path.isabs(path) or not (real := self._source(path)):
                continue
            if os.path.isdir(real) and _is_program(real):
                self._place(path, real, links_only=True)
                self._program_folder(real, whole=True)
            elif not (self._script(path, real) or quiet or self._is_there(path)):
                self.left_out(path, "your settings name")

    def file(self, path: str) -> None:
        """One that a setting names as what it is, such as an ignore list."""
        path = self._expanded(path)
        if os.path.isabs(path) and (real := self._source(path)) and os.path.isfile(real):
            self._place(path, real)

    def scripts_folder(self, path: str) -> None:
        path = self._expanded(path)
        real = self._source(path) if os.path.isabs(path) else None
        if real and self._room.show_tree(real):
            self._place(path, real, links_only=True)
            for entry in [*entries(real), *entries(f"{real}/hooks")]:
                if script := self._source(entry.path):
                    self._script(entry.path, script)

    def instructions(self, path: str) -> None:
        """Notes for the agent, with all that they import."""
        if not (real := self._source(path)):
            return
        self._place(path, real)
        if os.path.isdir(real):
            for link in (entry.path for entry in entries(real) if entry.is_symlink()):
                if target := self._source(link):
                    self._script(link, target)
        elif real.endswith(NOTES) or path.endswith(NOTES):
            for target in self.imports(path):
                if target.endswith((*NOTES, *CODE, ".txt")) and self._is_new(target):
                    self.instructions(target)
                elif target not in self._seen and self._source(target) and not self._is_there(target):
                    self.left_out(target, "your instructions import")

    def imports(self, path: str) -> Iterator[str]:
        """Agents differ on whether a linked file's imports start from the link or from the file."""
        for name in filter(None, _IMPORTS.findall(_text(path))):
            name = self._expanded(name.replace("\\ ", " ").partition("#")[0])
            for each in dict.fromkeys((path, os.path.realpath(path))):
                target = os.path.normpath(os.path.join(os.path.dirname(each), name))
                if found := next(filter(os.path.isfile, (target, target.rstrip(".,;:)"))), None):
                    beside_copy = os.path.normpath(os.path.join(os.path.dirname(path), name))
                    if (
                        not os.path.lexists(beside_copy)
                        and (real := self._source(found))
                        and found.endswith(NOTES)
                    ):
                        self._place(beside_copy, real)
                    yield found

    def name_missing(self, line: str, named_by: str) -> None:
        """For a setting that an agent or a stranger may have written, which therefore brings nothing in."""
        for output, spelled in _PATHS.findall(line):
            if not output and self._source(path := self._expanded(spelled.replace('"', ""))):
                self.left_out(path, named_by)

    def left_out(self, path: str, named_by: str) -> None:
        if not (self._is_there(path) or self._room.view.is_gated(path) or self._room.replaces(path)):
            fix = shlex.join(
                ["--save", "--allow" if os.path.isdir(path) and not _is_program(path) else "--read", path]
            )
            self._room.left_out[path] = (
                f"{named_by} {path}, which is not in the sandbox; to show it, run with {fix}"
            )

    def _script(self, path: str, real: str) -> bool:
        """Returns whether it is one, and could come in."""
        runs = os.path.isfile(real) and os.access(real, os.X_OK) and _text(real).startswith(("#!", "\x7fELF"))
        if not (runs or (os.path.isfile(real) and real.endswith((*CODE, *NOTES)))):
            return False
        if real.startswith(("/usr/", "/nix/")) or not self._is_new(path):
            return True
        text = "" if real.endswith(NOTES) else _text(real)
        if not runs and real.endswith(SHELL) and not self._is_there(path) and holds_secret(text):
            return False  # People keep their keys in a file to `source`.
        self._place(path, real)
        if runs and not self._home.covers(path):
            self._room.show_program(real)
        if not text.startswith("\x7fELF"):
            self._loaded_by(real, text)
        return True

    def _loaded_by(self, script: str, text: str) -> None:
        """Code that it names by a path, or by a name that something beside it has."""
        folder, words = os.path.dirname(script), set(re.findall(r"[\w-]+", text))
        for output, spelled in _PATHS.findall(text):
            path = self._expanded(spelled.replace('"', ""))
            if (
                not output
                and (real := self._source(path))
                and os.path.isfile(real)
                and not self._script(path, real)
            ):
                self.left_out(path, f"{os.path.basename(script)} reads")
        nearby = [entry.path for entry in entries(folder) if entry.name.partition(".")[0] in words]
        nearby += [os.path.normpath(f"{folder}/{name}") for name in re.findall(r"\.\./[\w./-]+", text)]
        for path in nearby:
            is_package = (
                os.path.isdir(path) and not self._room.replaces(path) and not self._room.replaces(folder)
            )
            for each in _code_in(path) if is_package and not path.endswith("/..") else [path]:
                if not each.endswith(NOTES) and (real := self._source(each)):
                    self._script(each, real)
        if project := next(filter(_is_program, islice(lineage(folder), 3)), None):
            self._program_folder(project, whole=False)

    def _program_folder(self, folder: str, whole: bool) -> None:
        if self._room.replaces(folder) or not self._is_new(f"{folder}/{whole}"):
            return
        for path in [*(f"{folder}/{part}" for part in PARTS), *(_code_in(folder, NOTES) if whole else ())]:
            if real := self._source(path):
                self._place(path, real)
        if self._source(python := f"{folder}/.venv/bin/python"):
            self._room.show_program(python)

    def _place(self, path: str, real: str, links_only: bool = False) -> None:
        """No link of the real home is repeated in the private one: ~/.claude itself may be one."""
        room, inside = self._room, self._home.inside(path)
        if not (links_only or (self._home.covers(path) and inside == real)):
            room.view.show(real, users_own=True)
        if inside != real and not self._home.covers(path):
            if within(inside, room.home_inside) and not room.view.is_shown(os.path.dirname(inside)):
                room.view.add_link(inside, real)
            else:
                room.view.show_links(path)

    def _is_there(self, path: str) -> bool:
        return self._home.covers(path) or self._room.view.is_shown(os.path.realpath(path))

    def _is_new(self, path: str) -> bool:
        is_new = path not in self._seen and len(self._seen) < MOST_FILES
        self._seen.add(path)
        return is_new

    def _source(self, path: str) -> str | None:
        real = None if "\0" in path or path.startswith(NOT_THE_USERS) else self._home.source(path)
        return (
            real
            if real
            and not holds_any(real, [self._room.home_inside])
            and (self._home.covers(path) or self._room.is_open(real))
            else None
        )

    def _expanded(self, path: str) -> str:
        return _HOME.sub(lambda _: os.path.expanduser("~"), path).removeprefix("file://")


def _is_program(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in MANIFESTS)


def _code_in(folder: str, also: tuple[str, ...] = ()) -> Iterator[str]:
    folders = [folder]
    for each in islice(folders, MOST_FILES):
        for entry in entries(each):
            if entry.name.startswith(".") or entry.name in ("node_modules", "venv", "__pycache__"):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.name.endswith((*CODE, *also)):
                yield entry.path


def _text(path: str) -> str:
    with suppress(OSError), Path(path).open("rb") as file:
        return os.fsdecode(file.read(LARGEST_READ))
    return ""
