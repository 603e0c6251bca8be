"""Nothing leaves a sandbox undecided."""

import os
import select
import signal
import socket
import sys
from pathlib import Path

from tests.end_to_end.network.lab import IPV6, METADATA, PRIVATE, WEB
from tests.end_to_end.network.servers import echo
from tests.support.world import eventually

CURL = "curl -fsS --max-time 30"
# Runs a command as on a kernel without nftables: no netfilter socket can be made.
WITHOUT_NFTABLES = """
import ctypes, os, struct, sys
call = {"x86_64": 41, "aarch64": 198}[os.uname().machine]
steps = [(32, 0, 0, 0), (21, 0, 5, call), (32, 0, 0, 16), (21, 0, 3, 16), (32, 0, 0, 32), (21, 0, 1, 12)]
steps += [(6, 0, 0, 0x50000 | 93), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
assert not ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
os.execvp(sys.argv[1], sys.argv[1:])
"""


def test_nothing_leaves_but_to_the_decided_name(lab, world):
    datagrams = [
        lab.name_server,
        lab.socket(WEB, 53, socket.SOCK_DGRAM),
        lab.socket(WEB, 443, socket.SOCK_DGRAM),
    ]
    for address in ("127.0.0.1", METADATA, PRIVATE, IPV6):
        lab.web(address, 80)
    world.mountctl("deny", "--host", "other.example.org")
    shell = lab.shell("--allow-host", "*.example.org", "--ask", "never")
    assert shell.run(f"{CURL} https://docs.example.org http://six.example.org") == (
        0,
        "hello from docs.example.org\nhello from six.example.org",
    )
    lab.seen.clear()
    attempts = {
        f"{CURL} https://data.example.net": "access denied",
        f"{CURL} https://other.example.org": "access denied",
        f"{CURL} http://{WEB}/": "403",
        f"{CURL} http://{METADATA}/": "403",
        f"{CURL} http://[{IPV6}]/": "onnect",
        f"{CURL} http://localhost/": "403",
        f"{CURL} http://inward.example.org/": "403",
        f"{CURL} http://metadata.example.org/": "403",
        f"{CURL} http://intranet.example.org/": "403",
        f"{CURL} --connect-to ::docs.example.org: https://other.example.org": "access denied",
        f"{CURL} -H 'Host: other.example.org' http://docs.example.org": "403",
        f"{CURL} --request-target http://other.example.org/ http://docs.example.org": "403",
        f"{CURL} -p -x docs.example.org:80 https://other.example.org": "403",
    }
    for line, complaint in attempts.items():
        status, output = shell.run(line)
        assert status and complaint in output, (line, output)
    shell.run(
        f"for to in {WEB}/53 {WEB}/443 docs.example.org/443 127.0.0.1/53; do echo x >/dev/udp/$to; done"
    )
    assert not lab.seen
    assert not select.select(datagrams, [], [], 0)[0]

    second = "--next -fsS -H 'Host: other.example.org' http://docs.example.org/second"
    assert shell.run(f"{CURL} http://docs.example.org/first {second}")[0]
    assert [each.path for each in lab.seen] == ["/first"]
    told = shell.run("mountctl refusals")[1]
    assert "mountctl allow --host data.example.net:443" in told
    assert "asked it for other.example.org" in told
    assert "refused to connect to data.example.net:443" in shell.close()
    logged = {(row["path"], row["verdict"]) for row in world.rows("log", "--mode", "connect")}
    assert {
        ("docs.example.org:443", "allow"),
        ("other.example.org:443", "deny"),
        ("localhost:80", "deny"),
    } <= logged


def test_revoking_ends_open_connections_and_killing_the_gate_all(lab, world):
    lab.serve(WEB, 7, echo)
    world.mountctl("allow", "--host", "docs.example.org:7", "--host", "api.example.org:7")
    shell = lab.shell("--ask", "never")
    shell.run("trap '' PIPE; exec 5<>/dev/tcp/docs.example.org/7 6<>/dev/tcp/api.example.org/7")

    def echoes(fd):
        return shell.run(f"echo word >&{fd} && read -t 30 -u {fd} back && echo $back") == (0, "word")

    assert echoes(5) and echoes(6)
    [rule] = [row for row in world.rows("grants") if row["path"] == "docs.example.org:7"]
    assert rule["modes"] == ["connect"]
    world.mountctl("revoke", rule["id"])
    assert not echoes(5) and echoes(6)

    children = Path(f"/proc/{shell.process.pid}/task/{shell.process.pid}/children").read_text().split()
    [gate] = [int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "pincerfs-gate\n"]
    os.kill(gate, signal.SIGKILL)
    assert not echoes(6)
    eventually(lambda: shell.run(f"exec 7<>/dev/tcp/{WEB}/7")[0])
    assert "gate" in shell.close()


def test_open_allows_all_but_what_is_denied_and_off_nothing(lab, world):
    lab.web("127.0.0.1", 8080)
    world.mountctl("deny", "--host", "other.example.org")
    script = f"for at in https://docs.example.org {WEB} localhost:8080 other.example.org; do {CURL} $at; done"
    assert lab.run(script, "--network", "open", check=False).stdout.split()[2::3] == [
        "docs.example.org",
        WEB,
        "localhost",
    ]
    assert lab.run(script, "--no-network", check=False).stdout == ""


def test_without_nftables_the_gate_still_decides(lab, world):
    lab.web(WEB, 8080)
    lab.web("127.0.0.1", 5432)
    lab.serve(WEB, 7, echo)
    lab.enter += [sys.executable, "-c", WITHOUT_NFTABLES]
    allowed = [f"--allow-host={each}" for each in ("docs.example.org", "api.example.org:7", "localhost:5432")]
    script = f"""
        {CURL} --noproxy '*' https://docs.example.org; {CURL} https://docs.example.org docs.example.org:8080
        {CURL} localhost:5432; {CURL} https://other.example.org; {CURL} --noproxy '*' other.example.org
        exec 5<>/dev/tcp/api.example.org/7; echo $https_proxy >&5; head -1 <&5
    """
    *greetings, proxy = lab.run(script, *allowed).stdout.splitlines()
    assert [line.split()[-1] for line in greetings] == ["docs.example.org"] * 3 + ["localhost"]
    assert proxy.startswith("http://127.0.0.1:")


def test_the_users_proxy_is_used_and_its_password_stays_outside(lab, world):
    heads = []

    def proxy(connection):
        heads.append(head := connection.recv(1 << 16).decode())
        if not head.startswith("CONNECT"):
            return connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nproxied\n")
        server = lab.socket()
        server.connect((WEB, 443))
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while data := (source := select.select([connection, server], [], [])[0][0]).recv(1 << 16):
            (server if source is connection else connection).sendall(data)

    lab.serve(WEB, 3128, proxy)
    world.env |= dict.fromkeys(("HTTPS_PROXY", "http_proxy"), "http://me:pass%40word@proxy.example.org:3128")
    world.env["no_proxy"] = ".git.example.org"
    script = f"""
        {CURL} https://docs.example.org docs.example.org/page https://git.example.org
        {CURL} -x proxy.example.org:3128 https://data.example.net; env | grep -ci proxy
    """
    output = lab.run(script, "--allow-host", "*.example.org", check=False).stdout
    assert output == "hello from docs.example.org\nproxied\nhello from git.example.org\n0\n"
    assert [head.split()[:2] for head in heads] == [
        ["CONNECT", "docs.example.org:443"],
        ["GET", "http://docs.example.org/page"],
    ]
    assert all("Basic bWU6cGFzc0B3b3Jk" in head for head in heads)
