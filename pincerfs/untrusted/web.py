"""What the network gate lets through of an HTTP response: its status, and a notice in place of its text.

Headers are text too, so the client gets only those that are written here. Nothing here touches a socket.
"""

import json
import re
import secrets
import zlib
from collections.abc import Collection, Sequence
from urllib.parse import urljoin, urlsplit

from pincerfs.untrusted import graphql, mcp
from pincerfs.untrusted.handles import new_handle, notice
from pincerfs.untrusted.packing import TEXT_BYTES
from pincerfs.untrusted.store import QuarantineStore

Headers = list[tuple[bytes, bytes]]

REQUEST_BYTES = 1 << 20
MOST_REDIRECTS = 1000
_GIT_PATH = re.compile(rb"[^?]*/(?:info/refs\?service=)?git-(?:upload|receive)-pack")
_MCP_LOGIN_PATH = re.compile(rb"/\.well-known/(?:oauth-|openid-)[^?]*")
_MCP_HEADERS = (b"mcp-session-id", b"mcp-protocol-version", b"www-authenticate")
_EVENT_END = re.compile(rb"\r?\n\r?\n")


class WebFilter:
    def __init__(self, workspace: str, mcp_hosts: Collection[str] = ()) -> None:
        """`mcp_hosts` are HOST:PORT, besides those to which the gate gives that role."""
        self.store = QuarantineStore(workspace)
        self._mcp_hosts = mcp_hosts
        self._redirects: dict[bytes, bytes] = {}

    def exchange(
        self,
        scheme: str,
        host: str,
        port: int,
        method: bytes,
        target: bytes,
        headers: Sequence[tuple[bytes, bytes]],
        role: str,
    ) -> "ScreenedExchange":
        roles = {role, "mcp" if f"{host}:{port}" in self._mcp_hosts else ""}
        plain = [(name, value) for name, value in headers if name.lower() != b"accept-encoding"]
        target = self._redirects.get(target, target)
        return ScreenedExchange(self, f"{scheme}://{host}:{port}", method, target, plain, roles)

    def stand_in_for(self, target: bytes) -> bytes:
        """A path with no words in it, which leads to `target` when the client follows it."""
        if len(self._redirects) >= MOST_REDIRECTS:
            del self._redirects[next(iter(self._redirects))]
        path = f"/pincerfs-redirect-{secrets.token_hex(8)}".encode()
        self._redirects[path] = target
        return path


class ScreenedExchange:
    """One request and its response. The gate calls `sent`, `respond`, `feed` and `finish`, in that order."""

    def __init__(
        self, owner: WebFilter, origin: str, method: bytes, target: bytes, headers: Headers, roles: set[str]
    ) -> None:
        self.target, self.headers = target, headers
        self._owner, self._origin, self._method, self._roles = owner, origin, method, roles
        self._request, self._body = bytearray(), bytearray()
        self._handle = new_handle()
        self._treatment = "nothing"
        self._compressed = False

    def sent(self, chunk: bytes) -> None:
        self._request += chunk[: REQUEST_BYTES - len(self._request)]

    def respond(self, status: int, headers: Sequence[tuple[bytes, bytes]]) -> tuple[int, Headers]:
        given = {name.lower(): value for name, value in headers}
        kind = given.get(b"content-type", b"").partition(b";")[0].strip().lower()
        self._compressed = b"gzip" in given.get(b"content-encoding", b"").lower()
        self._treatment = self._treatment_of(status, kind)
        is_mcp = self._treatment in ("mcp", "events")
        if self._treatment not in ("whole", "events"):
            kind = b"text/plain; charset=utf-8" if self._treatment == "text" else b"application/json"
        passed = [(b"content-type", kind), (b"cache-control", b"no-store")]
        if self._treatment == "whole" and self._compressed:
            passed.append((b"content-encoding", b"gzip"))
        if "mcp" in self._roles and (is_mcp or self._is_json_rpc()):
            passed += [(name, given[name]) for name in _MCP_HEADERS if name in given]
        elif status == 401:
            passed.append((b"www-authenticate", b'Basic realm="login"'))
        if 300 <= status < 400 and b"location" in given:
            passed += self._redirection(given[b"location"].decode("latin-1"))
        return status, passed

    def feed(self, chunk: bytes) -> bytes:
        if self._treatment == "whole":
            return chunk
        self._body += chunk[: TEXT_BYTES - len(self._body)]
        if self._treatment != "events" or b"\n" not in chunk:
            return b""
        *events, rest = _EVENT_END.split(self._body)
        self._body = bytearray(rest)
        return b"".join(map(self._event, events))

    def finish(self) -> bytes:
        if self._treatment in ("whole", "events", "nothing"):
            return b""
        body = bytes(self._body)
        if self._compressed:
            body = zlib.decompressobj(wbits=31).decompress(body, TEXT_BYTES)
        if self._treatment == "mcp" and (message := mcp.screened(body, self._owner.store.keep)):
            return message
        said = notice(self._owner.store.keep(body, self._handle))
        if self._treatment == "text":
            return f"{said}\n".encode()
        if self._treatment == "graphql":
            reply = graphql.without_words(body, bytes(self._request), self._handle, "git" in self._roles)
            if reply is not None:
                return reply
        return json.dumps({"message": said, "handle": self._handle}).encode() + b"\n"

    def _treatment_of(self, status: int, kind: bytes) -> str:
        if self._method == b"HEAD" or status in (204, 304):
            return "nothing"
        if (
            "git" in self._roles
            and _GIT_PATH.fullmatch(self.target)
            and kind.startswith(b"application/x-git-")
        ):
            return "whole"
        if "mcp" in self._roles:
            renews_login = self.target.endswith(b"token") and b"grant_type=" in self._request
            is_login = renews_login or _MCP_LOGIN_PATH.fullmatch(self.target)
            if is_login and kind == b"application/json" and status == 200:
                return "whole"
            if kind == b"text/event-stream":
                return "events"
            if self._is_json_rpc():
                return "nothing" if status == 202 else "mcp"
        if self._method == b"POST" and self.target.partition(b"?")[0].endswith(b"/graphql"):
            return "graphql"
        return "json" if kind.endswith(b"json") else "text"

    def _is_json_rpc(self) -> bool:
        return b'"jsonrpc"' in self._request

    def _event(self, event: bytes | bytearray) -> bytes:
        lines = bytes(event).splitlines()
        data = b"\n".join(line[5:].removeprefix(b" ") for line in lines if line.startswith(b"data:"))
        # The older transport first says where to send requests.
        if any(line.replace(b" ", b"") == b"event:endpoint" for line in lines):
            endpoint = urlsplit(urljoin(self.target, data))._replace(scheme=b"", netloc=b"").geturl()
            return b"event: endpoint\ndata: %s\n\n" % self._owner.stand_in_for(endpoint)
        message = mcp.screened(data, self._owner.store.keep)
        return b"event: message\ndata: %s\n\n" % message if message else b":\n\n"

    def _redirection(self, location: str) -> Headers:
        """A host's name is text too. Where it is a new one, the agent has to ask for the link."""
        address = urljoin(self._origin + self.target.decode("latin-1"), location)
        old, new = urlsplit(self._origin), urlsplit(address)
        hosts = {(each.hostname or "").removeprefix("www.") for each in (old, new)}
        if new.scheme not in ("http", "https") or (len(hosts) > 1 and "git" not in self._roles):
            self._body += f"This page has moved. The new link is {address}\n\n".encode()
            return []
        path = self._owner.stand_in_for(
            new._replace(scheme="", netloc="", fragment="").geturl().encode() or b"/"
        )
        port = "" if new.port in (None, 80 if new.scheme == "http" else 443) else f":{new.port}"
        return [(b"location", f"{new.scheme}://{new.hostname}{port}".encode() + path)]
