"""The sandbox's name server. It gives each name an address of its own, and asks nobody."""

import socket
import struct
from contextlib import suppress
from ipaddress import IPv4Network

from trio.lowlevel import wait_readable

from twin.hosts.destination import LOCALHOST, literal, plain_host

_HEADER_SIZE, _LONGEST_LABEL, _SECONDS_VALID = 12, 63, 3600
_ADDRESS_QUERY = b"\0\1\0\1"
_FINE, _FAILURE, _NO_SUCH_NAME = 0, 2, 3
_REPLY = 0x8580  # Authoritative, with recursion wanted and available.


class StubResolver:
    def __init__(self, address_block: str) -> None:
        self._block = IPv4Network(address_block)
        self._addresses = {LOCALHOST: "127.0.0.1"}
        self._names: dict[str, str] = {}

    def host_at(self, address: str) -> str:
        """An address that was never given out stands for itself."""
        return self._names.get(address) or plain_host(address) or address

    async def serve(self, line: socket.socket) -> None:
        line.setblocking(False)
        while True:
            await wait_readable(line)
            with suppress(OSError, IndexError):
                query, sender = line.recvfrom(1024)
                line.sendto(self.reply_to(query), sender)

    def reply_to(self, query: bytes) -> bytes:
        labels, place = [], _HEADER_SIZE
        while 0 < (size := query[place]) <= _LONGEST_LABEL:
            labels.append(query[place + 1 : place + 1 + size].decode("latin-1"))
            place += size + 1
        question, name = query[_HEADER_SIZE : place + 5], ".".join(labels)
        host = plain_host(name) if name.isascii() and not size else None
        status, answer = _FINE, b""
        if host is None or literal(host):
            status = _NO_SUCH_NAME
        elif question.endswith(_ADDRESS_QUERY):
            if address := self._address_of(host):
                record = struct.pack(">H4sIH", 0xC000 | _HEADER_SIZE, _ADDRESS_QUERY, _SECONDS_VALID, 4)
                answer = record + socket.inet_aton(address)
            else:
                status = _FAILURE
        return query[:2] + struct.pack(">5H", _REPLY | status, 1, bool(answer), 0, 0) + question + answer

    def _address_of(self, host: str) -> str | None:
        """No address is used twice, so a verdict on one name never serves another."""
        number = len(self._names) + 2  # The first is the sandbox's own.
        if host not in self._addresses and number < self._block.num_addresses - 1:
            self._addresses[host] = address = str(self._block[number])
            self._names[address] = host
        return self._addresses.get(host)
