"""The nftables rules that lead connections to the gate. They guard nothing: without them nothing connects."""

import socket
import struct
from collections.abc import Iterable

from pincerfs.network.addresses import GATE_PORT
from pincerfs.network.namespace import netlink
from pincerfs.network.namespace.netlink import attribute, nested

_NFTABLES, _BATCH_BEGIN, _BATCH_END = 10, 16, 17
_NEW_TABLE, _NEW_CHAIN, _NEW_RULE, _DELETE_RULES = 0, 3, 6, 8
_OUTPUT_HOOK, _NAT_PRIORITY = 3, -100
_IP_HEADER, _TCP_HEADER, _PROTOCOL = 1, 2, 16
_EQUAL, _DIFFERENT = 0, 1
_REGISTER = 1
_ORIGINAL_DESTINATION = 80
_TABLE = attribute(1, b"pincerfs\0")
_CHAIN = b"out\0"


def redirect(line: socket.socket, family: int, own_address: bytes, host_ports: Iterable[int] = ()) -> None:
    """Replace the rules: all that is bound for another machine goes to the gate, and so do `host_ports`."""
    tcp = _expression(b"meta", _number(1, _REGISTER), _number(2, _PROTOCOL))
    tcp += _compare(_EQUAL, bytes([socket.IPPROTO_TCP]))
    rules = [_field(_TCP_HEADER, 2, _EQUAL, port.to_bytes(2)) for port in host_ports]
    if family == socket.AF_INET:
        rules.append(
            _field(_IP_HEADER, 16, _DIFFERENT, b"\x7f") + _field(_IP_HEADER, 16, _DIFFERENT, own_address)
        )
    to_gate = _expression(b"immediate", _number(1, _REGISTER), nested(2, attribute(1, GATE_PORT.to_bytes(2))))
    to_gate += _expression(b"redir", _number(1, _REGISTER))
    hook = nested(4, _number(1, _OUTPUT_HOOK), _number(2, _NAT_PRIORITY))
    in_chain, adding = _TABLE + attribute(2, _CHAIN), netlink.CREATE | netlink.APPEND
    steps = [
        (_NEW_TABLE, netlink.CREATE, _TABLE),
        (_NEW_CHAIN, netlink.CREATE, _TABLE + attribute(3, _CHAIN) + hook + attribute(7, b"nat\0")),
        (_DELETE_RULES, 0, in_chain),
        *((_NEW_RULE, adding, in_chain + nested(4, tcp, rule, to_gate)) for rule in rules),
    ]
    batch = [
        netlink.message(
            _NFTABLES << 8 | kind,
            flags | netlink.ACKNOWLEDGE * (place == len(steps)),
            bytes([family, 0, 0, 0]),
            body,
        )
        for place, (kind, flags, body) in enumerate(steps, 1)
    ]
    begin, end = (netlink.message(kind, 0, _NFTABLES.to_bytes(4)) for kind in (_BATCH_BEGIN, _BATCH_END))
    netlink.change(line, begin, *batch, end)


def original_destination(accepted: socket.socket) -> tuple[str, int]:
    """Where the client meant to go."""
    ipv4 = accepted.family == socket.AF_INET
    try:
        address = accepted.getsockopt(
            socket.SOL_IP if ipv4 else socket.IPPROTO_IPV6, _ORIGINAL_DESTINATION, 28
        )
    except OSError:
        return accepted.getsockname()[:2]  # type: ignore[no-any-return]
    return socket.inet_ntop(accepted.family, address[4:8] if ipv4 else address[8:24]), int.from_bytes(
        address[2:4]
    )


def _number(kind: int, value: int) -> bytes:
    return attribute(kind, struct.pack(">i", value))


def _expression(name: bytes, *attributes: bytes) -> bytes:
    return nested(1, attribute(1, name + b"\0"), nested(2, *attributes))


def _compare(operator: int, value: bytes) -> bytes:
    return _expression(b"cmp", _number(1, _REGISTER), _number(2, operator), nested(3, attribute(1, value)))


def _field(header: int, offset: int, operator: int, value: bytes) -> bytes:
    place = _number(2, header), _number(3, offset), _number(4, len(value))
    return _expression(b"payload", _number(1, _REGISTER), *place) + _compare(operator, value)
