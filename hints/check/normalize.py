"""The form in which a hint is counted, judged and delivered: one line, with nothing unseen in it."""

import re
import unicodedata

_ESCAPE_SEQUENCE = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]")
# Blank on the screen, although Unicode files them as letters, marks or symbols.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\ufffd"
    "\U0001d159\U000e0100-\U000e01ef]"
)


def normalize(text: str, unseen: str = "") -> str:
    """NFKC, with single spaces. Each control or invisible character is replaced by `unseen`."""
    spaced = " ".join(_BLANK.sub(unseen, _ESCAPE_SEQUENCE.sub(unseen, text)).split())
    visible = "".join(letter if letter.isprintable() else unseen for letter in spaced)
    return " ".join(unicodedata.normalize("NFKC", visible).split())
