"""Folders that a package manager or a build tool filled. The name proves nothing: its maker leaves a mark."""

import glob
import os
import re
import time
from collections.abc import Callable, Iterator

from twin.text.patterns import lazy_pattern

_PYTHON = ("*.dist-info", "*.egg-info")
_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_CACHE = ("CACHEDIR.TAG",)
# The folder's name, and the marks inside it. `{}` is the package that a file belongs to.
_MARKS: dict[str, tuple[str, ...]] = {
    "node_modules": (".package-lock.json", ".modules.yaml", ".yarn-*", "{}/package.json"),
    "site-packages": _PYTHON,
    "dist-packages": _PYTHON,
    "__pypackages__": ("*/lib/*.dist-info",),
    **dict.fromkeys((".venv", "venv", "env", ".env"), _ENVIRONMENT),
    **dict.fromkeys((".tox", ".nox"), ("*/pyvenv.cfg",)),
    "vendor": (
        "modules.txt",
        "composer/installed.json",
        "{}/.cargo-checksum.json",
        "bundle/*/*/specifications",
    ),
    ".bundle": ("*/*/specifications",),
    "Pods": ("Manifest.lock",),
    "bower_components": ("{}/.bower.json",),
    "jspm_packages": (".loaderversions", "npm"),
    ".gradle": ("buildOutputCleanup", "caches/modules-2"),
    ".m2": ("repository",),
    ".npm": ("_cacache",),
    ".pnpm-store": ("v*/files",),
    ".terraform": ("providers", "modules/modules.json"),
    ".yarn": ("install-state.gz", "releases/yarn-*", "cache/.gitignore"),
    **dict.fromkeys(
        (".import_linter_cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", "target"), _CACHE
    ),
    ".angular": ("cache/[0-9]*",),
    ".hypothesis": ("examples", "unicode_data", "constants"),
    ".next": ("build-manifest.json", "trace", "dev/trace"),
    ".nuxt": ("nuxt.d.ts",),
    ".parcel-cache": ("data.mdb",),
    ".svelte-kit": ("ambient.d.ts",),
    ".turbo": ("cache/*-meta.json",),
}
DEPENDENCY_FOLDERS = frozenset(_MARKS) - {"env", "target"}
"""Names that such a folder often has. Enough to skip it in a search, and never to trust it."""
_NAMED = lazy_pattern(rf"(?<![^/])({'|'.join(map(re.escape, _MARKS))})/(?=((?:@[^/]+/)?[^/]+))")
_ONLY_PACKAGES = ("node_modules", "vendor", "Pods")  # A loose file in these is somebody else's.
_PACKAGE = lazy_pattern(r"(?<![^/])(?:node_modules|site-packages|\.pnpm-store|(?P<vendor>vendor))/[^/]+/")
_VENDORING = ("go.mod", "composer.json", "Cargo.toml", "Gemfile")
_UNMARKED_SECONDS = 0.2
_MOST_KEPT = 20_000


class Dependencies:
    """`made` says whether an agent chose a name. Its marks vouch only for files that are an agent's too."""

    def __init__(self, made: Callable[[str], bool] = lambda path: False) -> None:
        self._made = made
        self._proven: set[str] = set()
        self._unmarked = ("", 0.0)
        """The last package without a mark, and until when a search through it need not look again."""

    def hold(self, path: str, workspace: str) -> bool:
        for found in _NAMED.finditer(path, len(workspace)):
            folder = path[: found.end(1)]
            if found.end(2) == len(path) and found[1] in _ONLY_PACKAGES:
                continue
            if folder in self._proven or f"{folder}/{found[2]}" in self._proven:
                return True
            package = f"{folder}/{found[2]}"
            if self._unmarked[0] == package and time.monotonic() < self._unmarked[1]:
                continue
            if not (marks := list(_marks_in(folder, found[1], found[2]))):
                self._unmarked = package, time.monotonic() + _UNMARKED_SECONDS
            for mark, vouched in marks:
                if not self._made(mark) or self._made(folder):
                    if len(self._proven) >= _MOST_KEPT:
                        self._proven.clear()
                    self._proven.add(vouched)
                    return True
                if self._made(path):
                    return True
        return False

    def expect(self, path: str, workspace: str) -> bool:
        """Is this a place in a package? While one is being installed, the marks are not there yet."""
        found = _PACKAGE.search(path, len(workspace))
        if found and found["vendor"]:
            return any(os.path.exists(path[: found.start()] + name) for name in _VENDORING)
        return bool(found) or self.hold(path, workspace)


def _marks_in(folder: str, name: str, package: str) -> Iterator[tuple[str, str]]:
    """Each mark, and the folder that it speaks for."""
    for pattern in _MARKS[name]:
        if mark := next(glob.iglob(pattern.format(glob.escape(package)), root_dir=folder), None):
            yield os.path.join(folder, mark), f"{folder}/{package}" if "{}" in pattern else folder
