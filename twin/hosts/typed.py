"""The hosts in the user's own words, and what they said about each."""

import re
from collections.abc import Iterator

from twin.hosts.destination import LOCALHOST, Destination, literal, of_url, plain_host
from twin.modes import Mode, Stance
from twin.prompt.intent import intents

_MOST_HOSTS = 50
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
    """A port of 0 stands for any. A passing mention is left out."""
    found = [(each.span(), named) for each in _mentions(prompt) if (named := _destination(each))][
        :_MOST_HOSTS
    ]
    for (_, destination), intent in zip(found, intents(prompt, (span for span, _ in found)), strict=True):
        said = {Stance.DENY: intent.refuses, Stance.UNSURE: intent.doubts, Stance.ALLOW: intent.opens}
        yield from ((destination, stance) for stance, modes in said.items() if Mode.READ in modes)


def _destination(mention: re.Match[str]) -> Destination | None:
    if mention["url"]:
        return of_url(mention["url"])
    port = int(mention["port"] or 0)
    if not ("." in mention["host"] or port) or port >= 1 << 16 or not (host := plain_host(mention["host"])):
        return None
    is_host = port if host == LOCALHOST else literal(host) or _is_plainly_host(host)
    return Destination(host, port) if is_host else None
