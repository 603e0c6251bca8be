"""Telling a fetch from an upload, on a host that is open only for fetching."""

import json
import re
from urllib.parse import unquote

from twin.hosts.destination import Act

LONGEST_QUERY = 1 << 18
_READING = (b"GET", b"HEAD", b"OPTIONS")
# Sent as POST, yet they store nothing: git's fetch, the start of an LFS transfer, and npm's audit.
_only_asks = re.compile(
    r"(/[\w~+@-][\w.~+@-]*|/\.\w[\w.-]*)*/(git-upload-pack|info/lfs/objects/batch|info/lfs/locks/verify"
    r"|-/npm/v1/security/(advisories/bulk|audits(/quick)?))",
    re.ASCII,
).fullmatch
_is_graphql = re.compile(r"(/api)?/graphql").fullmatch
_changes = re.compile(r"(?<![A-Za-z_])(mutation|subscription)(?![A-Za-z0-9_])").search
_OVERRIDES = re.compile(rb"x-(http-)?method(-override)?|upgrade")

Headers = list[tuple[bytes, bytes]]


def needs_body(method: bytes, target: bytes, length: int | None) -> bool:
    """Is the act told by the body, and is that short enough to be read first?"""
    path = _path(target)
    short = length is not None and length <= (4 if path.endswith("/git-receive-pack") else LONGEST_QUERY)
    return method == b"POST" and short and (path.endswith("/git-receive-pack") or bool(_is_graphql(path)))


def act_of(method: bytes, target: bytes, headers: Headers, body: bytes | None) -> str:
    """Nothing for a fetch. `body` is None if there is one that has not been read."""
    path = _path(target)
    if path.endswith("/git-receive-pack") and method == b"POST":
        # Before a large push git tries its login with an empty one.
        return "" if body == b"0000" else f"{Act.PUSH}/{_repository(path)}"
    if any(_OVERRIDES.fullmatch(name.lower()) and value != b"h2c" for name, value in headers):
        return Act.UPLOAD
    if method in _READING and body == b"":
        return ""
    if (
        method == b"POST"
        and b"?" not in target
        and (_only_asks(path) or (_is_graphql(path) and _is_query(body)))
    ):
        return ""
    return Act.UPLOAD


def _path(target: bytes) -> str:
    return unquote(target.partition(b"?")[0].decode("latin-1"))


def _repository(path: str) -> str:
    name = path.removesuffix("/git-receive-pack").strip("/").removesuffix(".git")
    return re.sub(r"[^\w./~+@-]", lambda found: f"%{ord(found[0]):02X}", name, flags=re.ASCII) or "."


def _is_query(body: bytes | None) -> bool:
    try:
        # As pairs, since a server may take either of two equal keys.
        pairs = json.loads(body or b"", object_pairs_hook=tuple)
        fields = {"query", "variables", "operationName"}
        queries = [value for key, value in pairs if key == "query"]
        return isinstance(pairs, tuple) and fields >= dict(pairs).keys() and not any(map(_changes, queries))
    except (ValueError, TypeError, RecursionError):
        return False
