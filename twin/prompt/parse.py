"""Reads one prompt: finds what it speaks of, asks the tagger what it wants there, and keeps tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from twin.areas.areas import Area, Areas
from twin.modes import Mode
from twin.paths import name_of, parent
from twin.prompt.closings import Closings, Said
from twin.prompt.intent import CLEAR, POSSIBLE, Intent, intent_of
from twin.prompt.limits import Limit
from twin.prompt.mentions import holds_areas, mentions
from twin.prompt.path_mentions import Mention
from twin.prompt.phrases import PhraseFinder, phrases_in
from twin.prompt.scope import PromptScope
from twin.prompt.tagger.labels import Cue
from twin.prompt.tagger.tagger import TaggedPrompt, TaggedWord, shortened, tag
from twin.prompt.tagger.words import PATH
from twin.prompt.terms import gist_of
from twin.sanitize.prf import Prf, Token
from twin.text.patterns import lazy_pattern
from twin.text.stems import stem
from twin.text.vocabulary import FUNCTION_WORDS, PLACE_NOUNS
from twin.text.words import WORD, tidy, words_of

_MOST_WORDS = 400
_LONGEST_NAME = 3
_OPENING = 320
_MOST_PHRASES = 60
_SHORT_EXCHANGE = 250
_NAME_CHUNK = lazy_pattern(r"[^\s\"'`*()<>\[\]@,;:!?]+")


class Judged(NamedTuple):
    mention: Mention
    area: Area
    intent: Intent


def parse_prompt(prompt: str, areas: Areas, prf: Prf, limited: bool = False) -> PromptScope:
    """`limited`: the task is under a limit, which this prompt may lift."""
    if not (text := shortened(tidy(prompt))):
        return PromptScope()
    tagged = tag(text)
    judged = list(_judged(mentions(text, prompt, tagged, areas), tagged, areas))
    opening = [each for each in judged if each.intent.opens and each.mention.certain]
    opening = [each for each in opening if not areas.layout.made(each.mention.path)]
    in_repository = areas.home.repository or any(each.area.repository for each in opening)
    said = _said(text, tagged, judged, PhraseFinder(areas, prf), in_repository, limited)
    closings = Closings(said, tagged.cues)
    affirmed = _affirmed(text, tagged)
    typed = frozenset(map(prf.names, _possible_names(affirmed)))
    area_names = {
        word for each in opening if not each.area.at_home for word in words_of(name_of(each.area.root))
    }
    gist = gist_of(affirmed, prf, without=area_names) or gist_of(text, prf)
    free = _words_outside(judged, tagged)
    confined = any(each.intent.only and not each.area.at_home for each in opening)
    return replace(
        _opened(opening, text, areas, prf),
        typed=typed,
        limits=closings.limits(),
        own_names=(names,) if (names := _own_names(free, prf)) else (),
        activities=frozenset(prf.token(stem(word.text)) for word in free if word.activity >= POSSIBLE),
        gists=(gist,) if gist else (),
        words=frozenset(map(prf.token, [*words_of(text[:_OPENING]), *("?" * ("?" in text))])),
        follow_up=closings.follow_up(typed),
        moves_on=confined or tagged.cues[Cue.MOVE_ON] >= POSSIBLE,
    )


def limits_in_context(before: str, prompt: str, areas: Areas, prf: Prf) -> tuple[Limit, ...]:
    """What "leave it alone" or "same goes for docs/" may close, given the prompt before. They only ask."""
    if not before or len(joined := f"{before.rstrip('. ')}. {prompt}") > _SHORT_EXCHANGE:
        return ()
    found = [limit for limit in parse_prompt(joined, areas, prf).limits if not limit.whole_task]
    known = parse_prompt(before, areas, prf).limits if found else ()
    return tuple(limit._replace(firm=False) for limit in found if not limit.is_among(known))


def _own_names(words: Sequence[TaggedWord], prf: Prf) -> frozenset[Token]:
    """The people and matters on which work is asked for."""
    names = (word for word in words if word.name >= CLEAR and intent_of([word], False).opens)
    telling = {word.text for word in names if word.text.isalpha()} - FUNCTION_WORDS - PLACE_NOUNS
    return frozenset(prf.token(stem(word)) for word in telling)


def _words_outside(judged: Sequence[Judged], tagged: TaggedPrompt) -> list[TaggedWord]:
    taken = {word.start for each in judged for word in tagged.between(each.mention.start, each.mention.end)}
    return [word for word in tagged.words if word.start not in taken]


def _judged(found: Sequence[Mention], tagged: TaggedPrompt, areas: Areas) -> Iterator[Judged]:
    for mention in found:
        area = areas.of(mention.path if mention.is_folder else parent(mention.path))
        intent = intent_of(tagged.between(mention.start, mention.end), area.repository)
        if not mention.certain:
            intent = Intent(doubts=intent.refuses | intent.doubts, aside=intent.aside)
        yield Judged(mention, area, intent)


def _said(
    text: str,
    tagged: TaggedPrompt,
    judged: Sequence[Judged],
    finder: PhraseFinder,
    in_repository: bool,
    limited: bool,
) -> list[Said]:
    """A path, or an area by its name, is one place. Any other phrase is all places of that name."""
    exact = [each for each in judged if _is_exact(each, text)]
    said = [Said(finder.of_path(at.path, at.is_folder), intent, True) for at, _, intent in exact]
    runs = phrases_in(text, _words_outside(exact, tagged))
    others = list(
        dict.fromkeys(
            (text[run[0].start : run[-1].end], intent_of(run, in_repository), run[0].text == PATH)
            for run in runs
        )
    )
    whole_task = max(tagged.cues[Cue.READ_ONLY], tagged.cues[Cue.NO_DELETES]) >= POSSIBLE
    if not (limited or whole_task or any(intent.limits for _, intent, _ in (*said, *others))):
        return []  # That spares most prompts a walk of the tree.
    others.sort(key=lambda each: not each[1].limits)
    return said + [
        Said(finder.of_phrase(phrase), intent, is_path) for phrase, intent, is_path in others[:_MOST_PHRASES]
    ]


def _is_exact(each: Judged, text: str) -> bool:
    mention = each.mention
    if "/" in text[mention.start : mention.end]:
        return mention.exists or "." in name_of(mention.path)
    return each.area.root == mention.path and not each.area.at_home


def _affirmed(text: str, tagged: TaggedPrompt) -> str:
    """Without the places that it closes."""
    letters = list(text)
    for word in tagged.words:
        if word.name >= POSSIBLE and any((intent := intent_of([word], True)).refuses | intent.doubts):
            letters[word.start : word.end] = " " * (word.end - word.start)
    return "".join(letters)


def _opened(opening: Sequence[Judged], text: str, areas: Areas, prf: Prf) -> PromptScope:
    named, deletable, named_areas, shelves, scratch = set(), set(), set(), set(), set()
    for mention, area, intent in opening:
        place = prf.path(mention.path)
        if holds_areas(mention, text, areas):
            shelves.add(place)
            continue
        if mention.exists:
            named.add(place)
            deletable.update([place] if Mode.DELETE in intent.opens else [])
        if not mention.is_folder:
            scratch.add(place[:-1])
        if not area.at_home and (mention.is_folder or not area.shelf):
            named_areas.add(prf.path(area.root))
    return PromptScope(
        frozenset(named), frozenset(deletable), frozenset(named_areas), frozenset(shelves), frozenset(scratch)
    )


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
