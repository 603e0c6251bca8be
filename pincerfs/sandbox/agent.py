"""The sandbox of `mountctl run`: the system, toolchains, a private home and the gated workspace."""

import os
import shlex
import shutil
import sqlite3
import stat
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from glob import glob
from typing import Any

from pincerfs.channel import CHANNEL_NAME, CHANNEL_VARIABLE
from pincerfs.host.itself import python_running
from pincerfs.host.xdg import private_folders, state_folder
from pincerfs.network.terms import NetworkTerms
from pincerfs.sandbox.bubblewrap import Sandbox
from pincerfs.sandbox.environment import CERTIFICATES, filtered, matches
from pincerfs.sandbox.home import PrivateHome
from pincerfs.sandbox.system import displaces_system, show_system
from pincerfs.sandbox.toolchains import EXTENDED, MANAGED, Toolchains
from pincerfs.sandbox.user import account, in_real_home, real_homes
from pincerfs.sandbox.visible import VisiblePaths, holds_any
from twin.errors import Problem
from twin.paths import lineage, within
from twin.store.reading import reading_store

OWN_FOLDER = "/run/pincerfs"
# Where the private home goes when the workspace takes the real one's place.
SPARE_HOME = f"{OWN_FOLDER}/home"
SSH_FILES = (".ssh/config", ".ssh/known_hosts", ".ssh/*.pub")
OWN_COMMANDS = {"mountctl": "mountctl.cli", "hints": "hints.cli"}
# Variables that name an installation, whose programs need not be on the PATH.
INSTALLATIONS = ("VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "DOTNET_ROOT", "ANDROID_HOME")


class AgentSandbox(Sandbox):
    def __init__(self, workspace: str, *, network: NetworkTerms | None) -> None:
        if displaces_system(workspace):
            raise Problem(f"the workspace {workspace} holds the system itself; name a project with -w")
        super().__init__(VisiblePaths([workspace], map(str, private_folders())), network=network)
        self.workspace = workspace
        self._homes_outside = real_homes()
        real_home = os.path.realpath(os.path.expanduser("~"))
        usable = real_home in self._homes_outside and not within(real_home, workspace)
        self.home_inside = real_home if usable else SPARE_HOME
        self.environment: dict[str, str] = {}
        self.notes: list[str] = []
        """For the user, when the run ends: what could not come in, with the fix."""
        self.left_out: dict[str, str] = {}
        """Files that the user's setup needs and that are not here, each with a line that says so."""
        self.companions: list[AbstractContextManager[None]] = []
        """Threads that serve the command. None may be running while bubblewrap is forked."""
        self.needed: list[str] = []
        """Files of the private home that no root may cover."""
        self._toolchains = Toolchains(self.view, self._homes_outside)
        if holds_any(workspace, self._homes_outside):
            # Else the agent could not even start without a question.
            self.view.passes_gate = _placed_by_user

    def prepare(self, home: PrivateHome, host: Mapping[str, str], own: Iterable[str]) -> None:
        """`host` is the user's environment, and `own` the patterns of the agent's own secrets in it."""
        self.environment = filtered(host, own, [self.home_inside, self.workspace])
        show_system(self.view, self._homes_outside, [self.workspace])
        self._show_toolchains()
        self._add_own_files()
        self.add_home(home, self.home_inside)
        for spelling in (os.path.expanduser("~"), host.get("PWD", "/")):
            self.view.show_links(spelling)

    def layout(self) -> dict[str, Any]:
        """For the mount, which brings further roots in. See `pincerfs.outside.binder.SandboxLayout`."""
        lent = [layer.destination for layer in self._layers if layer.option == "--ro-bind"]
        return {
            "pid": self.pid,
            "home": self.home_inside,
            "home_folder": self._homes[self.home_inside].folder,
            "shown": [*self.view.shown, *lent],
            "hidden": [*self.view.hidden],
            "needed": self.needed,
            "sealed": [*self.view.sealed.difference(map(str, private_folders()))],
        }

    def show_command(self, name: str, start: str) -> None:
        program = (
            os.path.join(start, name) if "/" in name else shutil.which(name, path=self.environment["PATH"])
        )
        if program:
            self._toolchains.show_command(os.path.join(start, program))
            if os.path.isfile(program) and "/" in name:
                self.view.show(program)

    def start_companions(self) -> None:
        for companion in self.companions:
            self.enter_context(companion)

    def show_program(self, real: str) -> None:
        self._toolchains.show_command(real)

    def show_tree(self, real: str) -> bool:
        """Read-only, and without the credential files in it."""
        return self._toolchains.show_tree(real, users_own=True) is not None

    def replaces(self, real: str) -> bool:
        """Does the sandbox have its own of this folder, or of one inside it?"""
        return displaces_system(real) or holds_any(real, (*self._homes_outside, "/tmp"))

    def is_open(self, real: str) -> bool:
        """May it be shown past the gate? Not if a rule closes it, or if an agent put it there."""
        return not _closed_places() & {*lineage(real)} and _placed_by_user(real)

    def lend(self, path: str) -> None:
        """Show what the user chose, read-only."""
        real = os.path.realpath(path)
        if not os.path.exists(real):
            raise Problem(f"{path} does not exist; check the path after --read")
        if self.replaces(real):
            raise Problem(f"{path} holds what the sandbox replaces; name a folder inside it after --read")
        if not self.view.show(path):
            raise Problem(f"{path} is in the workspace, or is pincerfs's own; for the former, use --allow")

    def lend_ssh_agent(self, socket: str) -> None:
        real = self.view.follow(socket) if socket else None
        if not real or not stat.S_ISSOCK(os.stat(real).st_mode):
            raise Problem("SSH_AUTH_SOCK names no ssh-agent; start one, or drop --ssh-agent")
        self.environment["SSH_AUTH_SOCK"] = f"{OWN_FOLDER}/ssh-agent"
        self.bind(real, self.environment["SSH_AUTH_SOCK"])
        for pattern in SSH_FILES:
            for name in glob(pattern, root_dir=os.path.expanduser("~")):
                if source := self.view.follow(in_real_home(name)):
                    self.bind(source, f"{self.home_inside}/{name}")

    def _show_toolchains(self) -> None:
        for usual, variable in EXTENDED.items():
            self._toolchains.show_entries(usual, self.environment.get(variable), self.home_inside)
        self._toolchains.show_pincerfs()
        for usual, variable in MANAGED.items():
            path = self.environment.get(variable) or in_real_home(usual)
            shown = os.path.isabs(path) and self._toolchains.show_tree(path, users_own=True)
            if shown and variable and path != f"{self.home_inside}/{usual}":
                self.environment[variable] = path
        self._toolchains.show_search_path(self.environment.setdefault("PATH", os.defpath))
        for name, value in self.environment.items():
            if not value.startswith("/"):
                continue
            if name in INSTALLATIONS:
                self._toolchains.show_tree(value)
                self._toolchains.show_program(f"{value}/bin/python")
            elif matches(name, CERTIFICATES):
                for path in value.split(":"):
                    self._toolchains.show_tree(path)

    def _add_own_files(self) -> None:
        user, runtime = account(), f"/run/user/{os.getuid()}"
        for folder in ("/tmp", "/var/tmp", runtime):
            self.add_scratch(folder)
        for name, module in OWN_COMMANDS.items():
            script = f'#!/bin/sh\nexec {shlex.join(python_running(module))} "$@"\n'
            self.add_file(f"{OWN_FOLDER}/bin/{name}", os.fsencode(script), 0o755)
        self.environment["PATH"] += f":{OWN_FOLDER}/bin"
        self.environment |= {
            "HOME": self.home_inside,
            "XDG_RUNTIME_DIR": runtime,
            CHANNEL_VARIABLE: f"{self.workspace}/{CHANNEL_NAME}",
        }
        # Agents run login shells, /etc/profile resets the PATH, and the user's own profile is not there.
        restore = f"export PATH={shlex.quote(self.environment['PATH'])}\n"
        self.add_file("/etc/profile.d/zz-pincerfs.sh", os.fsencode(restore))
        # A directory service is out of reach, and ssh takes the home from here.
        accounts = (
            f"{user.pw_name}:x:{os.getuid()}:{os.getgid()}:{user.pw_gecos}:{self.home_inside}:{user.pw_shell}\n"
            "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n"
        )
        self.add_file("/etc/passwd", os.fsencode(accounts))


@cache
def _placed_by_user(path: str) -> bool:
    """An agent could move a refused file to where a toolchain or a setting is expected."""
    return (
        _stored_paths("SELECT path FROM made_names WHERE path IN", *map(os.fsencode, lineage(path))) == set()
    )


@cache
def _closed_places() -> set[str]:
    return _stored_paths(
        "SELECT path FROM rules WHERE modes LIKE '%read%' AND effect IN", "deny", "quarantine"
    )


def _stored_paths(query: str, *among: object) -> set[str]:
    """Read directly, since the store's library takes longer to load than the rest of a start."""
    with reading_store(state_folder()) as sql:
        try:
            return {
                os.fsdecode(path) for (path,) in sql.execute(f"{query} ({','.join('?' * len(among))})", among)
            }
        except sqlite3.OperationalError as error:
            if "no such table" not in str(error):
                raise
    return set()
