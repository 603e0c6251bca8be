"""One agent's private home for one area, kept in step with the user's own files.

Beside the home, out of the agent's reach, lies a copy of each file as it was last carried in. It tells what
the user changed since, so that a choice made inside lasts until the user changes that same setting outside.
"""

import fcntl
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from glob import escape, glob
from pathlib import Path
from urllib.parse import unquote

from mountctl.agents import homes, settings_files
from mountctl.agents.login import files as login_files
from mountctl.agents.login.tokens import with_refreshed
from mountctl.agents.profile import Profile
from mountctl.agents.scrub import scrubbed
from pincerfs.git.dirs import common_dir, git_dir_of
from pincerfs.sandbox.agent import AgentSandbox
from pincerfs.sandbox.home import LARGEST_FILE, PrivateHome
from pincerfs.sandbox.user import in_real_home
from pincerfs.sandbox.visible import holds_any
from twin.paths import lineage, relative, within


class AgentHome:
    def __init__(self, profile: Profile, area: str, room: AgentSandbox) -> None:
        self._profile, self._area, self._room = profile, area, room
        self.logins, self.refresh = profile.login, profile.refresh
        self.refused_tokens: list[str] = []
        self.folder = homes.folder_for(area, profile.name)
        self.home = PrivateHome(str(self.folder / "home"))
        self.home.enter()
        self._carried = self.folder / "carried"
        self._carried.mkdir(mode=0o700, exist_ok=True)
        self._brought: set[str] = set()
        self._moved = {
            usual: os.path.abspath(os.path.join(os.environ[variable], place))
            for variable, places in profile.moved.items()
            if os.environ.get(variable)
            for usual, place in places.items()
        }

    def sync_in(self) -> dict[str, str]:
        """Returns the folders to lend, which are too big to copy: name in the home -> real path."""
        profile, folders = self._profile, {}
        # A killed run may have left a token here. If it cannot be saved, the end of this run says so.
        with suppress(OSError):
            self.share_login()
        with self._locked():
            self._brought = {*map(login_files.name_inside, profile.login)}
            for name, source in self.found(profile.login):
                if self.refused_tokens:
                    self.home.remove(login_files.name_inside(name))
                if not self.home.is_leased(login_files.name_inside(name)):
                    self._update(login_files.name_inside(name), login_files.read(source))
            self.refused_tokens.clear()
            for name, source in self.found(profile.settings):
                self._update(name, self._settings(name, Path(source).read_bytes()))
            memory = tuple(pattern.replace("{project}", self._project()) for pattern in profile.memory)
            for name, source in self.found(memory):
                if os.path.isfile(source):
                    self._remember(name, Path(source).read_bytes())
            for name, source in self.found(profile.instructions):
                if os.path.isdir(source):
                    folders[name] = source
                elif name not in self._brought:
                    self._copy(name, Path(source).read_bytes(), source)
            for name, source in self.found(profile.scrubbed):
                if os.path.isfile(source):
                    self._copy(name, scrubbed(name, Path(source).read_bytes()), source)
            for name in {unquote(name) for name in os.listdir(self._carried)} - self._brought:
                is_memory = any(fnmatchcase(name, each.replace("{project}", "*")) for each in profile.memory)
                if not is_memory or self.home.read(name) == self.last_carried(name):
                    self._update(name, None)
        self._brought |= folders.keys()
        return folders

    def share_login(self, opened: Mapping[str, int] = {}) -> None:
        """Both ways. The agent may be writing its copy, so that is touched only when the user's changed.

        A file that is `opened` is one that the agent may be waiting to open, so it is changed in place.
        """
        with self._locked():
            for usual in self.logins:
                name, source, fd = (
                    login_files.name_inside(usual),
                    self.source(self.outside(usual)),
                    opened.get(usual),
                )
                if fd is None and self.home.is_leased(name):
                    continue  # The run that holds the lease keeps it current.
                inside = self.home.read(name) if fd is None else os.pread(fd, LARGEST_FILE, 0)
                now = self._with_tokens_saved(name, source, inside) if source else None
                if now == self.last_carried(name) or now == b"":
                    continue
                if fd is None or now is None:
                    self._update(name, now)
                else:
                    os.ftruncate(fd, os.pwrite(fd, self._merged(name, inside, now), 0))
                    self._record(name).write_bytes(now)

    def found(self, patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """The user's files that match: name in the home, real path."""
        for pattern in patterns:
            fixed = re.sub(r"/?[^/]*[*?[].*", "", pattern)
            root = self.outside(fixed).rstrip("/")
            for path in sorted(
                glob(escape(root) + "/" * (not fixed) + pattern[len(fixed) :], recursive=True)
            ):
                if source := self.source(path):
                    yield (fixed + path[len(root) :]).lstrip("/"), source

    def source(self, path: str) -> str | None:
        """The real path of a file or folder of the user's, unless it would show a part of the workspace."""
        view = self._room.view
        real = view.follow(path, users_own=True)
        if real is None or holds_any(real, view.gated | view.sealed) or not os.access(real, os.R_OK):
            return None
        return real if os.path.isfile(real) or os.path.isdir(real) else None

    def outside(self, name: str) -> str:
        """Where the user keeps what has this name in the private home."""
        return in_real_home(name, self._moved)

    def inside(self, path: str) -> str:
        """Where the agent looks for a file of the user's, given that its home is the private one."""
        for name, place in {**self._moved, "": os.path.expanduser("~")}.items():
            if within(path, place):
                return os.path.normpath(os.path.join(self._room.home_inside, name, relative(path, place)))
        return path

    def covers(self, path: str) -> bool:
        """Has `sync_in` brought this file in already?"""
        names = (relative(place, self._room.home_inside) for place in lineage(self.inside(path)))
        return not self._brought.isdisjoint(names)

    def last_carried(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._record(name).read_bytes()
        return None

    def _project(self) -> str:
        """What the agent calls this project. A linked worktree shares its repository's memory."""
        for name, source in self.found(self._profile.project_names):
            names = (settings_files.parse(name, Path(source).read_bytes()) or {}).get("projects")
            return escape(str(names.get(self._area, "-"))) if isinstance(names, dict) else "-"
        common = common_dir(git_dir) if (git_dir := git_dir_of(self._area)) else ""
        is_linked = git_dir and git_dir != common and common.endswith("/.git") and self._room.is_open(git_dir)
        name = re.sub(r"[^A-Za-z0-9]", "-", os.path.dirname(common) if is_linked else self._area)
        return name if len(name) <= 200 else f"{name[:200]}-*"

    def _settings(self, name: str, content: bytes) -> bytes:
        if (document := settings_files.parse(name, content)) is None:
            # The agent can say best what is wrong with its file, unless that would show other projects.
            return b"{}" if re.search(rb'"/[^"]*"\s*:', content) else content
        own = settings_files.about_area(document, self._area, self._profile.left_out)
        return content if own == document else settings_files.render(name, own)

    def _with_tokens_saved(self, name: str, source: str, inside: bytes | None) -> bytes:
        content, before = login_files.read(source), self.last_carried(name)
        if inside != before and (host := settings_files.parse_any(name, content)):
            others = (settings_files.parse_any(name, each) for each in (before, inside))
            refreshed = with_refreshed(host, next(others), next(others), self.refused_tokens)
            if refreshed != host:
                login_files.save(source, settings_files.render(name, refreshed))
                content = login_files.read(source)
        return content

    def _update(self, name: str, now: bytes | None) -> None:
        """Bring in what the user changed. None: they have no such file, so one made inside may stay."""
        before, inside = self.last_carried(name), self.home.read(name)
        if now is None:
            if before is not None:
                self.home.remove(name)
                self._record(name).unlink()
            return
        self._brought.add(name)
        if (wanted := self._merged(name, inside, now)) != inside:
            self.home.write(name, wanted)
        if now != before:
            self._record(name).write_bytes(now)

    def _merged(self, name: str, inside: bytes | None, now: bytes) -> bytes:
        before = self.last_carried(name)
        inside_data, now_data = settings_files.parse(name, inside), settings_files.parse(name, now)
        if inside is None or inside == before or inside_data is None or now_data is None:
            return now
        merged = settings_files.updated(inside_data, settings_files.parse(name, before), now_data)
        return inside if merged == inside_data else settings_files.render(name, merged)

    def _remember(self, name: str, now: bytes) -> None:
        """What the agent wrote stays, beside what has been written outside since."""
        self._brought.add(name)
        if now != (before := self.last_carried(name)):
            # An empty record is that of a plain copy.
            inside = self.home.read(name) if before != b"" else None
            self.home.write(name, settings_files.with_lines_added(now, before or b"", inside or b""))
            self._record(name).write_bytes(now)

    def _copy(self, name: str, content: bytes, source: str) -> None:
        """Whatever an agent did to its instructions ends with its run."""
        self._brought.add(name)
        if content != self.home.read(name):
            self.home.write(name, content, 0o700 if os.access(source, os.X_OK) else 0o600)
        self._record(name).touch()

    def _record(self, name: str) -> Path:
        return self._carried / name.replace("%", "%25").replace("/", "%2F")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One lock for all homes, since they share the user's login files."""
        with open(homes.top() / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
