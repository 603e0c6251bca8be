"""Finding the user's programs, and how much of the disk around each one it needs in order to run."""

import os
import re
import sys
from collections.abc import Iterable
from fnmatch import fnmatch
from glob import glob

from pincerfs.host.itself import PACKAGES, SOURCE_FOLDER, library_folders
from pincerfs.sandbox.system import displaces_system
from pincerfs.sandbox.user import in_real_home
from pincerfs.sandbox.visible import VisiblePaths, entries, holds_any

# Where version managers keep what they install, under the home, and the variable that moves each.
# The caches and credentials beside these stay out, so they start empty and writable in the private home.
MANAGED = {
    ".asdf": "ASDF_DATA_DIR",
    ".ghcup": "",
    ".goenv": "GOENV_ROOT",
    ".nodenv": "NODENV_ROOT",
    ".nvm": "NVM_DIR",
    ".opam": "OPAMROOT",
    ".pyenv": "PYENV_ROOT",
    ".rbenv": "RBENV_ROOT",
    ".rustup": "RUSTUP_HOME",
    ".rvm": "",
    ".sdkman": "SDKMAN_DIR",
    ".volta": "VOLTA_HOME",
    ".bun/install/global": "",
    ".cargo/env": "",
    ".local/lib": "",
    ".local/share/fnm": "FNM_DIR",
    ".local/share/mise": "MISE_DATA_DIR",
    ".local/share/pnpm/global": "",
    ".tool-versions": "",
}
# Folders into which tools install more. Each entry is shown by itself, so the private home takes new ones.
EXTENDED = {
    ".bun/bin": "",
    ".cache/Cypress": "CYPRESS_CACHE_FOLDER",
    ".cache/ms-playwright": "PLAYWRIGHT_BROWSERS_PATH",
    ".cache/node/corepack/v1/pnpm": "",
    ".cache/node/corepack/v1/yarn": "",
    ".cache/puppeteer": "",
    ".cache/pypoetry/virtualenvs": "POETRY_VIRTUALENVS_PATH",
    ".cache/selenium": "",
    ".cargo/bin": "",
    ".deno/bin": "",
    ".gradle/jdks": "",
    ".local/bin": "",
    ".local/pipx/venvs": "",
    ".local/share/hatch/env/virtual": "",
    ".local/share/pipx/venvs": "",
    ".local/share/pypoetry": "",
    ".local/share/uv/python": "UV_PYTHON_INSTALL_DIR",
    ".local/share/uv/tools": "UV_TOOL_DIR",
    ".local/share/virtualenvs": "",
    ".m2/wrapper/dists": "",
    ".virtualenvs": "WORKON_HOME",
    "go/bin": "",
}
# A mount for each costs about a millisecond. A folder with more is shown whole, and takes nothing new.
MOST_ENTRIES = 150
# A folder that holds one of these is an installation and nothing else.
PREFIX_MARKS = ("pyvenv.cfg", "conda-meta", "Cellar", "pkg/tool", "lib/jvm.cfg", "lib/rustlib")
# What a program in any other `bin` may load from beside it.
BESIDE_BIN = ("lib", "lib64", "libexec", "include")
CREDENTIALS = (
    *(".env", ".env.*", ".netrc", ".npmrc", ".pypirc", ".condarc", ".git-credentials", "pip.conf"),
    *("credentials", "credentials.*", "auth.json", "etc/npmrc", "versions/node/*/etc/npmrc"),
)
DISTRIBUTION = ("/usr/bin", "/usr/sbin")
SHARED = ("/tmp", "/var/tmp", "/home", "/mnt", "/media", "/srv", "/run/user")
_is_windows_drive = re.compile(r"/mnt/[a-z]/").match


class Toolchains:
    def __init__(self, view: VisiblePaths, homes: Iterable[str]) -> None:
        self._view = view
        self._too_wide = [*SHARED, *(f"{home}/.local/share" for home in homes)]
        self._seen: set[str] = set()
        self._extended: set[str] = set()

    def show_entries(self, usual: str, moved: str | None, home: str) -> None:
        """One of EXTENDED. No link on the way is repeated: the private ~/.cache must stay a folder."""
        inside = f"{home}/{usual}"
        for path in dict.fromkeys((moved or in_real_home(usual), os.path.expanduser(f"~/{usual}"))):
            real = self._view.follow(path, users_own=True) if os.path.isabs(path) else None
            if real is None or self._view.is_gated(real) or len(names := entries(real)) > MOST_ENTRIES:
                if real and self.show_tree(real, users_own=True) and real != inside:
                    self._view.add_link(inside, real)
                continue
            self._extended.add(real)
            if path == moved:
                self._view.show_links(path)
            for entry in names:
                if entry.name.startswith((".", "__dirlock")) or any(
                    fnmatch(entry.name, each) for each in CREDENTIALS
                ):
                    continue
                if entry.is_symlink():
                    self._view.add_link(entry.path, os.readlink(entry.path))
                    self.show_program(entry.path)
                elif entry.is_file():
                    self._view.show(entry.path)
                elif self.show_tree(entry.path):
                    self.show_program(f"{entry.path}/bin/python")
                if real != inside:
                    self._view.add_link(f"{inside}/{entry.name}", entry.path)

    def show_tree(self, path: str, *, users_own: bool = False) -> str | None:
        real = self._view.follow(path, users_own=users_own)
        if real is None or displaces_system(real) or holds_any(real, self._too_wide):
            return None
        if real in self._extended:
            return real
        if not self._view.is_shown(real) and os.path.isdir(real):
            for pattern in CREDENTIALS:
                self._view.hidden.update(f"{real}/{name}" for name in glob(pattern, root_dir=real))
        return self._view.show(path, users_own=users_own)

    def show_search_path(self, search_path: str) -> None:
        for folder in search_path.split(":"):
            if not folder.startswith("/") or _is_windows_drive(folder):
                continue
            self._view.show_links(folder)
            real = self._view.follow(folder)
            if real is None or real in DISTRIBUTION or holds_any(real, self._too_wide):
                continue
            is_checkout = os.path.lexists(f"{real}/.git")
            if not is_checkout:
                self._show_installation(real)
                self.show_tree(real)
            for entry in entries(real):
                if is_checkout or entry.is_symlink():
                    self.show_program(entry.path)

    def show_program(self, path: str) -> None:
        real = self._view.follow(path)
        if real is None or not os.path.isfile(real) or not os.access(real, os.X_OK):
            return
        self._view.show_links(path)
        if real in self._seen or real.startswith(DISTRIBUTION):
            return
        self._seen.add(real)
        self._show_installation(os.path.dirname(real))
        self._view.show(real)

    def show_command(self, path: str) -> None:
        """A program that the user named, with the interpreter on its first line."""
        self.show_program(path)
        real = self._view.follow(path)
        if real and os.path.isfile(real) and os.access(real, os.R_OK | os.X_OK):
            with open(real, "rb") as file:
                line = re.match(rb"#!\s*(/\S+)", file.read(256))
            if line:
                interpreter = os.fsdecode(line[1])
                self._show_installation(os.path.dirname(interpreter))
                self.show_program(interpreter)

    def show_pincerfs(self) -> None:
        """Only the four packages of a checkout, and not the checkout."""
        self._show_installation(os.path.dirname(sys.executable))
        self.show_program(sys.executable)
        # This one is followed even through the workspace: it is running outside already.
        self.show_program(os.path.realpath(sys.executable))
        packages = (f"{SOURCE_FOLDER}/{package}" for package in PACKAGES)
        for folder in (*library_folders(), *packages):
            self._view.show(folder)

    def _show_installation(self, folder: str) -> None:
        """Show what the programs in this folder belong to."""
        if folder in self._seen:
            return
        self._seen.add(folder)
        outside, found, _ = f"{folder}/".partition("/node_modules/")
        prefix, name = os.path.split(folder)
        if found:
            self.show_tree(f"{outside}/node_modules")
        elif name not in ("bin", "sbin", "shims", "condabin") or holds_any(prefix, self._too_wide):
            return
        elif any(os.path.exists(f"{prefix}/{mark}") for mark in PREFIX_MARKS):
            self.show_tree(prefix)
            self.show_program(f"{prefix}/bin/python")
        elif not os.path.lexists(f"{prefix}/.git"):
            for part in (name, *BESIDE_BIN):
                self.show_tree(f"{prefix}/{part}")
        elif name == "shims":
            self.show_tree(prefix)
