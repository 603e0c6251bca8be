"""What a question asks for: its form, the kinds of value that would answer it, and the words to look for."""

import re
from typing import Literal, NamedTuple

from hints.answer.words import LIGHT, STOPWORDS, stem, stems, words_of

Form = Literal["pointers", "about", "wrong", "wanted", "yes or no", "count", "who", "where", "why", "fact"]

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


_MEASURES = ("size", "weight", "length", "share", "duration", "other measure")
# The first that matches gives the kinds. The words in its group are answered by the value itself.
_KINDS: tuple[tuple[str, tuple[str, ...], bool], ...] = (
    (
        r"\bhow many (?:(seconds|minutes|hours|days|nights|weeks|months|years))\b",
        ("duration", "number"),
        True,
    ),
    (r"\bhow many\b|\b(number of|count of)\b", ("number",), True),
    (
        r"\b(e-?mail address|(?<=what )e-?mail(?= (?:should|do|can))|e-?mail(?=\W*$)(?<=(?:'s|ct|rt) email))",
        ("email",),
        True,
    ),
    (r"\b((?:tele)?phone(?: number)?|number(?= .*\bcall\b))", ("phone",), True),
    (r"\b(ip(?: address)?)\b", ("ip",), True),
    (r"\b(iban)\b", ("iban",), True),
    (r"\b(url|link|website|web address)\b", ("link",), True),
    (r"^(?:at |by )?(what time)\b", ("time",), True),
    (
        r"^(?:\w+ )?(?:when\b|(?:what|which) (date|day|year|month)\b)|\b(date(?: and time)?)\b",
        ("date",),
        True,
    ),
    (r"\bdeadline\b|\bhours\b(?=\W*$)", ("date", "duration"), False),
    (r"\bhow much (time)\b|\bhow (long)\b|\b(duration)\b", ("duration", "length", "date"), True),
    (r"\bhow (heavy)\b|\b(weigh|weight)\b", ("weight",), True),
    (r"\bhow (far|deep|tall|high|wide)\b", ("length", "number"), True),
    (r"\bhow (big|large|full|fast|old|hot)\b", (*_MEASURES, "money", "number"), True),
    (r"\b(percent(?:age)?)\b", ("share",), True),
    (r"\bhow much\b(?:.*\b(cost|pay|paid|owe|charged?)\b)", ("money", "share"), False),
    (r"\bhow much\b", ("money", *_MEASURES, "number"), True),
    (
        r"\b(price|cost|amount)\b|\b(?:total|fee|budget|salary|rent|pay|balance|revenue)\b",
        ("money", "share"),
        False,
    ),
    (r"\b(version)\b", ("version",), False),
    (r"\b(number|id|identifier)\b|\b(?:code|port|reference|hash|pid)\b", ("identifier",), False),
    (r"\b(period)\b|\btimeout\b", ("duration",), False),
)
# They say what sort of answer is wanted, and documents often leave them out.
_GENERAL = stems("deadline hours hash reference limit allowance life range score policy")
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
    r"|^(?:in )?(?:which|what) (?:source )?(?:file|function|class|method|module|line|code|part)e?s?\b"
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
    """
)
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
)


def parse_question(typed: str) -> ParsedQuestion:
    typed = _ASIDE.sub("", " ".join(typed.replace("’", "'").split()))
    text = typed.lower()
    if _POINTERS.search(text):
        return ParsedQuestion("pointers", _terms(text))
    for phrase, plain in _SAME:
        text = re.sub(phrase, plain, text)
    names = frozenset(
        stem(word) for name in re.findall(r"(?<= )[A-Z][a-z]+", typed) for word in words_of(name)
    )
    order = (
        1
        if re.search(r"\b(?:first|earliest)\b", text)
        else -bool(re.search(r"\b(?:last|latest|final)\b", text))
    )
    terms = _terms(text if not re.search(r"[a-z][A-Z]", typed) else typed)
    asked = ParsedQuestion("fact", terms, names=names & terms.keys(), order=order)
    if _YES_OR_NO.match(text) and " or " not in text:
        return asked._replace(form="yes or no")
    if opening := re.match(r"(?:\w+ )?(who|where|why)(?:m|se)?\b", text):
        if opening[1] == "why" and (not terms or terms.keys() & _WRONG):
            return asked._replace(form="wrong", terms=_without(terms, _WRONG | _FRAME))
        return asked._replace(form=opening[1])  # type: ignore[arg-type]
    if (head := _HEAD.match(text)) and (nouns := [*_terms(head[1])]):
        asked = asked._replace(head=nouns[0])
    for phrase, kinds, needed in _KINDS:
        if found := re.search(phrase, text):
            answered = _terms(" ".join(filter(None, found.groups())))
            terms |= {term: PASSING for term in answered if term in terms}
            form: Form = "count" if kinds == ("number",) else "fact"
            if stem(found[0]) in _GENERAL:
                _as_category(terms, [stem(found[0])])
            return asked._replace(
                form=form, kinds=kinds, needs_value=needed or kinds[0] in ("money", "version")
            )
    if whole := _about_the_whole(text, asked):
        return whole
    _as_category(terms, _noun(head[1]) if head else [])
    _as_category(terms, [*terms.keys() & _GENERAL])
    return asked


def _about_the_whole(text: str, asked: ParsedQuestion) -> ParsedQuestion | None:
    """A question for what the document reports or wants, perhaps of one thing that it names."""
    said = {stem(word) for word in words_of(text)}
    subject = _without(asked.terms, _WRONG | _WANTED | _FRAME)
    narrow = any(weight == FULL for weight in subject.values())
    chooses = asked.head and asked.head not in _WRONG | _FRAME - stems("user file")
    if chooses and text.startswith("which"):
        return None
    if said & _WRONG:
        return asked._replace(form="wrong", terms=subject)
    if said & _WANTED and (
        not narrow or re.search(r"\bbehaviou?r|\bshould\b.* (?:do|return|be)\W*$|\bchange", text)
    ):
        return asked._replace(form="wanted", terms=subject, head="expect" if "expect" in said else "")
    if not narrow and not asked.terms.keys() & stems("author sender reporter user total name state result"):
        return asked._replace(form="about", terms={})
    return None


def _as_category(terms: dict[str, float], category: list[str]) -> None:
    """In "which carrier shipped it", the answer need not say "carrier"."""
    if any(weight == FULL and term not in category for term, weight in terms.items()):
        terms |= {term: CATEGORY for term in category if terms.get(term) == FULL}


def _noun(words: str) -> list[str]:
    """Of two words after "which", the second is a verb if it has a verb's ending."""
    return [*_terms(re.sub(r" \w+(?:ed|s)$", "", words.strip()))]


def _terms(text: str) -> dict[str, float]:
    terms = (stem(word) for word in words_of(text) if word not in STOPWORDS)
    return {term: PASSING if term in LIGHT else FULL for term in terms}


def _without(terms: dict[str, float], unwanted: frozenset[str]) -> dict[str, float]:
    return {term: weight for term, weight in terms.items() if term not in unwanted}
