"""A network of the test's own, which leads nowhere: its hosts, its name server and its certificates.

Sockets are made inside it and served from the test's process. Commands run there with `enter` in front.
"""

import os
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.world import eventually

WEB, PRIVATE, METADATA, IPV6 = "192.0.2.10", "10.9.8.7", "169.254.169.254", "2001:db8::10"
SITES = [
    f"{name}.example.org" for name in ("docs", "other", "api", "packages", "git", "api.git", "model", "proxy")
]
NAMES = dict.fromkeys(SITES, WEB) | {
    "inward.example.org": "127.0.0.1",
    "metadata.example.org": METADATA,
    "intranet.example.org": PRIVATE,
    "six.example.org": IPV6,
}
_SET_UP = f"""
set -e
PATH=$PATH:/usr/sbin
ip link set lo up
for address in {WEB} {METADATA} {IPV6}; do ip address add $address dev lo; done
ip route add local {PRIVATE} dev lo src {WEB}
for name in hosts resolv.conf; do mount --bind "$1/$name" /etc/$name; done
shift
exec "$@"
"""
_MAKE_SOCKETS = """
import socket
line = socket.socket(fileno=0)
while order := line.recv(64).split():
    with socket.socket(int(order[0]), int(order[1])) as made:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if order[2:]:
            made.bind((order[2].decode(), int(order[3])))
        socket.send_fds(line, [b"."], [made.fileno()])
"""


class Seen(NamedTuple):
    method: str
    host: str
    path: str
    headers: dict
    body: bytes


def _certificates(folder):
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def issue(subject, public, *extensions):
        names = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("lab", subject))
        draft = x509.CertificateBuilder(*names, public, x509.random_serial_number())
        draft = draft.not_valid_before(now - timedelta(1)).not_valid_after(now + timedelta(2))
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key()),
        )
        for each in (*extensions, *identifiers):
            draft = draft.add_extension(each, critical=isinstance(each, x509.BasicConstraints))
        return draft.sign(root_key, hashes.SHA256()).public_bytes(pem)

    signs = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    (folder / "ca.pem").write_bytes(
        issue("lab", root_key.public_key(), x509.BasicConstraints(True, None), signs)
    )
    leaf = issue("site", key.public_key(), x509.SubjectAlternativeName(map(x509.DNSName, NAMES)))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "site.pem").write_bytes(private + leaf)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem")
    return context


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("transfer-encoding"):
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        headers = {name.lower(): value for name, value in self.headers.items()}
        lab, host = self.server.lab, headers.get("host", "").partition(":")[0]
        lab.seen.append(request := Seen(self.command, host, self.path, headers, body))
        status, extra, content = lab.sites.get(host, lambda _: (200, {}, f"hello from {host}\n".encode()))(
            request
        )
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **extra}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass


class _Web(ThreadingHTTPServer):
    def handle_error(self, *_):
        if not isinstance(sys.exception(), OSError):
            raise


class Lab(ExitStack):
    def __init__(self, world):
        super().__init__()
        self.world, self.folder = world, world.root / "lab"
        self.seen, self.sites = [], {}
        """Each HTTP request, and by host a function from one to the status, headers and body of its reply."""
        self.folder.mkdir()
        (self.folder / "hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"{at} {name}\n" for name, at in NAMES.items())
        )
        (self.folder / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:1 attempts:1\n")
        self._line, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._line.settimeout(60)
        as_root = ["--user", "--map-root-user"] if os.getuid() else []
        set_up = ["sh", "-c", _SET_UP, "-", self.folder, sys.executable, "-ISc", _MAKE_SOCKETS]
        with far_end:
            holder = subprocess.Popen(["unshare", "--net", "--mount", *as_root, *set_up], stdin=far_end)
        self.callback(holder.wait)
        self.callback(self._line.close)
        self.name_server = self.socket("127.0.0.1", 53, socket.SOCK_DGRAM)
        as_root = ["--user", "--preserve-credentials"] if as_root else []
        self.enter = [
            "nsenter",
            f"--target={holder.pid}",
            "--net",
            "--mount",
            *as_root,
            "env",
            "-C",
            str(world.workspace),
        ]
        self.enter += ["-u", "PINCERFS_NETWORK"]
        self.tls, self.authority = _certificates(self.folder), str(self.folder / "ca.pem")
        world.env |= dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), self.authority)
        self.web(WEB, 80)
        self.web(WEB, 443, tls=True)

    def socket(self, address=None, port=0, kind=socket.SOCK_STREAM):
        family = socket.AF_INET6 if ":" in (address or "") else socket.AF_INET
        self._line.send(f"{family:d} {kind:d} {f'{address} {port}' if address else ''}".encode())
        return self.enter_context(socket.socket(fileno=socket.recv_fds(self._line, 1, 1)[1][0]))

    def listener(self, address, port, tls=False):
        listener = self.socket(address, port)
        listener.listen(4096)
        if tls:
            return self.enter_context(self.tls.wrap_socket(listener, True, do_handshake_on_connect=False))
        return listener

    def web(self, address, port, tls=False):
        server = _Web((address, port), _Handler, bind_and_activate=False)
        server.socket.close()
        server.socket, server.lab = self.listener(address, port, tls), self
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.callback(server.shutdown)

    def serve(self, address, port, converse):
        """Call `converse` with each connection, in a thread of its own."""
        listener = self.listener(address, port)
        self.callback(listener.shutdown, socket.SHUT_RDWR)

        def one(connection):
            with connection, suppress(OSError):
                converse(connection)

        def accept():
            with suppress(OSError):
                while True:
                    threading.Thread(target=one, args=(listener.accept()[0],), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()

    def command(self, script, *options):
        return [*self.enter, "mountctl", "run", *options, "--", "bash", "-c", script]

    def run(self, script, *options, check=True):
        return self.world.execute(*self.command(script, *options), check=check)

    def shell(self, *options):
        return Shell(self, options)


class Shell:
    """One live run that takes line after line. Its questions wait."""

    def __init__(self, lab, options):
        self._world = lab.world
        loop = 'while read -r line; do eval "$line" </dev/null 2>&1; printf "\\nended $?\\n"; done'
        self.process = lab.world.start(*lab.command(loop, "--ask", "queue", *options), stdin=subprocess.PIPE)
        assert self.run("true") == (0, "")

    def begin(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def result(self):
        output = ""
        while not (line := self.process.stdout.readline()).startswith("ended "):
            assert line, self.process.stderr.read()
            output += line
        return int(line.split()[1]), output.strip()

    def run(self, line):
        self.begin(line)
        return self.result()

    def answer(self, word="allow", lifetime="task"):
        """The next question, once it is answered."""
        question = eventually(lambda: self._world.rows("pending"))[0]
        self._world.mountctl("answer", question["id"], word, "--for", lifetime)
        return question

    def close(self):
        """Returns the closing summary."""
        return self.process.communicate(timeout=60)[1]
