"""What a file's path says about how to read its bytes.

The same characters mean different things in different files: `CONFIDENTIAL` marks a memo but names a
constant in a program, and a library's tests are full of passwords that open nothing.
"""

from enum import Enum, auto
from typing import NamedTuple

from twin.text.patterns import lazy_pattern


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
        pm po pot proto pxd py pyc pyi pyx r rb rlib rmeta rs s sass scala scss snap so sol svelte svg swift
        ts tsx v vb vue wasm zig""",
    Genre.CONFIG: """
        bash cfg cnf conf config dockerfile env hcl ini json json5 jsonc lock makefile mk nix plist properties
        ps1 sh sum tf tfvars toml xml xsd yaml yml zsh""",
    Genre.MANUAL: "adoc htm html markdown md mdx pod rdoc rst",
}
_GENRES = {extension: genre for genre, listed in _EXTENSIONS.items() for extension in listed.split()}
_SAMPLE_FOLDERS = words(
    """__fixtures__ __mocks__ __tests__ e2e example examples fixture fixtures mocks playground sample samples
    spec specs test testdata testing tests"""
)
_TEST_NAME = lazy_pattern(r"^test_|[._](?:test|spec)\.|^(?:tests|conftest|phpunit)\.|^\.env\.test(?:ing)?\Z")
_TEST_SOURCES = lazy_pattern(r"(?<![^/])src/(?!latest)\w+test/")  # Gradle's, such as `src/jvmTest`.

_GITS_OWN = lazy_pattern(r"\.git/(?:.*/)?(?:objects/(?:pack|info|[\da-f]{2})/[^/]*|index)\Z")
_MANUAL = lazy_pattern(
    r"(?<![^/])(?:(?:readme|changelog|changes|history)(?:[._-][a-z-]{2,5})?\.\w+\Z"
    r"|(?:docs?(?:[_-]src)?|documentation|guides?|manual|tutorials?)/)"
)
_TRANSLATIONS = lazy_pattern(r"(?<![^/])(?:i18n|l10n|langs?|locales?|translations?)/")
# Hidden files such as `.npmrc`. Those in YAML set up a package's own CI, and were published with it.
_KEEPS_LOGINS = lazy_pattern(r"\.(?:env|(?!.*\.ya?ml\Z))")
_COMPRESSED = lazy_pattern(r"\.(?:bz2|gz|lzma|xz|zst)\Z")
# An archive is read once, in order, so a package is known by the layout that only its manager makes.
_PACKED_DEPENDENCY = lazy_pattern(r"(?<![^/])(?:node_modules|lib/python[\d.]+/site-packages)/[^/]+/")


class FileKind(NamedTuple):
    path: str
    """Lower case, from the workspace."""
    name: str
    genre: Genre
    dependency: bool
    """It lies in a folder that a package manager made."""
    tracked: bool = False
    """git holds these very bytes at this path."""

    @property
    def is_fixture(self) -> bool:
        """Committed for tests or examples, so only a provider's token counts as a secret in it."""
        return (self.tracked or self.dependency) and self.among_samples

    @property
    def is_sample(self) -> bool:
        """A library's files, or the code of a test: what looks private here is made up."""
        if self.dependency:
            return not _KEEPS_LOGINS.match(self.name)
        return self.genre is Genre.CODE and self.among_samples

    @property
    def is_program(self) -> bool:
        """A word without quotes is a name here, and no value. Terraform's files are settings in all else."""
        return self.genre is Genre.CODE or self.name.endswith(".tf")

    @property
    def is_translation(self) -> bool:
        """Its name is that of the screen whose texts it holds."""
        return self.genre is Genre.CONFIG and bool(_TRANSLATIONS.search(self.path))

    @property
    def is_user_data(self) -> bool:
        """The user's own settings, notes or records, where weaker evidence is enough."""
        return self.genre in (Genre.CONFIG, Genre.DATA) and not (self.dependency or self.is_fixture)

    @property
    def is_gits(self) -> bool:
        """One of git's objects or indexes, which are judged as the files that they hold."""
        return ".git/" in self.path and bool(_GITS_OWN.search(self.path))

    @property
    def teaches(self) -> bool:
        """A page of the project's manual, whose code listings show made-up values."""
        if self.genre is Genre.MANUAL and not {"doc", "docs"}.isdisjoint(self.path.split("/")):
            return True
        return self.tracked and self.genre in (Genre.MANUAL, Genre.CODE) and bool(_MANUAL.search(self.path))

    @property
    def tracking_matters(self) -> bool:
        return self.among_samples or self.genre is not Genre.DATA

    @property
    def among_samples(self) -> bool:
        return not _SAMPLE_FOLDERS.isdisjoint(self.path.split("/")) or bool(
            _TEST_NAME.search(self.name) or _TEST_SOURCES.search(self.path)
        )

    def of_member(self, name: str) -> "FileKind":
        """A file in this archive or, with no name, what this file is when it is decompressed."""
        path = f"{self.path}/{name}" if name else _COMPRESSED.sub("", self.path)
        return file_kind_of(path, self.tracked, self.dependency or bool(_PACKED_DEPENDENCY.search(name)))


def file_kind_of(path: str, tracked: bool = False, dependency: bool = False) -> FileKind:
    path = path.casefold()
    name = path.rpartition("/")[2]
    genre = _GENRES.get(name.rpartition(".")[2], Genre.DATA)
    if name.endswith(".txt") and "docs" in path.split("/")[:-2][:2]:  # Some manuals are in .txt files.
        genre = Genre.MANUAL
    return FileKind(path, name, genre, dependency, tracked)
