"""Connections that are not one request and one reply pass whole, also where the gate reads them."""

import hashlib
import secrets
import sys
import threading

from tests.end_to_end.network.lab import WEB
from tests.end_to_end.network.servers import echo

CLIENT = r"""
import http.client, os, socket, ssl, sys, time
host, token, tls = sys.argv[1], os.environ["TOKEN"], ssl.create_default_context()

def secure(port):
    return tls.wrap_socket(socket.create_connection((host, port)), server_hostname=host)

def head(line, *headers):
    request = ["GET / HTTP/1.1", f"Host: {host}", f"Authorization: {token}", *headers]
    line.sendall("\r\n".join([*request, "", ""]).encode())
    replies = line.makefile("rb")
    while replies.readline().strip():
        pass
    return replies

print(socket.create_connection((host, 25)).recv(99).decode())

line = socket.create_connection((host, 7))
line.sendall(b"half")
line.shutdown(socket.SHUT_WR)
print(line.makefile().read())

line = secure(8001)
replies = head(line, "Connection: Upgrade", "Upgrade: websocket")
line.sendall(b"frame\n")
print(replies.readline().decode().strip().replace(token, "TOKEN"))

stream = http.client.HTTPSConnection(host, 8002)
stream.request("GET", "/")
events = stream.getresponse()
print(events.readline().decode().strip())
socket.create_connection((host, 8003)).sendall(b"\0")
print(events.read().decode())

early = socket.create_connection((host, 8004))
time.sleep(1.2)
line = tls.wrap_socket(early, server_hostname=host)
print(head(line, "Connection: close").read().decode().strip())
"""


def test_streams_uploads_and_servers_that_speak_first(lab, world):
    real, first_event_seen = secrets.token_hex(20), threading.Event()

    def upgrade(plain):
        line = lab.tls.wrap_socket(plain, server_side=True)
        token = line.recv(4096).partition(b"Authorization: ")[2].split()[0]
        line.sendall(b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        line.sendall(b"%s %s\n" % (line.recv(99).strip(), token))
        line.recv(1)

    def events(plain):
        line = lab.tls.wrap_socket(plain, server_side=True)
        line.recv(4096)
        line.sendall(b"HTTP/1.0 200 OK\r\n\r\nfirst\n")
        first_event_seen.wait(60)
        line.sendall(b"second")
        line.close()

    lab.serve(WEB, 25, lambda line: line.sendall(b"220 ready"))
    lab.serve(WEB, 7, echo)
    lab.serve(WEB, 8001, upgrade)
    lab.serve(WEB, 8002, events)
    lab.serve(WEB, 8003, lambda _: first_event_seen.set())
    lab.web(WEB, 8004, tls=True)
    large = secrets.token_bytes(6 << 20)
    world.write({"client.py": CLIENT})
    (world.root / "large").write_bytes(large)
    world.env["TOKEN"] = real
    shell = lab.shell(
        "--secret",
        "TOKEN@api.example.org",
        "--allow-host",
        "docs.example.org",
        "--read",
        f"{world.root}/large",
    )
    for host, sent in (("api.example.org", True), ("docs.example.org", False)):
        first_event_seen.clear()
        lab.sites.clear()
        said = shell.run(f"{sys.executable} client.py {host}")[1].splitlines()
        assert said == ["220 ready", "half", "frame TOKEN", "first", "second", f"hello from {host}"]
        assert (lab.seen[-1].headers["authorization"] == real) == sent
        lab.sites[host] = lambda request: (200, {}, request.body)
        for url, source in ((f"https://{host}/up", ""), (f"http://{host}/up", "- <")):
            line = f"curl -fsSI {url} >/dev/null && curl -fsS {url} -T {source}{world.root}/large | md5sum"
            assert shell.run(line)[1].split()[0] == hashlib.md5(large).hexdigest()


def test_a_standing_mount_gates_one_run_after_another(lab, world):
    (world.root / "mnt").mkdir()
    world.execute(*lab.enter, "mountctl", "mount", world.workspace, world.root / "mnt", check=True)
    lab.callback(world.execute, *lab.enter, "mountctl", "unmount", world.root / "mnt")
    fetch = "curl -fsS https://docs.example.org"
    assert "hello" in lab.run(fetch, "--attach", "--allow-host", "docs.example.org").stdout
    assert "refused to connect" in lab.run(fetch, "--attach", check=False).stderr
