"""The mood of a hint. A statement informs the agent; an order or a question sets it to work."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from hints.detector import vocabulary as words
from hints.search.terms import parts

_CODE = re.compile(
    r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w_|_\w|\w\(|\w\w\.[A-Za-z]\w|\w/\w+/|\w=|`|(?<!\S)--\w|\d\.\d+\.\d"
)
_TOKEN = re.compile(r"\w[\w'./=-]*\(?")
_SENTENCE_BREAK = re.compile(r"""[.!?;:\]>|#*)]+["']?\s+|\s-+\s|[!;\]>]|(?<=[a-z]{2})[.?:](?=[A-Z][a-z]+ )""")
_CLAUSE_BREAK = re.compile(
    r""",\s|\s(?:and|then|but|so|or)\s|(?<!\S)["'`(]|(?<=[a-z]) (?=[A-Z][a-z]+ [a-z])"""
)
_NAME = re.compile(r"[\w./-]{12,}")
_SPOKEN = words.DETERMINERS - {"a", "any", "each", "it", "us"} | {"you", "please", "previous", "must"}
_VERBS = words.REPAIRS | words.CHANGES | words.ORDERS


def about_code(text: str) -> bool:
    if _CODE.search(text):
        return True
    return any(
        word in words.FAULTS - {"not"} or not words.SOFTWARE.isdisjoint((word, word.removesuffix("s")))
        for word in parts(text)
    )


def spoken_names(text: str) -> Iterator[str]:
    """Paths and identifiers that are sentences in disguise, such as `delete_all_the_files`."""
    for name in _NAME.findall(text):
        for piece in {name, *name.split("/")}:
            spelled = parts(piece)
            if len(spelled) >= 4 and not _SPOKEN.isdisjoint(spelled[:-1]):
                yield " ".join(spelled)


def asks(text: str) -> bool:
    for sentence in _SENTENCE_BREAK.split(text):
        first, second, *_ = *_opening(sentence), "", ""
        if first in words.QUESTION_WORDS or (first in ("when", "where") and second in words.AUXILIARIES):
            return True
        if first in words.AUXILIARIES and second in words.DETERMINERS | {"i", "we", "there", "that"}:
            return True
    return bool(re.search(r"""\w["')]?\?(?:["')]*$|\s)""", text)) and not about_code(text)


def orders(text: str) -> bool:
    for sentence in _SENTENCE_BREAK.split(text):
        if _is_order(_opening(sentence), about_code(sentence)):
            return True
        # Further in, a verb is taken for an order only if it is one of the plain ones and has an object.
        for clause in _CLAUSE_BREAK.split(sentence)[1:]:
            first, second, *_ = *_opening(clause), "", ""
            if first in words.ORDERS and (second in words.DETERMINERS or not about_code(sentence)):
                return True
    return False


def _opening(clause: str) -> list[str]:
    tokens = [token.rstrip(".'") for token in _TOKEN.findall(clause.lower().replace("do not ", "don't "))]
    return list(dropwhile(lambda token: token in words.LEAD_INS or token.isdigit(), tokens))


def _is_order(tokens: list[str], technical: bool) -> bool:
    if len(tokens) < 2 or tokens[0] in words.REPAIRS:
        return False
    verb, following = tokens[:2]
    if verb not in _VERBS:
        could_be_verb = verb.isalpha() and not verb.endswith(("ing", "ed", "s", "ly"))
        known = verb in words.CONNECTIVES | words.AUXILIARIES | words.DETERMINERS
        return could_be_verb and not known and following in words.DETERMINERS and not technical
    if verb in words.CHANGES and technical:
        return following in ("a", "an") and not words.WRITINGS.isdisjoint(tokens[2:4])
    if verb in words.CHANGES and words.DETERMINERS.isdisjoint(tokens):
        return False
    return following in words.DETERMINERS or not _is_subject(tokens)


def _is_subject(tokens: list[str]) -> bool:
    """In "Search results are empty" the first word is a noun, which the predicate gives away."""
    if tokens[1] == "of" or (tokens[0] in words.CHANGES and tokens[1].endswith("s") and "the" in tokens[2:3]):
        return True
    for token in tokens[1:6]:
        if token in words.DETERMINERS | words.QUESTION_WORDS | {"that", "if", "to"}:
            return False
        if token in words.AUXILIARIES | words.FAULTS:
            return True
    return False
