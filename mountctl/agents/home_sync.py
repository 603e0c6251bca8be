"""One agent's private home for one area, kept in step with the user's own files.

Beside the home, out of the agent's reach, lies a copy of each file as it was last carried in. It tells what
the user changed since, so that a choice made inside lasts until the user changes that same setting outside.
"""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from pathlib import Path
from urllib.parse import unquote

from mountctl.agents import settings_files, token_sync
from mountctl.agents.profile import Profile
from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import state_folder
from pincerfs.sandbox.environment import holds_secret
from pincerfs.sandbox.home import PrivateHome
from pincerfs.sandbox.user import in_real_home
from pincerfs.sandbox.visible import VisiblePaths, holds_any
from pincerfs.workspaces.registry import stable_name


class AgentHome:
    def __init__(self, profile: Profile, area: str, view: VisiblePaths) -> None:
        self._profile, self._area, self._view = profile, area, view
        # Each agent has its own, so that none finds another's login.
        folder = state_folder() / "homes" / stable_name(area) / profile.name
        state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home = PrivateHome(str(folder / "home"))
        self.home.enter()
        self._carried = folder / "carried"
        self._carried.mkdir(mode=0o700, exist_ok=True)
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
            stale = {unquote(name) for name in os.listdir(self._carried)}
            for name, source in self.found(profile.login + profile.settings):
                content = Path(source).read_bytes()
                self._update(name, content if name in profile.login else self._settings(name, content))
                stale.discard(name)
            for name, source in self.found(profile.instructions + profile.scrubbed):
                if os.path.isdir(source):
                    folders[name] = source
                    continue
                content = Path(source).read_bytes()
                self._copy(name, _scrubbed(content) if name in profile.scrubbed else content, source)
                stale.discard(name)
            for name in stale:
                self._update(name, None)
        return folders

    def share_login(self) -> None:
        """Both ways. The agent may be writing its copy, so that is touched only when the user's changed."""
        with self._locked():
            for name in self._profile.login:
                source = self.source(in_real_home(name, self._moved))
                now = self._with_tokens_saved(name, source) if source else None
                if now != self._before(name) and now != b"":
                    self._update(name, now)

    def found(self, patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """The user's files that match: name in the home, real path."""
        for pattern in patterns:
            fixed = re.sub(r"/?[^/]*[*?[].*", "", pattern)
            root = in_real_home(fixed, self._moved).rstrip("/")
            for path in sorted(glob(escape(root) + "/" * (not fixed) + pattern[len(fixed) :])):
                if source := self.source(path):
                    yield (fixed + path[len(root) :]).lstrip("/"), source

    def source(self, path: str) -> str | None:
        """The real path of a file or folder of the user's, unless it would show a part of the workspace."""
        view = self._view
        real = view.follow(path, users_own=True)
        if real is None or holds_any(real, view.gated | view.sealed) or not os.access(real, os.R_OK):
            return None
        return real if os.path.isfile(real) or os.path.isdir(real) else None

    def _settings(self, name: str, content: bytes) -> bytes:
        if (document := settings_files.parse(name, content)) is None:
            # The agent can say best what is wrong with its file, unless that would show other projects.
            return b"{}" if re.search(rb'"/[^"]*"\s*:', content) else content
        own = settings_files.about_area(document, self._area, self._profile.left_out)
        return content if own == document else settings_files.render(name, own)

    def _with_tokens_saved(self, name: str, source: str) -> bytes:
        content = Path(source).read_bytes()
        before, inside = self._before(name), self.home.read(name)
        if inside != before and (host := settings_files.parse(name, content)):
            refreshed = token_sync.with_refreshed(
                host, *(settings_files.parse(name, each) for each in (before, inside))
            )
            if refreshed != host:
                content = settings_files.render(name, refreshed)
                write_atomically(source, content)
        return content

    def _update(self, name: str, now: bytes | None) -> None:
        """Bring in what the user changed. None: they have no such file, so one made inside may stay."""
        before, inside = self._before(name), self.home.read(name)
        if now is None:
            if before is not None:
                self.home.remove(name)
                self._record(name).unlink()
            return
        inside_data, now_data = settings_files.parse(name, inside), settings_files.parse(name, now)
        if inside is None or inside == before or inside_data is None or now_data is None:
            wanted = now
        else:
            merged = settings_files.updated(inside_data, settings_files.parse(name, before), now_data)
            wanted = inside if merged == inside_data else settings_files.render(name, merged)
        if wanted != inside:
            self.home.write(name, wanted)
        if now != before:
            self._record(name).write_bytes(now)

    def _copy(self, name: str, content: bytes, source: str) -> None:
        """Whatever an agent did to its instructions ends with its run."""
        if content != self.home.read(name):
            self.home.write(name, content, 0o700 if os.access(source, os.X_OK) else 0o600)
        self._record(name).touch()

    def _record(self, name: str) -> Path:
        return self._carried / name.replace("%", "%25").replace("/", "%2F")

    def _before(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._record(name).read_bytes()
        return None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One lock for all homes, since they share the user's login files."""
        with open(state_folder() / "homes/lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _scrubbed(content: bytes) -> bytes:
    return b"".join(line for line in content.splitlines(keepends=True) if not holds_secret(os.fsdecode(line)))
