"""Finds the places that a phrase such as "the test folder" or "the readme" could mean, at any depth.

This serves limits, and never opens anything. So it may guess, and says which matches are guesses.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from twin.areas.areas import Areas
from twin.paths import child, name_of, parent, relative
from twin.prompt.intent import POSSIBLE
from twin.prompt.limits import TokenPlaces
from twin.prompt.spelling import near_miss
from twin.prompt.tagger.labels import LIMITING
from twin.prompt.tagger.tagger import TaggedWord
from twin.prompt.tagger.words import PATH
from twin.sanitize.prf import Prf, TokenPath
from twin.text.stems import root_of, stem
from twin.text.vocabulary import FUNCTION_WORDS, PLACE_NOUNS, TOOL_FOLDERS
from twin.text.words import words_of

_MOST_FOLDERS = 300
_MOST_ENTRIES = 8000


def phrases_in(text: str, words: Sequence[TaggedWord]) -> Iterator[list[TaggedWord]]:
    """The runs of words that a limit is put on, and those that name anything else."""

    def kind(word: TaggedWord) -> str:
        if word.text in FUNCTION_WORDS or not (word.text.isalnum() or word.text == PATH):
            return ""
        if sum(word.roles[role] for role in LIMITING) >= POSSIBLE:
            return "limited"
        return "named" if word.name >= POSSIBLE else ""

    # A hyphen inside a name does not end it.
    joined = (word for word in words if word.text != "-" or text[word.start - 1 : word.end] == " -")
    runs = [list(run) for found, run in groupby(joined, kind) if found]
    for run in runs:
        # A path stands alone.
        for is_path, part in groupby(run, lambda word: word.text == PATH):
            listed = list(part)
            yield from ([word] for word in listed) if is_path else [listed]


class Meaning(NamedTuple):
    plain: TokenPlaces
    guessed: TokenPlaces
    label: str
    """For the user. It is empty if nothing in the tree fits."""
    found: bool = True
    """Something fits that is no guess."""
    beside: frozenset[TokenPath] = frozenset()
    """The folders of the files that fit."""


class TreeName(NamedTuple):
    path: str
    is_folder: bool
    words: list[str]
    """Of its name, without a file's extension."""


class PhraseFinder:
    def __init__(self, areas: Areas, prf: Prf) -> None:
        self._areas = areas
        self._prf = prf

    def of_path(self, path: str, is_folder: bool) -> Meaning:
        label = relative(path, self._areas.workspace) + "/" * is_folder
        place = self._prf.path(path)
        beside = frozenset(() if is_folder else [place[:-1]])
        return Meaning(TokenPlaces(frozenset({place})), TokenPlaces(), label, beside=beside)

    def of_phrase(self, phrase: str) -> Meaning:
        phrase, words = phrase.removeprefix("./").strip("/"), words_of(phrase)
        spelled_out = "." in phrase or "/" in phrase
        while len(words) > 1 and words[-1] in PLACE_NOUNS and not spelled_out:
            words.pop()
        if not words:
            return Meaning(TokenPlaces(), TokenPlaces(), "", found=False)
        if not spelled_out and (nested := self._nested(words)):
            return self.of_path(nested, is_folder=True)
        spellings = {phrase} if spelled_out else {" ".join(words), "".join(words)}
        spellings |= {form for each in spellings for form in (each.removesuffix("s"), each + "s") if form}
        names = frozenset(map(self._prf.names, spellings))
        if self._is_ending(phrase):
            plain = [each for each in self._tree if each.path.endswith(phrase.removeprefix("*"))]
        else:
            plain = [each for each in self._tree if " ".join(each.words) in spellings]
        found = plain or [each for each in self._tree if self._prf.names(each.path)[-1:] in names]
        # A decoy that an agent made must not draw a closing away from the user's folder.
        sure_of_one = not all(self._areas.layout.made(each.path) for each in found)
        guessed = [] if spelled_out else list(self._guesses(words, sure_of_one))
        folders = any(each.is_folder for each in plain)
        # Beside `api/`, `web/api.ts` may or may not be "the api".
        guessed += [each for each in plain if folders and not each.is_folder]
        plain = [each for each in plain if each.is_folder == folders]
        folders_of_files = {parent(each.path) for each in found if not (each.is_folder or folders)}
        if spelled_out and not found:
            folders_of_files = {self._areas.start}  # It is yet to be written.
        return Meaning(
            self._paths(plain)._replace(names=names),
            self._paths(guessed),
            self._label([each for each in found if each.is_folder] or found or guessed)
            or phrase * spelled_out,
            bool(found) or spelled_out,
            frozenset(map(self._prf.path, folders_of_files)),
        )

    def _is_ending(self, phrase: str) -> bool:
        """`.sql` is one. `.env` is not, where the user has a file of that name."""
        namesakes = (each.path for each in self._tree if name_of(each.path) == phrase)
        return phrase.startswith("*.") or (phrase[0] == "." and all(map(self._areas.layout.made, namesakes)))

    def _nested(self, words: list[str]) -> str:
        """Such as `apps/mobile` for "the mobile app"."""
        typed = {root_of(word) for word in words}
        for each in self._tree if len(typed) == 2 else ():
            if each.is_folder and {root_of(name.lower()) for name in each.path.split("/")[-2:]} == typed:
                return "" if self._areas.layout.made(each.path) else each.path
        return ""

    def _label(self, fits: list[TreeName]) -> str:
        if not fits:
            return ""
        path, is_folder, _ = fits[0]
        if sum(name_of(each.path) == name_of(path) for each in fits) > 1:
            return f"each {name_of(path)}{'/' * is_folder}"
        return self.of_path(path, is_folder).label

    def _guesses(self, words: list[str], sure_of_one: bool) -> Iterator[TreeName]:
        """The last word most likely says what the thing is: "the database migrations", "the login page"."""
        head = words[-1].removesuffix("s").removesuffix("file") or words[-1]
        if sure_of_one:
            # "The tests" are also `test_main.py` and `app.test.ts`.
            ends = {head} if words[-1].endswith("s") else set()
            yield from (
                each for each in self._tree if each.words[1:] and ends & {each.words[0], each.words[-1]}
            )
            return
        known = {word for each in self._tree if len(each.words) == 1 for word in each.words}
        stems = {stem(word) for word in words} | {stem(near_miss(words[-1], known))}
        endings = _endings_of(words[-1])
        yield from (each for each in self._tree if each.path.endswith(endings) and not each.is_folder)
        for each in self._tree:
            short_form = each.is_folder and len(each.words[0]) > 2 and words[-1].startswith(each.words[0])
            if head in each.words or (not each.words[1:] and (short_form or stem(each.words[0]) in stems)):
                yield each

    def _paths(self, found: list[TreeName]) -> TokenPlaces:
        return TokenPlaces(frozenset(self._prf.path(each.path) for each in found))

    @cached_property
    def _tree(self) -> list[TreeName]:
        """Nearest the top first."""
        found: list[TreeName] = []
        queue = deque([self._areas.home.root])
        for _ in range(_MOST_FOLDERS):
            if not queue or len(found) > _MOST_ENTRIES:
                break
            folder = queue.popleft()
            for name, is_folder in sorted(self._areas.entries(folder)):
                bare = name if is_folder else name.rpartition(".")[0] or name
                if words := words_of(bare):
                    found.append(TreeName(child(folder, name), is_folder, words))
                if is_folder and name not in TOOL_FOLDERS:
                    queue.append(child(folder, name))
        return found


def _endings_of(language: str) -> tuple[str, ...]:
    """So "the terraform" finds `main.tf`."""
    from pygments.lexers import get_all_lexers

    lexers = get_all_lexers(plugins=False)
    return tuple(each[1:] for _, names, files, _ in lexers if language in names for each in files)
