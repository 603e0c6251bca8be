"""The network on a kernel before 6.12, tried in a namespace of the test's own that leads nowhere."""

import sys

import pytest

from pincerfs.sandbox import landlock_seccomp
from pincerfs.sandbox.bubblewrap import Sandbox
from pincerfs.sandbox.visible import VisiblePaths
from tests.end_to_end.sandbox.namespace import in_own_namespace
from twin.errors import Problem

# pasta copies the address of the interface that has the default route.
HOST = """
PATH=$PATH:/usr/sbin
ip link set lo up && ip link add here type veth peer name there &&
ip link set here up && ip link set there up &&
ip address add 192.0.2.2/24 dev here && ip route add default via 192.0.2.1 &&
echo 'nameserver 127.0.0.53' > ../resolv.conf && mount --bind ../resolv.conf /etc/resolv.conf && exec "$@"
"""
OUTSIDE = """
import socket, sys, threading
from mountctl.cli import main
from pincerfs.sandbox import landlock_seccomp

landlock_seccomp.can_scope_sockets = lambda: False
abstract = socket.socket(socket.AF_UNIX)
abstract.bind("\\0stand-in")
abstract.listen()
server = socket.create_server(("127.0.0.1", 8080))
if __import__("os").fork() == 0:
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.53", 53))
    resolver.settimeout(30)
    resolver.sendto(b"answer", resolver.recvfrom(512)[1])
    sys.exit()
main()
"""
INSIDE = """
import socket
print(socket.socket(socket.AF_UNIX).connect_ex("\\0stand-in") == 0)
print(socket.socket().connect_ex(("127.0.0.1", 8080)) == 0)
asking = socket.socket(type=socket.SOCK_DGRAM)
asking.settimeout(10)
asking.connect((open("/etc/resolv.conf").read().split()[1], 53))
asking.send(b"question")
print(asking.recv(512).decode())
"""


def test_pasta_keeps_abstract_sockets_out_and_lets_loopback_and_dns_through(world):
    command = [sys.executable, "-c", OUTSIDE, "run", "--", sys.executable, "-c", INSIDE]
    result = in_own_namespace(world, HOST, *command, unshare=["--net"])
    assert result.stdout == "False\nTrue\nanswer\n", result.stderr


def test_with_neither_landlock_nor_pasta_it_refuses(tmp_path, monkeypatch):
    (tmp_path / "bwrap").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(landlock_seccomp, "can_scope_sockets", lambda: False)

    with pytest.raises(Problem, match="install the package passt"):
        Sandbox(VisiblePaths(), network=True)
    Sandbox(VisiblePaths(), network=False)
