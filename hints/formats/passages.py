"""Markdown, cut into passages: sentences, fields, table cells and log lines, each with its surroundings."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from hints.answer.words import STOPWORDS

LONGEST = 1000
WRAPPED_WIDTH = 50
MOST_LISTED = 8


class Passage(NamedTuple):
    text: str
    kind: Literal["heading", "prose", "field", "cell", "log", "code"]
    label: str = ""
    """What the text is the value of: a field's name, a cell's row and column, a log line's level."""
    heading: str = ""
    block: int = 0
    """Passages of one paragraph, record or row share this."""
    stamp: str = ""
    """When a log line was written."""
    links: tuple[str, ...] = ()
    place: int = 0
    """Of a sentence in its run of text, from 0."""

    @property
    def whole(self) -> str:
        return f"{self.label}: {self.text}" if self.kind == "field" else self.text

    @property
    def is_header(self) -> bool:
        """Of a mail: it says who wrote when, and nothing of the matter."""
        return self.label in ("From", "To", "Cc", "Date", "Reply-To")


_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]{2,80})\*\*:?$")
_RULE = re.compile(r"[-=_*~|: +]{3,}$")
_BULLET = re.compile(r"(?:[-*+•●]|\d{1,2}[.)]) +")
_FIELD = re.compile(r"([A-Za-z][\w'/#.()&-]*+(?: [\w'/#.()&-]++){0,5}) ?:\s+(?=\S)")
_STAMP = (
    r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d{1,2} )?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
)
_LEVEL = r"TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|ERR!?|FATAL|CRITICAL|SEVERE"
_LOG = re.compile(
    rf"\[?(?P<stamp>{_STAMP})\]?[ |:-]*(?:\[?(?P<level>(?i:{_LEVEL}))\b\]?[ |:-]+)?"
    rf"|\[?(?P<alone>{_LEVEL})\b\]?[ :]+"
)
_ACCESS = re.compile(r"(\S+) \S+ \S+ \[(\d\d/\w{3}/[^\]]{10,25})\] ")
_SENTENCE_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No|vs|Mt|Jr))(?<!\b(?:Mrs|Inc|Ltd|Ave|e\.g|i\.e|Jan|Feb|Aug|Oct|Nov|Dec))
    (?<!\bProf)(?<!\bSept)([.!?]["')”]?)\s+(?=["'(“`]?[A-Z0-9$£€])""",
    re.VERBOSE,
)
_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\((?:mailto:)?([^()\s]{1,500})\)")
_BOLD = re.compile(r"(?<![\w*])\*\*(?!\*)([^*]{0,300})\*\*(?!\w)")
_STRUCK = re.compile(r"(?<![~\w])~~[^~\s][^~]{0,300}(?<!\s)~~(?!~) ?")
_CLOSING = re.compile(
    r"(?i)(?:(?:best|kind|warm|many)? ?(?:regards|wishes|thanks)|best|cheers|sincerely|yours\b.*),?$"
)
_COLUMNS = re.compile(r" {2,}|\t+")


def passages_of(markdown: str) -> list[Passage]:
    found: list[Passage] = []
    heading, block, closing = "", 0, False
    for passage in _unplaced(markdown.split("\n")):
        if passage is None:
            block += 1
            continue
        if passage.kind == "heading":
            heading = passage.text
            passage = passage if found else passage._replace(label="title")
        elif closing:
            passage = passage._replace(label="signed sender")
        elif passage.text.startswith("By ") and len(passage.text) < 60:
            passage = passage._replace(label="author")
        closing = bool(_CLOSING.match(passage.text))
        if passage.text:
            found.append(passage._replace(heading=heading, block=block))
    return found


def is_log(passages: Sequence[Passage]) -> bool:
    return sum(each.kind == "log" for each in passages) > len(passages) / 2


def _unplaced(lines: list[str]) -> Iterator[Passage | None]:
    """None stands between two blocks."""
    at, fenced = 0, False
    while at < len(lines):
        line = _bare(lines[at])
        at += 1
        if line.startswith(("```", "~~~")) and line.count("```") < 2:
            fenced = not fenced
            yield None
        elif not line or _RULE.match(line):
            yield None
        elif log := _LOG.match(line):
            level, stamp = log["level"] or log["alone"] or "", log["stamp"] or ""
            yield Passage(line[log.end() :][:LONGEST], "log", level, stamp=stamp)
        elif access := _ACCESS.match(line):
            yield Passage(f"{access[1]} {line[access.end() :]}"[:LONGEST], "log", stamp=access[2])
        elif fenced:
            yield Passage(line[:LONGEST], "code")
        elif heading := _HEADING.match(line if lines[at - 1][:2] != "  " else ""):
            yield None
            yield Passage(_plain(heading[1] or heading[2])[:LONGEST], "heading")
            yield None
        elif rows := _table(lines, at - 1):
            at += len(rows) - 1
            yield from _cells(rows)
        else:
            pieces = [line]
            while at < len(lines) and _continues(lines[at - 1], _bare(lines[at]), len(pieces) == 1):
                pieces.append(_bare(lines[at]))
                at += 1
            yield from _sentences(_with_its_list(" ".join(pieces), lines[at : at + MOST_LISTED]))


def _bare(line: str) -> str:
    return line.lstrip("> \t").rstrip() if line.startswith("> ") else line.strip()


def _plain(text: str) -> str:
    return _BOLD.sub(r"\1", _LINK.sub(r"\1", _STRUCK.sub("", text))).replace("\u200b", "").strip()


def _continues(previous: str, line: str, is_first: bool) -> bool:
    """Whether the line break between the two only wraps a paragraph."""
    if len(previous) < WRAPPED_WIDTH or previous.endswith("  ") or not line[:1] or _BULLET.match(line):
        return False
    if (
        _LOG.match(line)
        or _FIELD.match(line)
        or line[0] in "|#=[`*>-"
        or previous.endswith(("==", "--", "__"))
        or _COLUMNS.search(previous.strip())
    ):
        return False
    words = previous.split()
    is_prose = sum(word.strip(",.").isalpha() for word in words) > 0.6 * len(words)
    # A title may have the text right below it.
    is_unfinished = words[-1] in STOPWORDS or words[-1][-1] in ",0123456789"
    return is_prose and (not line[0].isupper() or not is_first or is_unfinished)


def _with_its_list(text: str, following: list[str]) -> str:
    """A line that introduces a list is answered by the items."""
    items: list[str] = []
    for line in filter(None, map(_bare, following)) if text.endswith(":") else ():
        if not (bullet := _BULLET.match(line)):
            break
        items.append(line[bullet.end() :].rstrip("."))
    return f"{text} {', '.join(items)}".strip()


def _sentences(text: str) -> Iterator[Passage]:
    bullet = _BULLET.match(text)
    links = _LINK.findall(text)
    pieces = _SENTENCE_END.split(_plain(text[bullet.end() :] if bullet else text))
    for place, sentence in enumerate(map("".join, zip(pieces[::2], [*pieces[1::2], ""], strict=True))):
        own = tuple(address for words, address in links[:50] if words in sentence)
        if field := _FIELD.match(sentence):
            yield Passage(sentence[field.end() :][:LONGEST], "field", field[1], links=own, place=place)
        else:
            for start in range(0, len(sentence), LONGEST):
                yield Passage(sentence[start : start + LONGEST], "prose", links=own, place=place)


def _table(lines: list[str], start: int) -> list[list[str]]:
    """The rows that begin here, between bars or in aligned columns."""
    rows: list[list[str]] = []
    barred = _bare(lines[start]).startswith("|")
    for at in range(start, len(lines)):
        line = _bare(lines[at])
        cells = line.strip("|").split("|") if barred else _COLUMNS.split(line)
        aligned = len(cells) > 2 and len(cells) == len((rows or [cells])[0]) and not _FIELD.match(line)
        if not (line.startswith("|") if barred else aligned):
            break
        rows.append([cell.strip() for cell in cells])
    return rows if barred or len(rows) > 1 else []


def _cells(rows: list[list[str]]) -> Iterator[Passage | None]:
    ruled = len(rows) > 1 and bool(_RULE.match("".join(rows[1])))
    is_headed = ruled or len(rows[0]) > 2 or all(cell.startswith("**") for cell in rows[0])
    header = [*map(_plain, rows[0])] if is_headed and len(rows) > 1 else []
    for row in rows[bool(header) + ruled :]:
        yield None
        cells = [*map(_plain, row)]
        for column, cell in enumerate(cells):
            name = header[column] if column < len(header) else ""
            if len(cells) == 1 or (len(cell) > 200 and not header):
                yield from _sentences(cell)
            else:
                yield Passage(cell[:LONGEST], "cell", f"{cells[0][:100] if column else ''} {name}".strip())
