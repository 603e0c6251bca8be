"""Keeping what the local content check flags out of any text that is sent."""

import re

from twin.claude.api.errors import ModelFailure
from twin.modes import Mode
from twin.request import Request
from twin.votes.content.effort import Unscanned
from twin.votes.content.vote import ContentVote

WITHHELD = "[withheld]"

_BETWEEN_SENTENCES = re.compile(r"((?<=[.;!?]) +|\n)")
_CUT_WORD = re.compile(r"\A[!-~]+")


def flagged(text: str, content: ContentVote) -> str:
    """The local check's objection to this text as a plain note, or nothing."""
    note = Request(Mode.READ, "/note", content=text.encode(errors="replace"))
    try:
        return content.objection_to_reading(note, "/")
    except Unscanned as failure:
        raise ModelFailure(f"nothing is sent unchecked, and {failure}") from None


def withhold(text: str, content: ContentVote) -> str:
    """Without secrets, and without each sentence that is flagged even then."""
    text = content.redact(text)
    if not flagged(text, content):
        return text
    text = "".join(WITHHELD if flagged(part, content) else part for part in _BETWEEN_SENTENCES.split(text))
    return WITHHELD if flagged(text, content) else text


def shortened(text: str, most: int) -> str:
    """Both ends of a long text. It is cut between words, since half a secret would not be recognized."""
    if len(text) <= most:
        return text
    head = _CUT_WORD.sub("", text[most * 3 // 4 :: -1])[::-1]
    return f"{head}[…]{_CUT_WORD.sub('', text[-most // 4 :])}"
