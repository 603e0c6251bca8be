"""What the user's prompts said about places, as tokens: all that the policy takes from them."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from twin.areas.areas import Areas
from twin.modes import Mode
from twin.paths import parent
from twin.prompt.mentions import holds_areas, mentions
from twin.prompt.negation import CHANGES, Negation, negations, tidy
from twin.prompt.path_mentions import Mention
from twin.prompt.terms import TermVector, gist_of
from twin.sanitize.prf import Prf, Token, TokenPath
from twin.text.vocabulary import FUNCTION_WORDS
from twin.text.words import WORD, words_of

_MOST_WORDS = 400
_LONGEST_NAME = 3
_LONGEST_RUN = 4
_OPENING = 320
_MOST_GISTS = 12
_NAME_CHUNK = re.compile(r"[^\s\"'`*()<>\[\]@,;:!?]+")

Closings = Mapping[TokenPath, frozenset[Mode]]


@dataclass(frozen=True)
class PromptScope:
    named: frozenset[TokenPath] = frozenset()
    """Files and folders that are opened with all that is in them."""
    named_areas: frozenset[TokenPath] = frozenset()
    """The areas that those lie in, other than the home area."""
    shelves: frozenset[TokenPath] = frozenset()
    """Folders of areas. Only their own files are opened."""
    scratch: frozenset[TokenPath] = frozenset()
    """The folders of named files, where files may be created: an editor saves by way of a new one."""
    typed: frozenset[TokenPath] = frozenset()
    """Whatever could be the whole name of something in the home area, or the end of its path."""
    closed: Closings = field(default_factory=dict)
    closed_names: Closings = field(default_factory=dict)
    """Runs of names, closed wherever they are."""
    gists: tuple[TermVector, ...] = ()
    """Of the first prompt and the latest ones, leaving out those that say nothing."""
    words: frozenset[Token] = frozenset()
    """The first words of the latest prompt."""

    def then(self, later: "PromptScope") -> "PromptScope":
        """A prompt extends the task, and takes back a closing by naming the same place."""
        gists = self.gists + later.gists
        return PromptScope(
            self.named | later.named,
            self.named_areas | later.named_areas,
            self.shelves | later.shelves,
            self.scratch | later.scratch,
            self.typed | later.typed,
            _merged(self.closed, later.closed, [path for path in self.closed if path in later.named]),
            _merged(
                self.closed_names,
                later.closed_names,
                [names for names in self.closed_names if names in later.typed],
            ),
            gists[:1] + gists[1:][-_MOST_GISTS:],
            later.words,
        )


def _merged(earlier: Closings, later: Closings, lifted: list[TokenPath]) -> Closings:
    kept = {place: modes for place, modes in earlier.items() if place not in lifted}
    return _closings([*kept.items(), *later.items()])


def _closings(pairs: Iterable[tuple[TokenPath, frozenset[Mode]]]) -> Closings:
    closings: dict[TokenPath, frozenset[Mode]] = {}
    for place, modes in pairs:
        if place and modes:
            closings[place] = closings.get(place, frozenset()) | modes
    return closings


def parse_prompt(prompt: str, areas: Areas, prf: Prf) -> PromptScope:
    text = tidy(prompt)
    if not text.strip():
        return PromptScope()
    negated = list(negations(text))
    covering: dict[int, list[Negation]] = {}
    for negation in negated:
        for at in range(negation.start, negation.end):
            covering.setdefault(at, []).append(negation)
    found = mentions(text, prompt, areas)
    wanted = [each for each in found if each.start not in covering and not areas.layout.made(each.path)]
    on_a_path = {negation for each in found if each.exists for negation in covering.get(each.start, ())}
    affirmed = "".join(" " if at in covering else letter for at, letter in enumerate(text))
    away = [each for each in wanted if not _area_root(each, areas)[1]]
    names = {word for each in away for word in words_of(_area_root(each, areas)[0].rpartition("/")[2])}
    gist = gist_of(affirmed, prf, without=names) or gist_of(text, prf)
    return replace(
        _opened(wanted, text, areas, prf),
        typed=frozenset(map(prf.names, _possible_names(affirmed))),
        closed=_closings(
            (prf.path(each.path), negation.modes)
            for each in found
            for negation in covering.get(each.start, ())
            if _is_meant(each, negation, text, areas)
        ),
        closed_names=_closings(
            (prf.names(head), negation.modes)
            for negation in negated
            for head in _heads(negation, negation in on_a_path)
        ),
        gists=(gist,) if gist else (),
        words=frozenset(map(prf.token, [*words_of(text[:_OPENING]), *("?" * ("?" in text))])),
    )


def _area_root(mention: Mention, areas: Areas) -> tuple[str, bool]:
    area = areas.of(mention.path if mention.is_folder else parent(mention.path))
    return area.root, area.at_home


def _opened(wanted: list[Mention], text: str, areas: Areas, prf: Prf) -> PromptScope:
    named, named_areas, shelves, scratch = set(), set(), set(), set()
    for mention in wanted:
        root, at_home = _area_root(mention, areas)
        if holds_areas(mention, text, areas):
            shelves.add(prf.path(mention.path))
            continue
        if mention.exists:
            named.add(prf.path(mention.path))
        if not mention.is_folder:
            scratch.add(prf.path(parent(mention.path)))
        if not at_home and (mention.is_folder or not areas.of(root).shelf):
            named_areas.add(prf.path(root))
    return PromptScope(frozenset(named), frozenset(named_areas), frozenset(shelves), frozenset(scratch))


def _is_meant(mention: Mention, negation: Negation, text: str, areas: Areas) -> bool:
    """Not the file in "don't change the signature in api.py", nor the folder in "the docs theme"."""
    typed = text[mention.start : mention.end]
    if not _area_root(mention, areas)[1] and not negation.loose:
        return True
    if mention.is_folder and "/" not in typed:
        return set(words_of(negation.head)) <= set(words_of(mention.path.rpartition("/")[2]))
    leads = text.find(negation.head.partition(" ")[0], negation.start) >= mention.start
    return leads or (not negation.loose and (mention.is_folder or negation.modes != CHANGES))


def _heads(negation: Negation, on_a_path: bool) -> Iterator[str]:
    """A name is closed wherever it is, unless the user spelled out a path that exists."""
    head = "" if negation.loose else negation.head
    if "/" in head:
        head = next(chunk for chunk in head.split() if "/" in chunk)
        if on_a_path:
            return
    elif "." in (first := head.partition(" ")[0]):
        yield first
    yield head.removeprefix("./")


def _possible_names(text: str) -> set[str]:
    chunks = [chunk.rstrip("./").removeprefix("./") for chunk in _NAME_CHUNK.findall(text)[:_MOST_WORDS]]
    phrases = (
        " ".join(chunks[first : first + length])
        for first, chunk in enumerate(chunks)
        for length in range(2, _LONGEST_NAME + 1)
        if chunk not in FUNCTION_WORDS
    )
    names = {*chunks, *(phrase for phrase in phrases if "/" not in phrase)}
    return {name for name in names if name not in FUNCTION_WORDS and WORD.search(name)}


def run_ends(runs: Container[TokenPath], names: TokenPath, skip: int) -> Iterator[int]:
    """The depths at which one of these runs of names ends, leaving out the first `skip` names."""
    for end in range(skip + 1, len(names) + 1):
        if any(names[start:end] in runs for start in range(max(skip, end - _LONGEST_RUN), end)):
            yield end
