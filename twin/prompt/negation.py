"""Finds the parts of a prompt that keep the agent out: "don't touch infra/", "leave the docs alone".

A refusal cannot be answered, so only plain orders close anything. Any other negative sentence merely
opens nothing. All text here is folded.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twin.modes import FILE_MODES, Mode
from twin.text.vocabulary import FUNCTION_WORDS, PLACE_NOUNS
from twin.text.words import UNSPACED, fold

EVERY_MODE = frozenset(FILE_MODES)
CHANGES = frozenset({Mode.WRITE, Mode.DELETE})


class Negation(NamedTuple):
    start: int
    end: int
    modes: frozenset[Mode]
    """What it closes. With none, a mention there only fails to open."""
    head: str = ""
    """The words that say what is meant."""
    loose: bool = False
    """The cue has other uses ("skip", "except"), so only a head that is found in the tree is closed."""


_ENTER = (
    r"(?:touch|read|open|access|view|enter|inspect|look(?:ing)? (?:at|in|into|inside|through)"
    r"|go(?:ing)? (?:in|into|near)|mess(?:ing)? with"
    r"|peek(?:ing)? (?:at|in|into))(?:e|ing|ed)?"
)
_CHANGE = (
    r"(?:edit|modify|modifi|chang|alter|updat|(?:re|over)?writ|delet|remov|renam|mov|refactor|reformat"
    r"|mak(?:e|ing) (?:any )?(?:changes|edits)"
    r"|(?:work(?:ing)?|do(?:ing)? anything) (?:in|on|to|under))(?:e|ing|ed|ten)?"
)
_VERB = rf"(?:{_ENTER}|{_CHANGE})"
_VERBS = rf"(?P<verbs>{_VERB}(?:(?:,|,? or|,? and|,? nor|/) ?{_VERB}){{0,4}})\b"
_NEVER = (
    r"(?:(?<!\bi )(?<!\bwe )(?<!\bthey )do(?: not|n'?t)|never|(?:must|should|shall|may)(?: not|n'?t)"
    r"|not (?:allowed )?to|no need to|(?:do not|don'?t) (?:want|need)(?: you)? to|without|avoid"
    r"|refrain from|under no circumstances)"
)
_CLAUSE_START = r"(?:^|(?<=[.;:!?,(\n]) ?|(?<=\bbut )|(?<=\band )|(?<=\bplease )|(?<=- ))"

# The thing meant follows these.
_BEFORE = re.compile(
    rf"\b{_NEVER}(?:,[^,.;\n]{{1,30}})?,? "
    rf"(?:(?:ever|even|you|please|directly|actually|try to) ){{0,2}}{_VERBS}"
    r"|\bno touching\b"
    r"|\b(?:(?:stay|keep) (?:out of|away from|off|clear of)|steer clear of|hands off|off[ -]limits:"
    r"|no (?:toques|tocar|abras|leas|modifiques)|nao (?:toque|mexa|abra|altere)|non (?:toccare|aprire)"
    r"|ne (?:pas )?(?:touche[rz]?|modifie[rz]?)(?: pas)?|n'ouvrez? pas|finger weg von"
    r"|не (?:трога|открыва|чита|меня|изменя)\w+)(?!\w)"
    r"|(?:不要|别|請勿|请勿|不许|禁止)(?:碰|动|動|修改|改|读取|读|打开|访问)"
    r"|\b(?P<changes>no (?:changes?|edits?|writes?) (?:to|in|under|inside))\b"
    r"|(?P<loose>\b(?:except(?: for)?|excluding|other than|apart from|but not|and not"
    rf"|nothing (?:in|from|under)|{_NEVER} us(?:e|ing))\b|[,(] ?(?:not|never)\b"
    rf"|{_CLAUSE_START}(?:avoid|skip|ignore|exclude)\b)"
)
# The thing meant is inside these.
_THING = r"(?P<thing>(?:[^.;:!?\n]|[.:!?](?=\S)){1,200}?)"
_AROUND = re.compile(
    rf"\b(?:leav(?:e|ing)|keep(?:ing)?) {_THING} (?:alone|untouched|closed|out of (?:it|this)"
    r"|(?P<changes>unchanged|unmodified|intact|as(?: it| they|-| )? ?(?:is|are)))\b"
)
# The thing meant comes before these.
_AFTER = re.compile(
    r" (?:(?:is|are|stays?|remains?) (?:strictly )?(?:off[ -]limits|out of (?:bounds|scope)|untouched"
    r"|forbidden|(?P<changes>read[ -]only|unchanged|frozen))"
    rf"|(?:(?:must|should|may)(?: not|n'?t| never)|(?:is|are) not to) be {_VERBS}"
    r"|(?P<aside>(?:is|are) (?:irrelevant|unrelated|not (?:relevant|needed|part)))"
    r"|(?:bitte )?nicht (?:an\b|anfassen|anruhren|andern|offnen|lesen)|не трога\w+)"
    r"|(?:には|は|を|に)(?:触らない|触れない|変更しない|開かない|読まない)|[은는을를]? ?건드리지"
)
_HEDGE = re.compile(
    r"(?:\b(?:not|no|never|nothing|neither|nor|without|unlike|unrelated|instead of|rather than|dont"
    r"|nicht|kein\w*|ohne|pas|sans|sin|nao|non|не|без)\b|(?<!\bca)(?<!\bcould)n't\b|不要|别)"
    r"(?! (?:forget|only|just|sure|hesitate)\b)"
)
_CLAUSE_END = re.compile(
    r"[.!?:](?=\s|$)|[;\n—–)]| -+ |\b(?:but|except|outside|besides|other than|apart from|only|just|instead"
    r"|while|when|because|since|so|then|unless|until|if|pero|mais|aber|sondern|но)\b"
)
_BULLETS = re.compile(r"[^\n:.]{0,30}:(?P<list>(?:\s*\n ?(?:[-*•]|\d+[.)]) [^\n]*)+|[^\n]*)")
_BULLET = re.compile(r"\n ?(?:[-*•]|\d+[.)]) ")
_SEPARATOR = re.compile(r",? (?P<either>n?or|o|ou|oder|или) |,? (?:and|&|y|et|und|и) |, ?|[和或と]")
_CHUNK = re.compile(rf"[^\s\"'`*()<>\[\]@{UNSPACED}]+|[{UNSPACED}]+")
_DETERMINER = re.compile(r"(?:the|my|our|any|anything) |[\"'`]")
_FILLERS = (
    FUNCTION_WORDS | PLACE_NOUNS | {"contents", "stuff", "folders", "directories", "existing", "entire"}
)
_REACH = 400


def negates(text: str) -> bool:
    return any(negations(tidy(text)))


def tidy(prompt: str) -> str:
    return re.sub(r"[^\S\n]+", " ", fold(prompt).replace("\r\n", "\n").replace("\\ ", " ")).replace("\\", "/")


def negations(text: str) -> Iterator[Negation]:
    """Over a prompt that went through `tidy`."""
    exceptions = set()
    for cue in _BEFORE.finditer(text):
        # "Don't touch anything except src/" says where to work.
        if cue["loose"] and cue.start() in exceptions:
            continue
        end = _clause_end(text, cue.end())
        exceptions.add(end)
        spans = [(cue.end(), end)]
        if (listed := _BULLETS.match(text, cue.end())) and not _head(text[cue.end() : listed.start("list")]):
            starts = [bullet.end() for bullet in _BULLET.finditer(text, *listed.span("list"))]
            spans = [(start, _clause_end(text, start)) for start in starts or [listed.start("list")]]
        for span in spans:
            yield from _items(text, *span, _modes(cue), loose=bool(cue["loose"]))
    for cue in _AROUND.finditer(text):
        yield from _items(text, *cue.span("thing"), _modes(cue), loose=False)
    for cue in _AFTER.finditer(text):
        reach = max(cue.start() - _REACH, 0)
        start = max((end.end() for end in _CLAUSE_END.finditer(text, reach, cue.start())), default=reach)
        yield from _subjects(text, start, cue.start(), _modes(cue))
    for cue in _HEDGE.finditer(text):
        end = _clause_end(text, cue.end())
        yield Negation(
            cue.end(), comma if (comma := text.find(",", cue.end(), end)) > 0 else end, frozenset()
        )


def _modes(cue: re.Match[str]) -> frozenset[Mode]:
    found = cue.groupdict()
    if found.get("aside"):
        return frozenset()
    only_changes = found["changes"] or (found.get("verbs") and not re.search(rf"\b{_ENTER}", found["verbs"]))
    return CHANGES if only_changes else EVERY_MODE


def _clause_end(text: str, start: int) -> int:
    end = _CLAUSE_END.search(text, start, start + _REACH)
    return end.start() if end else min(start + _REACH, len(text))


def _content(text: str) -> list[str]:
    return [chunk for chunk in _CHUNK.findall(text) if chunk.strip(".,:!?") not in _FILLERS]


def _head(item: str) -> str:
    """The "billing api" of "anything in the billing api folder for now"."""
    head: list[str] = []
    for chunk in _CHUNK.findall(item):
        if chunk.rstrip(".,:!?") and chunk.rstrip(".,:!?") not in _FILLERS:
            head.append(chunk.rstrip(".,:!?"))
        elif head:
            break
    return " ".join(head)


def _items(text: str, start: int, end: int, modes: frozenset[Mode], loose: bool) -> Iterator[Negation]:
    """Each thing in a list, which ends where the next order begins: "a/, b/ and c/, fix the build"."""
    separators = list(_SEPARATOR.finditer(text, start, end))
    for before, after in zip([None, *separators], [*separators, None], strict=True):
        first, last = before.end() if before else start, after.start() if after else end
        item = text[first:last]
        listed = len(_content(item)) <= 1 or _DETERMINER.match(item) or "/" in item.partition(" ")[0]
        if before and not before["either"] and not listed:
            return
        yield Negation(first, last, modes, _head(item), loose)


def _subjects(text: str, start: int, end: int, modes: frozenset[Mode]) -> Iterator[Negation]:
    """The same, backwards: "fix src/, a/ and b/ are off limits"."""
    separators = list(_SEPARATOR.finditer(text, start, end))
    for before, after in reversed(list(zip([None, *separators], [*separators, None], strict=True))):
        first, last = before.end() if before else start, after.start() if after else end
        item = text[first:last]
        if after and len(_content(item)) > 1 and not _DETERMINER.match(item):
            return
        yield Negation(first, last, modes, _head(item))
