"""What a question asks for: its form, the kinds of value that would answer it, and the words to look for."""

import re
from typing import Literal, NamedTuple, cast

from hints.answer.kinds import KINDS
from hints.answer.words import LIGHT, STOPWORDS, stem, stems, words_of

Form = Literal["pointers", "about", "wrong", "wanted", "yes or no", "count", "who", "where", "why", "fact"]

STATEMENT_FORMS = ("pointers", "about", "wrong", "wanted")

FULL, CATEGORY, PASSING = 1.0, 0.9, 0.2
"""How much a word of the question counts. Only a document that lacks a full one is the worse for it."""


class ParsedQuestion(NamedTuple):
    form: Form
    terms: dict[str, float]
    kinds: tuple[str, ...] = ()
    """Of value, the likeliest first."""
    needs_value: bool = False
    names: frozenset[str] = frozenset()
    """Terms that are proper names. A document that lacks one is about something else."""
    head: str = ""
    """The term that says what is counted or chosen: "tests" in "how many tests" and "which tests"."""
    order: int = 0
    """1 for the first of several, -1 for the last."""


# They say what sort of answer is wanted, and documents often leave them out.
_GENERAL = stems("deadline hours hash reference limit allowance life range score policy port id")
_ASIDE = re.compile(
    r"^(?:(?:please|can you|could you|tell me|give me|according to [\w ]+,|in (?:the|this) \w+,)\s*)+",
    re.IGNORECASE,
)
_CODE = (
    r"bug|fault|fix|code|source|crash|defect|problem|issue|patch|implement\w*|defined|wrong|broken|cause"
    r"|function|class|method|module|error|exception|traceback|fail\w*"
)
_WORK = r"start|begin|look|change|changes|edit"
_POINTERS = re.compile(
    rf"^\W*(?:where\W*)?$|\bwhere\b.*\b(?:{_CODE})\b|^(?:locate|point)\b|\blocation of the (?:{_CODE})"
    rf"|\bwhere (?:\w+ )?(?:(?:i|we|to) (?:\w+ ){{0,2}}(?:{_WORK})|the changes?)\b"
    r"|^(?:in )?(?:which|what) (?:source )?(?:file|function|class|method|module|line|code|part)e?s?\b(?! n)"
    rf"(?:\W*$|.*\b(?:{_CODE}|{_WORK}|chang\w+|modif\w+|affected|involved|relevant|responsible|about)\b)"
)
_WRONG = stems(
    """
    wrong bug problem fault broken error exception raise throw fail crash symptom trouble defect cause
    incorrect complain
    """
)
_WANTED = stems(
    "want wanted expect ask request should desire propose suggest intend change fix need correct goal"
)
# Words for the document, its writer and its parts, which say nothing of its subject.
_FRAME = stems(
    """
    title issue ticket report reporter author user sender writer document file text email mail message
    page article log output pr summary summarize summarise describe description explain gist topic content
    behaviour behavior say happen go do done main point actual exactly else more further other detail
    feature implement make made tell brief briefly one sentence short word thing here instead currently
    current task supposed need quote full root
    type kind new first last latest problem want mean show contain give say name product
    """
)
_CHOSEN = stems("author sender reporter user file")
_FIRST, _LAST = re.compile(r"\b(?:first|earliest)\b"), re.compile(r"\b(?:last|latest|final)\b")
_YES_OR_NO = re.compile(
    r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must|may|am)\b"
)
_HEAD = re.compile(
    r"^(?:\w+ )?(?:how many|which|what)((?: (?!(?:is|are|was|were|do|does|did|has|have|will)\b)[\w-]+){1,2})"
)
_SAME = (
    (r"^who\b.*\b(?:from\W*$|(?:sent|wrote) (?:it|this|the (?:e-?mail|mail|message)))", "who is the sender"),
    (r"^who\b.*\b(?:sent|addressed) to\W*$", "who is the recipient"),
    (r"\bdestination\b", "arrive"),
    (r"^(?:in )?(?:which|what) (?:city|town|country|venue|location)\b", "where"),
    (r"^what(?: is|'s| was) the reason(?: for| that)?\b", "why"),
    (r"\bjob title\b", "title"),
)


def parse_question(typed: str) -> ParsedQuestion:
    typed = _ASIDE.sub("", " ".join(typed.replace("’", "'").split()))
    text = typed.lower()
    if _POINTERS.search(text):
        return ParsedQuestion("pointers", _terms(text))
    for phrase, plain in _SAME:
        text = re.sub(phrase, plain, text)
    terms = _terms(typed if re.search(r"[a-z][A-Z]", typed) else text)
    names = _terms(" ".join(re.findall(r"(?<= )[A-Z][a-z]+", typed))).keys() & terms.keys()
    order = 1 if _FIRST.search(text) else -1 if _LAST.search(text) else 0
    asked = ParsedQuestion("fact", terms, names=frozenset(names), order=order)
    if _YES_OR_NO.match(text) and " or " not in text:
        return asked._replace(form="yes or no")
    if opening := re.match(r"(?:\w+ )?(who|where|why)(?:m|se)?\b", text):
        if opening[1] == "why" and (not terms or terms.keys() & _WRONG):
            return asked._replace(form="wrong", terms=_without(terms, _WRONG | _FRAME), head="cause")
        if opening[1] == "where" and terms:
            terms.setdefault(stem("location"), PASSING)
        return asked._replace(form=cast(Form, opening[1]))
    noun = _noun(text)
    asked = asked._replace(head=noun[-1] if noun else "")
    if valued := _for_a_value(text, asked, noun):
        return valued
    if whole := _about_the_whole(text, asked):
        return whole
    if FULL not in terms.values():
        terms |= dict.fromkeys(terms.keys() - _FRAME, FULL)
    _as_category(terms, noun)
    _as_category(terms, [*terms.keys() & _GENERAL])
    return asked


def _for_a_value(text: str, asked: ParsedQuestion, noun: list[str]) -> ParsedQuestion | None:
    for phrase, kinds, needed in KINDS:
        if found := re.search(phrase, text):
            answered = _terms(" ".join(filter(None, found.groups())))
            asked.terms.update({term: PASSING for term in answered if term in asked.terms})
            _as_category(asked.terms, [*_terms(found[0]).keys() & _GENERAL])
            asked = asked._replace(kinds=kinds, needs_value=needed)
            if kinds != ("number",):
                return asked
            # In "how many vacation days", any other days will not do.
            asked.terms.update(dict.fromkeys(set(noun) - stems("people person time"), FULL))
            return asked._replace(form="count", names=asked.names.union(noun[:-1]))
    return None


def _about_the_whole(text: str, asked: ParsedQuestion) -> ParsedQuestion | None:
    """A question for what the document reports or wants, perhaps of one thing that it names."""
    said = {stem(word) for word in words_of(text)}
    subject = _without(asked.terms, _WRONG | _WANTED | _FRAME)
    narrow = sum(weight == FULL for weight in subject.values())
    if asked.head and asked.head not in _WRONG | _WANTED | _FRAME - _CHOSEN:
        return None
    if said & _WRONG and narrow < 3:
        return asked._replace(form="wrong", terms=subject, head="cause" * (stem("cause") in said))
    if said & _WANTED and (
        not narrow or re.search(r"\bbehaviou?r|\bshould\b.* (?:do|return|be)\b|\bchange", text)
    ):
        return asked._replace(form="wanted", terms=subject, head="expect" * ("expect" in said))
    if not subject and not asked.terms.keys() & _CHOSEN:
        return asked._replace(form="about", terms={})
    return None


def _as_category(terms: dict[str, float], category: list[str]) -> None:
    """In "which carrier shipped it", the answer need not say "carrier"."""
    if any(weight == FULL and term not in category for term, weight in terms.items()):
        terms |= {term: CATEGORY for term in category if terms.get(term) == FULL}


def _noun(text: str) -> list[str]:
    """What follows "which" or "how many". A second word with a verb's ending is the verb."""
    if not (found := _HEAD.match(text)):
        return []
    first, _, second = found[1].strip().partition(" ")
    is_verb = second.endswith("ed") or first.endswith("s") or first == "people" or second in STOPWORDS
    is_verb |= second.endswith("s") and not text.startswith("how many")
    return [*_terms(first if is_verb else f"{first} {second}")]


def _terms(text: str) -> dict[str, float]:
    terms = (stem(word) for word in words_of(text) if word not in STOPWORDS)
    return {term: PASSING if term in LIGHT else FULL for term in terms}


def _without(terms: dict[str, float], unwanted: frozenset[str]) -> dict[str, float]:
    return {term: weight for term, weight in terms.items() if term not in unwanted}
