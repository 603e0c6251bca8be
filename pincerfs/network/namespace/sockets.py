"""A small process that joins the sandbox's network, sets it up, and then makes sockets in it on request.

The gate itself stays on the host's network. A socket belongs to the namespace in which it was made.
"""

import errno
import fcntl
import os
import socket
import struct
import time
from contextlib import suppress
from typing import NoReturn

from pincerfs.host import linux
from pincerfs.network.namespace import netlink

START_SECONDS = 10
_OWNING_USER_NAMESPACE, _GET_FLAGS, _UP = 0xB701, 0x8913, 1
_NEW_ADDRESS, _NEW_ROUTE, _LOOPBACK = 20, 24, 1
_LOCAL_TABLE, _STATIC, _HOST_SCOPE, _LOCAL_ROUTE = 255, 4, 254, 2
_ORDER = struct.Struct("iii")


class SandboxSockets:
    def __init__(self, pid: int, own_address: bytes) -> None:
        """Call it while there is one thread."""
        self._line, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._line.settimeout(2 * START_SECONDS)
        self.pid = os.fork()
        if not self.pid:
            _serve(far_end, pid, own_address)
        far_end.close()

    def make(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        with suppress(BrokenPipeError):  # It failed, and has said why.
            self._line.send(_ORDER.pack(family, kind, protocol))
        reply, fds, _, _ = socket.recv_fds(self._line, 16, 1, socket.MSG_CMSG_CLOEXEC)
        if not fds:
            code = int(reply or errno.ESRCH)
            raise OSError(code, os.strerror(code))
        return socket.socket(fileno=fds[0])

    def netlink(self, family: int) -> socket.socket:
        return self.make(socket.AF_NETLINK, socket.SOCK_RAW, family)

    def listener(self, address: str, port: int) -> socket.socket:
        made = self.make(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            made.bind((address, port))
            made.listen(socket.SOMAXCONN)
        except OSError:
            made.close()
            raise
        return made


def close_all_but(keep: int) -> None:
    """And the standard three. One by one: conda's Python would try every number in a range."""
    for fd in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, keep}:
        os.closerange(fd, fd + 1)


def _serve(line: socket.socket, pid: int, own_address: bytes) -> NoReturn:
    try:
        close_all_but(line.fileno())
        failure = None
        try:
            _join(pid)
            _make_every_address_local(own_address)
        except OSError as error:
            failure = error
        while order := line.recv(_ORDER.size):
            try:
                if failure:
                    raise failure
                with socket.socket(*_ORDER.unpack(order)) as made:
                    socket.send_fds(line, [b"0"], [made.fileno()])
            except OSError as error:
                line.send(b"%d" % (error.errno or errno.EIO))
    finally:
        os._exit(0)


def _join(pid: int) -> None:
    # bubblewrap may put the command in a second user namespace, which does not own the network.
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    linux.setns(fcntl.ioctl(network, _OWNING_USER_NAMESPACE), linux.CLONE_NEWUSER)
    linux.setns(network, linux.CLONE_NEWNET)
    # bubblewrap fails if anybody else brings the loopback up first.
    deadline = time.monotonic() + START_SECONDS
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        while not struct.unpack_from("16xH", fcntl.ioctl(probe, _GET_FLAGS, b"lo".ljust(40, b"\0")))[0] & _UP:
            if time.monotonic() > deadline:
                raise OSError(errno.ETIMEDOUT, "the loopback did not come up")
            time.sleep(0.0005)


def _make_every_address_local(own_address: bytes) -> None:
    flags, attribute = netlink.CREATE | netlink.ACKNOWLEDGE, netlink.attribute
    with netlink.open_netlink(netlink.ROUTE) as line:
        # With no address but 127.0.0.1, the C library would think that there is no IPv4.
        address = struct.pack("BBBBI", socket.AF_INET, 32, 0, 0, _LOOPBACK)
        netlink.change(line, netlink.message(_NEW_ADDRESS, flags, address, attribute(2, own_address)))
        route = struct.pack("B3xBBBB4x", socket.AF_INET, _LOCAL_TABLE, _STATIC, _HOST_SCOPE, _LOCAL_ROUTE)
        through = attribute(4, struct.pack("I", _LOOPBACK)) + attribute(7, own_address)
        netlink.change(line, netlink.message(_NEW_ROUTE, flags, route, through))
