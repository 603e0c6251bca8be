"""Turns the patterns in examples/ into labelled prompts. README.md beside this file gives the notation."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.prompts.fillers import fill
from twin.prompt.tagger.labels import Cue
from twin.prompt.tagger.words import LINE, PATH, split_words

EVERYDAY = "e"
_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"(?<![A-Za-z])([ABFHNOPX]):([a-z])(?![a-z])")
_LABELLED = re.compile(r"\[([^\[\]]+):([a-z])\]|<([^<>]+)>")
_JOINS = [". "] * 8 + [
    ", ",
    ", ",
    "; ",
    " and ",
    " ",
    " ",
    "\n",
    "\n",
    "\n\n",
    "\n- ",
    " - ",
    ". also ",
    " oh and ",
]
_OPENINGS = [
    "please",
    "ok",
    "ok so",
    "hey,",
    "hi,",
    "um",
    "also",
    "quick one:",
    "and",
    "-",
    "1.",
    "note:",
    "important:",
    "btw",
    "alright,",
    "pls",
    "so yeah",
]
_ENDINGS = [".", ".", ".", ".", "!", ", please", ", thanks", ". thanks!", " ok", "...", " thx"]
_SPOKEN = ["um", "uh", "like", "you know", "I mean", "basically", "actually"]
_RESPELLED = {"you": "u", "please": "plz", "anything": "anythin", "the": "teh", "and": "&", "without": "w/o"}


class Pattern(NamedTuple):
    text: str
    cues: frozenset[Cue]


class Token(NamedTuple):
    text: str
    role: str = ""
    """A `Role`, `EVERYDAY`, or nothing for a word that limits nothing."""
    activity: bool | None = None
    """None where the pattern does not say."""


class Example(NamedTuple):
    tokens: list[Token]
    cues: frozenset[Cue]


def patterns(files: Sequence[Path]) -> Iterator[Pattern]:
    for file in files:
        cues: frozenset[Cue] = frozenset()
        for line in filter(None, file.read_text().splitlines()):
            if line.startswith("# "):
                cues = frozenset(Cue(cue) for cue in line.split()[1:] if cue != "-")
            else:
                yield Pattern(line.replace("\\n", "\n"), cues)


def _choose(text: str, chance: Random) -> str:
    def one(match: re.Match[str]) -> str:
        return chance.choice(match[1].split("|")) if "|" in match[1] else f"\0{match[1]}\1"

    while _CHOICE.search(text):
        text = _CHOICE.sub(one, text)
    return text.replace("\0", "(").replace("\1", ")")


def _plain(text: str) -> list[Token]:
    return [Token(word.text) for word in split_words(text, 0, len(text))]


def expand(pattern: Pattern, chance: Random) -> list[Token]:
    def filled(slot: re.Match[str]) -> str:
        return fill(slot[1], chance).replace("{", "[").replace("}", f":{slot[2]}]")

    text = _SLOT.sub(filled, _choose(pattern.text, chance))
    other = False if "<" in pattern.text else None
    tokens, at = [], 0
    for match in _LABELLED.finditer(text):
        tokens += [Token(each.text, "", other) for each in _plain(text[at : match.start()])]
        label = (match[2], other) if match[1] else ("", True)
        tokens += [Token(each.text, *label) for each in _plain(match[1] or match[3])]
        at = match.end()
    return tokens + [Token(each.text, "", other) for each in _plain(text[at:])]


def _mistyped(word: str, chance: Random) -> str:
    if word in _RESPELLED:
        return _RESPELLED[word]
    if len(word) < 4 or word in (PATH, LINE):
        return word
    at = chance.randrange(1, len(word) - 1)
    swapped, dropped = word[at + 1] + word[at] + word[at + 2 :], word[at + 1 :]
    return word[:at] + chance.choice(
        [swapped, dropped, word[at] + word[at:], chance.choice("aeiou") + dropped]
    )


def _roughened(tokens: list[Token], chance: Random) -> list[Token]:
    """As people type in a hurry, or dictate."""
    hurried, dictated, rough = chance.random() < 0.2, chance.random() < 0.15, []
    bare = hurried and chance.random() < 0.5
    for token in tokens:
        if dictated and token.text in ",.;:?!" and not token.role:
            continue
        if dictated and not token.role and token.text.isalpha() and chance.random() < 0.05:
            rough += _plain(chance.choice(_SPOKEN))
        if bare and token.text == "t" and len(rough) > 1 and rough[-1].text == "'":
            rough[-2:] = [rough[-2]._replace(text=rough[-2].text + "t")]
        elif hurried and chance.random() < 0.12:
            rough.append(token._replace(text=_mistyped(token.text, chance)))
        else:
            rough.append(token)
    return rough


def _fit_together(earlier: frozenset[Cue], later: frozenset[Cue]) -> bool:
    both = earlier | later
    return Cue.MOVE_ON not in later and not (Cue.READ_ONLY in both and both & {Cue.CHANGE, Cue.GO_AHEAD})


def compose(first: Pattern, others: Sequence[Pattern], chance: Random) -> Example:
    """A prompt of one to five patterns, so that each limit is learned beside other sentences."""
    parts, cues = [first], first.cues
    for other in chance.choices(others, k=chance.choice([0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 4])):
        if _fit_together(cues, other.cues) and Cue.GO_AHEAD not in other.cues:
            parts.append(other)
            cues |= other.cues
    tokens = _plain(chance.choice(_OPENINGS)) if chance.random() < 0.15 else []
    for index, part in enumerate(parts):
        tokens += _plain(chance.choice(_JOINS)) if index else []
        tokens += expand(part, chance)
    tokens += _plain(chance.choice(_ENDINGS)) if chance.random() < 0.4 else []
    return Example(_roughened(tokens, chance), cues)
