"""How a host, a port and what is done there are written: `HOST[:PORT][/ACT]`. Each has one spelling."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from twin.errors import Problem

LOCALHOST = "localhost"
EVERY_HOST = "*"
DEFAULT_PORTS = {"https": 443, "wss": 443, "http": 80, "ws": 80, "ssh": 22, "git": 9418}

# A last label that is a number would make it an address to the C library: 0x7f.1, 2130706433.
_is_name = re.compile(r"(?=.{1,253}\Z)([a-z0-9_-]{1,63}\.)*(?!(\d+|0x[0-9a-f]*)\Z)[a-z0-9_-]{1,63}").fullmatch
_split = re.compile(r"(\[[^]]*\]|[^:/]*)(?::(\d{1,5}))?(?:/(.*))?", re.ASCII).fullmatch
_split_url = re.compile(r"([a-zA-Z][\w+.-]*)://(?:[^/?#]*@)?([^/?#]*)").match


class Act(StrEnum):
    """What is done at a destination, where that is a decision of its own."""

    UPLOAD = "upload"
    PUSH = "push"
    CREDENTIAL = "credential"
    LOGIN = "login"
    PRIVATE = "private"
    LOCAL = "local"
    PUBLISH = "publish"


class Destination(NamedTuple):
    host: str
    """A name, an address or, in a rule, `*.NAME` or `*`."""
    port: int = 0
    """0, in a rule, for any."""
    act: str = ""
    """An `Act`, or nothing for the connection itself. A push is followed by its repository: push/me/app."""

    def __str__(self) -> str:
        return f"{self.address}/{self.act}" if self.act else self.address

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    @property
    def verb(self) -> str:
        return self.act.partition("/")[0]

    def doing(self, act: str) -> "Destination":
        return self._replace(act=str(act))

    def patterns(self) -> Iterator["Destination"]:
        """All that cover it, the most specific first."""
        hosts = [self.host]
        if literal(self.host) is None:
            labels = self.host.split(".")
            hosts += (".".join(["*", *labels[start:]]) for start in range(1, len(labels)))
        for host in dict.fromkeys((*hosts, EVERY_HOST)):
            for port in dict.fromkeys((self.port, 0)):
                for act in dict.fromkeys((self.act, self.verb, "")):
                    yield Destination(host, port, act)


def literal(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    if ":" in host or host[-1:].isdigit():
        with suppress(ValueError):
            address = ipaddress.ip_address(host)
            return getattr(address, "ipv4_mapped", None) or address
    return None


def plain_host(text: str) -> str | None:
    """None if it is neither a name nor an address."""
    bracketed = text.startswith("[") and text.endswith("]")
    host = (text[1:-1] if bracketed else text).removesuffix(".").lower()
    if (address := literal(host)) is not None:
        return None if "%" in host else LOCALHOST if address.is_loopback or not int(address) else str(address)
    if not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return None
    if not _is_name(host):
        return None
    return LOCALHOST if host.endswith(f".{LOCALHOST}") else host


def of_url(url: str) -> Destination | None:
    parts = _split_url(url.strip())
    place = _split(parts[2]) if parts else None
    if not parts or not place or not (host := plain_host(place[1])):
        return None
    port = int(place[2] or DEFAULT_PORTS.get(parts[1].lower().rpartition("+")[2], 0))
    return Destination(host, port) if 0 < port < 1 << 16 else None


def parse(text: str) -> Destination:
    """What a user or an agent typed. A URL stands for its host and port."""
    text = text.strip()
    if found := of_url(text):
        return found
    if text.count(":") > 1 and (host := plain_host(text)):
        return Destination(host)
    if parts := _split(text):
        typed, port, act = parts[1], parts[2], (parts[3] or "").rstrip("/")
        host = typed if typed == EVERY_HOST else plain_host(typed.removeprefix("*."))
        if host and typed.startswith("*."):
            host = None if literal(host) or host == LOCALHOST else f"*.{host}"
        known_act = not act or act in tuple(Act) or act.startswith(f"{Act.PUSH}/")
        if host and known_act and (port is None or 0 < int(port) < 1 << 16):
            return Destination(host, int(port or 0), act)
    raise Problem(f"'{text[:80]}' is not a host; write it as example.org, *.example.org or localhost:5432")
