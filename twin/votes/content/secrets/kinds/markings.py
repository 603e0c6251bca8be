"""Documents that are marked privileged or confidential, as opposed to texts that use those words."""

import re
from html import unescape

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre, words
from twin.votes.content.secrets.hit import Hit

MARKING = (
    r"(?i)(confidential|privileged|client privilege\b|work[ -]product|eyes only|c o n f i d e n t i a l)"
)

# A marking is a phrase of these words alone, set apart from whatever else is on its line.
_BANNER_WORDS = words(
    """advice and anticipation attorney attorneys attorney's business client commercial commercially
    communication communications company confidential contains copy counsel disclose distribute distribution
    do doctrine document draft eyes for forward highly in information internal is lawyer legal legally
    litigation material memo memorandum not of only or order personal prepared private privilege privileged
    product proprietary protected protective restricted sensitive settlement share solicitor strictly subject
    the to use work"""
)
_BREAK = lazy_pattern(r"""\s[-/]+\s|--|[|:;,.!—–·•\t()\[\]<>"]|\s{3}""")
_LEGAL = lazy_pattern(
    r"PRIVILEGED\W+(?:AND\W+)?CONFIDENTIAL|CONFIDENTIAL\W+(?:AND\W+)?PRIVILEGED"
    r"|ATTORNEY\W+CLIENT\W+PRIVILEGE|ATTORNEY\W+WORK\W+PRODUCT|ATTORNEY\S*\s+EYES\s+ONLY"
)
_DECLARATION = lazy_pattern(
    r"(?i)\bthis (?:document|memo|memorandum|letter|report|file|note|communication) (?:is|contains) "
    r"(?:strictly |highly |protected by (?:the )?)?(?:attorney.)?(?:confidential|privileged|client privilege)"
)
_FIELD = lazy_pattern(r"(?i)\W*(?:subject|re|classification|sensitivity|status|marking|label)\W*:")
_LICENCE_NAME = lazy_pattern(r"licen[cs]e|notice|copying|copyright|eula|third")
_LICENCE_TEXT = lazy_pattern(
    rb"(?i)permission is hereby granted|licensed (?:under|to)|redistribution and use|licen[cs]e agreement"
    rb"|without warrant|unauthori[sz]ed copying"
    rb"|(?:non-?exclusive|limited|grants? you a)[\w ,-]{0,60} licen[cs]e"
)
_OF_A_FOOTER = lazy_pattern(r"(?i)\bpage\W{0,3}(?:\d|page\b)|©|\bcopyright\b|\b\d+ of \d+\b")
_OPPOSITE = lazy_pattern(
    rb"(?im)^([^\w\n]*+)(?:public|unclassified|unprivileged|non-?confidential)[^\w\n]*+$"
)
_HEAD_BYTES = 600


def is_marked(hit: Hit, context: FileKind) -> bool:
    # Many companies head every source file with such a line, and their own agents must still work on them.
    if context.genre is Genre.CODE or context.dependency or hit.encoded:
        return False
    if "&" in hit.before or "&" in hit.after:
        before, after = (unescape(side).replace("\xa0", " ").encode() for side in (hit.before, hit.after))
        lead = b"\n" * min(max(hit.start - len(before), 0), _HEAD_BYTES) + before
        hit = Hit(hit.rule, lead + hit.matched.encode() + after, len(lead), len(lead) + len(hit.matched))
    line = hit.before + hit.matched + hit.after
    if _LEGAL.search(line) and not re.search(
        r"""[a-z,] [`"“]$""", hit.before.rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ &-")
    ):
        return True
    if context.genre is Genre.CONFIG:
        return False
    if _LICENCE_NAME.search(context.name) and _LICENCE_TEXT.search(
        hit.text, max(hit.start - 4000, 0), hit.end + 4000
    ):
        return False
    return bool(_DECLARATION.search(line)) or _is_banner(hit)


def _is_banner(hit: Hit) -> bool:
    *leading, left = _BREAK.split(hit.before)
    right, *trailing = _BREAK.split(hit.after)
    word = "".join(hit.matched.split()) if hit.matched[1] == " " else hit.matched
    phrase = re.findall(r"[^\W_]+(?:'s)?", left + word + right)
    foreign = [word for word in phrase if word.lower() not in _BANNER_WORDS]
    begins_line = not re.search(r"\w", "".join(leading)) or bool(_FIELD.match(hit.before))
    ends_line = not re.search(r"\w", "".join(trailing))
    if len(phrase) == 1 and begins_line and ends_line and _is_one_level_of_several(hit):
        return False
    if not foreign and hit.matched[0].isupper() and _is_in_footer(leading + trailing):
        return True
    if hit.matched.isupper():
        # `ACME CORP CONFIDENTIAL` is one, a shouted sentence from a licence is not.
        alone = len(foreign) <= 3 and all(word[0].isupper() or word.isdigit() for word in foreign)
        return alone and "`" not in left and "_" not in left[-1:] + right[:1] and (begins_line or ends_line)
    near_the_top = hit.start < _HEAD_BYTES
    if foreign:
        named = len(phrase) <= 3 and phrase[-1] == "Confidential" and all(word.istitle() for word in phrase)
        return named and begins_line and near_the_top
    if len(phrase) > 1:
        return (begins_line or ends_line) and (phrase[0][0].isupper() or (begins_line and ends_line))
    if _FIELD.match(hit.before):
        return True
    return near_the_top and phrase[0].istitle() and (begins_line or ends_line)


def _is_one_level_of_several(hit: Hit) -> bool:
    """Its opposite is a heading or an item of the same form, and no document is both."""
    near = _OPPOSITE.finditer(hit.text[max(hit.start - 2000, 0) : hit.end + 2000])
    return any(found[1] == hit.before.encode() for found in near)


def _is_in_footer(others: list[str]) -> bool:
    """The other fields of its line are short, and one is a page's number or a copyright."""
    return all(len(field.split()) <= 6 for field in others) and any(map(_OF_A_FOOTER.search, others))
