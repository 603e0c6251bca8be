"""The text of HTML and XML, with a line for each paragraph or row and a tab after each cell."""

import html
import re

from twin.text.patterns import lazy_pattern

_TAG = lazy_pattern(r"<(/?)([A-Za-z][\w:.-]*+)([^<>]*+)>|<[!?][^<>]*+>")
_HIDDEN = lazy_pattern(r"(?is)<(script|style)\b.*?(?:</\1|\Z)")
_CELLS = frozenset(("td", "th", "w:tc", "a:tc", "table:table-cell", "table:covered-table-cell"))
_ROWS = frozenset(("tr", "w:tr", "a:tr", "table:table-row"))
# A word processor splits a line into runs at will, so other tags go without leaving a space.
_ENDS_LINE = lazy_pattern(
    r"p|br|div|h\d|li|d[dt]|title|header|footer|section|table|pre|center|caption|option|label|button|si|comment"
    r"|[wa]:(?:p|br|cr)|text:(?:p|h|line-break)|(?:dc|cp|vt|meta):.*|(?:odd|even|first)(?:header|footer)"
)
_GAPS = {"w:tab": "\t", "text:tab": "\t", "text:s": " "}
_WATERMARK = lazy_pattern(r'\bstring="([^"]*)"')
_REPEATED = lazy_pattern(r'columns-repeated="(\d{1,9})"')
_MOST_COLUMNS = 256


def text_of_html(markup: str) -> str:
    shown = _HIDDEN.sub("<", markup)
    return text_of_markup(shown if "<pre" in shown else re.sub(r"\s+", " ", shown))


def text_of_markup(markup: str) -> str:
    in_cell = False

    def spacing(tag: re.Match[str]) -> str:
        nonlocal in_cell
        name = (tag[2] or "").lower()
        if name in _CELLS:
            in_cell = not (tag[1] or tag[3].endswith("/"))
            repeated = _REPEATED.search(tag[3])
            return "\t" * (min(int(repeated[1]), _MOST_COLUMNS) if repeated else not tag[1])
        if name in _ROWS:
            in_cell = False
            return "" if tag[1] else "\n"
        if name == "v:textpath" and (watermark := _WATERMARK.search(tag[3])):
            return f"\n{watermark[1]}\n"
        if _ENDS_LINE.fullmatch(name):
            # A cell stays on its row. The gap keeps its paragraphs apart.
            return "   " if in_cell else "\n"
        return _GAPS.get(name, "")

    text = html.unescape(re.sub(r"&#\d{9,}", "", _TAG.sub(spacing, markup))).replace("\xa0", " ")
    return "\n".join(line for line in text.split("\n") if line.strip()) + "\n"
