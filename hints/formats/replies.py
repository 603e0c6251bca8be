"""The newest message of a mail: what is left without the older ones that it quotes."""

import re

_SENDER = re.compile(r"(?m)^(?:- )?From: ")
_ATTRIBUTION = re.compile(r"(?m)^(?:On .{0,200}\n)?.{0,300}\bwrote: *+$")
_QUOTED = re.compile(r"(?m)^>.*$")
# Outlook marks no line. The older message is all that follows its headers.
_OLDER_HEADERS = re.compile(r"(?m)^(?:-++ ?Original Message ?-+|From: .*\n+ ?Sent: .*)$")
HEADER_LENGTH = 2000


def without_quotes(markdown: str) -> str:
    """In anything but a mail, `>` marks a note or a prompt, and stays."""
    if not (_SENDER.search(markdown, 0, HEADER_LENGTH) or "wrote:" in markdown):
        return markdown
    if older := _OLDER_HEADERS.search(markdown, 1):
        markdown = markdown[: older.start()]
    return _ATTRIBUTION.sub("", _QUOTED.sub("", markdown))
