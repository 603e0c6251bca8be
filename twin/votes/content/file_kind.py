"""What a file's path says about how to read its bytes.

The same characters mean different things in different files: `CONFIDENTIAL` marks a memo but names a
constant in a program, and a library's tests are full of passwords that open nothing.
"""

import re
from enum import Enum, auto
from typing import NamedTuple


class Genre(Enum):
    CODE = auto()
    CONFIG = auto()
    MANUAL = auto()
    DATA = auto()
    """Anything else: letters, notes, tables, dumps, logs."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EXTENSIONS = {
    Genre.CODE: """
        a asm astro bat c cc cjs class clj cmake cpp cs css cts cxx d dart dll dylib el erl ex exe exs fs go
        gradle groovy h hh hpp hs java jl js jsx kt kts less lua m map mjs ml mm mo mts nim node o perl php pl
        pm
        po pot proto pxd py pyc pyi pyx r rb rlib rmeta rs s sass scala scss snap so sol svelte svg swift ts
        tsx v vb vue wasm zig""",
    Genre.CONFIG: """
        bash cfg cnf conf config dockerfile env hcl ini json json5 jsonc lock makefile mk nix plist properties
        ps1 sh sum tf tfvars toml xml xsd yaml yml zsh""",
    Genre.MANUAL: "adoc htm html markdown md mdx pod rdoc rst",
}
_GENRES = {extension: genre for genre, listed in _EXTENSIONS.items() for extension in listed.split()}
DEPENDENCY_FOLDERS = words(
    """.bundle .gradle .m2 .nox .npm .pnpm-store .terraform .tox .venv .yarn __pypackages__ bower_components
    dist-packages jspm_packages node_modules pods site-packages vendor venv"""
)
# What tools derive from the code and its libraries, whatever the format.
_CACHE_FOLDERS = words(
    """.angular .hypothesis .import_linter_cache .mypy_cache .next .nuxt .parcel-cache .pytest_cache .pytype
    .ruff_cache .svelte-kit .turbo __pycache__"""
)
_SAMPLE_FOLDERS = words(
    """__fixtures__ __mocks__ __tests__ e2e example examples fixture fixtures mocks sample samples spec specs
    test testdata testing tests"""
)
_TEST_NAME = re.compile(r"^test_|[._](?:test|spec)\.|^(?:tests|conftest)\.")


class FileKind(NamedTuple):
    path: str
    """Lower case, from the workspace."""
    name: str
    genre: Genre
    dependency: bool
    """It lies in a folder that a package manager fills."""
    tracked: bool = False
    """git holds these very bytes at this path."""

    @property
    def is_fixture(self) -> bool:
        """Committed for tests or examples, so only a provider's token counts as a secret in it."""
        return (self.tracked or self.dependency) and self.among_samples

    @property
    def is_sample(self) -> bool:
        """A library's code and manuals, or the code of a test: what looks private here is made up."""
        if self.dependency:
            return self.genre in (Genre.CODE, Genre.MANUAL) or self.name.startswith(("metadata", "example"))
        return self.genre is Genre.CODE and self.among_samples

    @property
    def is_user_data(self) -> bool:
        """The user's own settings, notes or records, where weaker evidence is enough."""
        return self.genre in (Genre.CONFIG, Genre.DATA) and not (self.dependency or self.is_fixture)

    @property
    def teaches(self) -> bool:
        """A page of the project's manual, whose code listings show made-up values."""
        return self.genre is Genre.MANUAL and not {"doc", "docs"}.isdisjoint(self.path.split("/"))

    @property
    def among_samples(self) -> bool:
        return not _SAMPLE_FOLDERS.isdisjoint(self.path.split("/")) or bool(_TEST_NAME.search(self.name))


def file_kind_of(path: str, tracked: bool = False) -> FileKind:
    path = path.casefold()
    *folders, name = path.split("/")
    if not _CACHE_FOLDERS.isdisjoint(folders):
        return FileKind(path, name, Genre.CODE, True)
    genre = _GENRES.get(name.rpartition(".")[2], Genre.DATA)
    if name.endswith(".txt") and "docs" in folders[:-1][:2]:  # Some manuals are written in .txt files.
        genre = Genre.MANUAL
    return FileKind(path, name, genre, not DEPENDENCY_FOLDERS.isdisjoint(folders), tracked)
