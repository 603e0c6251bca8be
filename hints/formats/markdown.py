"""Every kind of document is first turned into Markdown, so that one parser finds the passages."""

import re
from collections.abc import Iterable

from hints.formats.decoding import decoded
from hints.formats.records import from_csv, from_json, from_yaml
from hints.search.document import COLOUR

READ_IN_FULL = 120_000
EDGE = 20_000
MOST_HITS = 60
LONGEST_LINE = 2000
TROUBLE = ("error", "fatal", "fail", "exception", "panic")

_HEADERS = re.compile(r"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+){2,}+\r?\n")
_PAGE = re.compile(r"<(?:!doctype|html|head|body|div|p|h[1-6]|table|article|main|section|ul|\?xml)\b", re.I)


def as_markdown(document: bytes) -> str:
    text = decoded(document).lstrip()
    headers = _HEADERS.match(text)
    if headers and re.search(r"(?im)^from:", headers[0]) and _has_only_mail_headers(headers[0]):
        from hints.formats.mail import from_mail

        # Each part names its own charset, unless the whole was saved anew with a byte-order mark.
        is_as_sent = document.lstrip()[:1].isalnum()
        text = from_mail(document.lstrip() if is_as_sent else text.encode(errors="replace"))
    elif text.startswith("<") and _PAGE.search(text[:5000]):
        from hints.formats.pages import from_html

        text = from_html(text)
    elif text.startswith(("{", "[")):
        text = from_json(text) or text
    else:
        text = from_yaml(text) or from_csv(text) or text
    text = re.sub(r"<!--.*?(?:-->|\Z)", "", COLOUR.sub("", text), flags=re.DOTALL)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _has_only_mail_headers(block: str) -> bool:
    """A note typed by hand may start with `From:`, and have fields of its own that a mail's parser drops."""
    names = set(re.findall(r"(?m)^([\w-]+):", block.lower()))
    return names <= {"from", "to", "cc", "subject", "date"} or any("-" in name for name in names)


def narrowed(text: str, stems: Iterable[str]) -> str:
    """Of a long text: the start, the end, and the lines around the first and last hits of each stem."""
    if len(text) <= READ_IN_FULL:
        return text
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    spans = [(0, EDGE), (len(text) - EDGE, len(text))]
    for stem in (*stems, *TROUBLE):
        forward, backward = EDGE, len(text) - EDGE
        for _ in range(MOST_HITS):
            first, last = lowered.find(stem, forward, backward), lowered.rfind(stem, forward, backward)
            if first < 0:
                break
            spans += [_lines_around(text, first), _lines_around(text, last)]
            forward, backward = spans[-2][1], spans[-1][0]
    pieces, reached = [], 0
    for start, end in sorted(spans):
        pieces.append(("\n\n" if start > reached else "") + text[max(start, reached) : end])
        reached = max(reached, end)
    return "".join(pieces)


def _lines_around(text: str, at: int) -> tuple[int, int]:
    start, end = at, at
    for _ in range(2):
        start = max(text.rfind("\n", max(at - LONGEST_LINE, 0), max(start, 0)), at - LONGEST_LINE, 0)
        found = text.find("\n", end + 1, at + LONGEST_LINE)
        end = at + LONGEST_LINE if found < 0 else found
    return start, end
