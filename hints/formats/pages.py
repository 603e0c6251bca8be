"""HTML as the Markdown that a visitor would see. What a browser hides or strikes out is left out."""

import re
from collections.abc import Iterator

import turbohtml
from turbohtml import Element, Node, Text

_HIDES = re.compile(r"display:\s*none|visibility:\s*hidden|font-size:\s*0(?![.\d])|line-through", re.I)
_UNSEEN = frozenset(("script", "style", "template", "svg", "noscript", "nav", "select", "iframe"))
_STRUCK = frozenset(("del", "s", "strike"))
_BLOCKS = (
    *("p", "div", "section", "article", "header", "footer", "main", "aside", "address", "blockquote"),
    *("table", "figure", "figcaption", "caption", "form", "details", "hr", "button"),
)
# What a tag's start and its end become.
_MARKS = {
    **dict.fromkeys(_BLOCKS, ("\n\n", "\n\n")),
    **{f"h{level}": (f"\n\n{'#' * level} ", "\n\n") for level in range(1, 7)},
    **dict.fromkeys(("ul", "ol", "dl"), ("\n", "\n\n")),
    "title": ("\n\n# ", "\n\n"),
    "summary": ("\n\n### ", "\n\n"),
    "br": ("  \n", ""),
    "li": ("\n- ", ""),
    "dt": ("\n- ", ": "),
    "tr": ("\n|", ""),
    "td": (" ", " |"),
    "th": (" **", "** |"),
    "pre": ("\n\n```\n", "\n```\n\n"),
}
_LINK = re.compile(r"https?://\S+|mailto:[^\s?]+")
_SPACES = re.compile(r"\s+")
_LINE_WITH_TEXT = re.compile(r"(?m)^(?= *\S)")


def from_html(page: str) -> str:
    out: list[str] = []
    quotes: list[int] = []  # Where each open quotation starts in `out`.
    preformatted = in_cell = False
    for node, closing in _in_order(turbohtml.parse(page, positions=False)):
        if isinstance(node, Text):
            out.append(node.text if preformatted else _SPACES.sub(" ", node.text))
        elif (tag := node.tag) == "a":
            if link := _LINK.match(node.attr("href") or ""):
                out.append(f"]({link[0]})" if closing else "[")
        elif tag in _MARKS:
            is_cell = tag in ("td", "th")
            preformatted = not closing if tag == "pre" else preformatted
            in_cell = not closing if is_cell else in_cell and tag != "table"
            out.append(" " if in_cell and not is_cell else _MARKS[tag][closing])
            if tag == "blockquote" and not closing:
                quotes.append(len(out))
            elif tag == "blockquote":
                start = quotes.pop()
                if not (quotes or in_cell):
                    out[start:] = [_LINE_WITH_TEXT.sub("> ", "".join(out[start:]))]
    return "".join(out)


def _in_order(root: Node) -> Iterator[tuple[Element | Text, bool]]:
    """Each text, and each element at its start and at its end. A page may nest too deep to recurse."""
    waiting = [(child, False) for child in reversed(root.children)]
    while waiting:
        node, closing = waiting.pop()
        if isinstance(node, Text):
            yield node, False
        elif isinstance(node, Element) and (closing or not _is_left_out(node)):
            yield node, closing
            if not closing:
                waiting.append((node, True))
                waiting += [(child, False) for child in reversed(node.children)]


def _is_left_out(element: Element) -> bool:
    tag, style = element.tag, element.attr("style")
    return (
        tag in _UNSEEN
        or tag in _STRUCK
        or element.attr("hidden") is not None
        or bool(style and _HIDES.search(style))
    )
