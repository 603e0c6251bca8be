"""The hosts in the user's own words, and what they said about each."""

import re
from collections.abc import Iterator

from twin.hosts.destination import LOCALHOST, Destination, literal, of_url, plain_host
from twin.modes import Mode, Stance
from twin.prompt.intent import intents

_MOST_HOSTS, _CLAUSE = 50, 80
# "Do not post to it" forbids only some uses, and a connection cannot be opened for the others alone.
_ends_negated = re.compile(r"(?i)(\b(not|never|dont)|n['’]t)\b(?:(?![.,;:!?]\s).)*\Z").search
_mentions = re.compile(
    r"""(?P<url>\b[a-z][a-z+]{1,15}://[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?])
    | (?<![\w@./\\~$-]) (?P<host>[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}) (?::(?P<port>\d{2,5}))?
      (?![\w(@-]|\.\w)""",
    re.VERBOSE | re.IGNORECASE,
).finditer
# Anybody can register `install.sh` or `logger.info`. Without a scheme, only these plainly mean a host.
_is_plainly_host = re.compile(
    r".+\.(com|org|net|edu|gov|example|test|internal|corp|lan)"
    r"|(www|docs?|api)\.[^.]+\.(?!(py|sh|md|rs|pl|ts|js|id|go|rb|cc|ml|tf)$)([a-z]{2}|dev|app|cloud)"
).fullmatch


def hosts_in(prompt: str) -> Iterator[tuple[Destination, Stance]]:
    """A port of 0 stands for any. A bare name in passing is left out, but nobody types a whole URL idly."""
    found = [(each, named) for each in _mentions(prompt) if (named := _destination(each))][:_MOST_HOSTS]
    spans = (mention.span() for mention, _ in found)
    for (mention, destination), intent in zip(found, intents(prompt, spans), strict=True):
        # Of this machine's own ports, only the one that is named is closed.
        whole = destination if destination.host == LOCALHOST else destination._replace(port=0)
        if Mode.READ in intent.refuses:
            yield whole, Stance.DENY
        elif Mode.READ in intent.doubts:
            yield whole, Stance.UNSURE
        elif _ends_negated(prompt[max(mention.start() - _CLAUSE, 0) : mention.start()]):
            continue
        elif Mode.READ in intent.opens or (mention["url"] and not (intent.refuses or intent.doubts)):
            yield destination, Stance.ALLOW


def _destination(mention: re.Match[str]) -> Destination | None:
    if mention["url"]:
        return of_url(mention["url"])
    port = int(mention["port"] or 0)
    if not ("." in mention["host"] or port) or port >= 1 << 16 or not (host := plain_host(mention["host"])):
        return None
    is_host = port if host == LOCALHOST else literal(host) or _is_plainly_host(host)
    return Destination(host, port) if is_host else None
