"""Keeping a real secret out of replies, whatever a server repeats."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from pincerfs.network.gate.opening import Forbidden
from pincerfs.network.terms import LentSecret

_MOST_AT_ONCE = 1 << 20
_SHORTEST_ENCODED = 12


def forms_of(secrets: Iterable[LentSecret]) -> dict[bytes, bytes]:
    """Each usual spelling of each secret, and of its stand-in."""
    forms: dict[bytes, bytes] = {}
    for secret in secrets:
        if secret.real:
            for real, stand_in in zip(_spellings(secret.real), _spellings(secret.stand_in), strict=False):
                forms.setdefault(real, stand_in)
    return forms


def _spellings(text: str) -> Iterator[bytes]:
    escaped = json.dumps(text)[1:-1]
    for spelling in (text, quote(text, safe=""), quote(text), escaped, escaped.replace("/", "\\/")):
        yield spelling.encode()
    if len(text) >= _SHORTEST_ENCODED:
        # Servers fold the case of some headers that they repeat, such as a host's name.
        for spelling in (text, quote(text, safe="")):
            yield from (spelling.lower().encode(), spelling.upper().encode())
        yield text.encode().hex().encode()
        # At each of its three places in base64, without the ends that depend on what is around it.
        for shift in range(3):
            whole = text.encode()[shift:]
            yield b64encode(whole[: len(whole) // 3 * 3])


class EchoScrubber:
    """Rewrites a stream. Lengths are kept, so framing inside it stays right."""

    def __init__(self, forms: Mapping[bytes, bytes]) -> None:
        self._forms = {real: (shown * len(real))[: len(real)] for real, shown in forms.items() if real}
        self._held = b""

    def whole(self, data: bytes) -> bytes:
        for real, shown in self._forms.items():
            data = data.replace(real, shown)
        return data

    def __call__(self, piece: bytes) -> bytes:
        """Only an end that could be the start of a secret is held back, so events pass as they come."""
        data = self.whole(self._held + piece)
        cut = (
            min((_possible_start(data, real) for real in self._forms), default=len(data))
            if piece
            else len(data)
        )
        self._held = data[cut:]
        return data[:cut]


def _possible_start(data: bytes, real: bytes) -> int:
    place = data.find(real[:1], max(len(data) - len(real) + 1, 0))
    while place >= 0 and not real.startswith(data[place:]):
        place = data.find(real[:1], place + 1)
    return place if place >= 0 else len(data)


class Inflater:
    """For a server that compresses its reply though it was asked not to."""

    def __init__(self, encoding: bytes) -> None:
        if encoding not in (b"gzip", b"x-gzip", b"deflate"):
            raise Forbidden("the reply is compressed in a way that cannot be checked for a lent secret")
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32)

    def pieces(self, data: bytes) -> Iterator[bytes]:
        while piece := self._stream.decompress(data, _MOST_AT_ONCE):
            data = self._stream.unconsumed_tail
            yield piece
