"""The TCP ports that listen on a namespace's loopback. sock_diag is fifty times quicker than /proc/net."""

import socket
import struct
from contextlib import suppress

from pincerfs.network.namespace import netlink

_BY_FAMILY, _LISTENING = 20, 1 << 10
_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listening(line: socket.socket) -> dict[int, str]:
    """Each port, with a loopback address at which it answers. `line` belongs to the namespace."""
    ports: dict[int, str] = {}
    for family, size in ((socket.AF_INET, 4), (socket.AF_INET6, 16)):
        query = struct.pack("BBxxI48x", family, socket.IPPROTO_TCP, _LISTENING)
        with suppress(FileNotFoundError):  # The kernel has no such family.
            for found in netlink.exchange(line, [netlink.message(_BY_FAMILY, netlink.DUMP, query)]):
                bound = socket.inet_ntop(family, found[8 : 8 + size]).removeprefix("::ffff:")
                address = _WILDCARDS.get(bound, bound)
                if address == "::1" or address.startswith("127."):
                    ports.setdefault(int.from_bytes(found[4:6]), address)
    return ports
