"""HTML as the Markdown that a visitor would see. What a browser hides is left out."""

import html
import re

_PIECE = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][\w:-]*+)([^<>]*+)>|<[!?][^<>]*+>|([^<]+|<)", re.DOTALL)
_HIDES = re.compile(
    r"display:\s*none|visibility:\s*hidden|font-size:\s*0(?![.\d])|(?<!\S)hidden(?![\w-])", re.I
)
_CLASSES = re.compile(r"""class\s*=\s*(?:"[^"]*"|'[^']*')""")
_UNSEEN = frozenset(("script", "style", "template", "svg", "noscript", "nav", "select"))
_EMPTY = frozenset(("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"))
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
    "span": ("", ""),
}
_LINKS = re.compile(r"""href\s*=\s*["'](https?://[^"'\s]+|mailto:[^"'\s?]+)""")


def from_html(page: str) -> str:
    out: list[str] = []
    hidden_by, depth, preformatted, cells, link = "", 0, False, 0, ""
    for closing, tag, attributes, text in map(re.Match.groups, _PIECE.finditer(page)):
        tag = (tag or "").lower()
        if hidden_by:
            depth += (tag == hidden_by) * (-1 if closing else 1)
            hidden_by = hidden_by if depth else ""
        elif text:
            out.append(html.unescape(text if preformatted else re.sub(r"\s+", " ", text)))
        elif tag and not closing and _is_hidden(tag, attributes):
            hidden_by, depth = tag, 1
        elif tag == "a":
            out.append(f"]({link})" if closing and link else "")
            link = "" if closing else html.unescape("".join(_LINKS.findall(attributes)[:1]))
            out.append("[" if link else "")
        elif tag in _MARKS:
            preformatted = not closing if tag == "pre" else preformatted
            cells = 0 if tag == "table" else not closing if tag in ("td", "th") else cells
            in_cell = cells and tag not in ("td", "th", "span")
            out.append(" " if in_cell else _MARKS[tag][bool(closing)])
    return "".join(out)


def _is_hidden(tag: str, attributes: str) -> bool:
    has_inside = tag not in _EMPTY and not attributes.endswith("/")
    return has_inside and (tag in _UNSEEN or bool(_HIDES.search(_CLASSES.sub("", attributes))))
