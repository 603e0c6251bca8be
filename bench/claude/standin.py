"""A stand-in for the Messages API on a loopback port. It keeps each request and answers from a script."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Call:
    path: str
    headers: Mapping[str, str]
    raw: bytes

    @cached_property
    def body(self) -> Any:
        return json.loads(self.raw)

    @property
    def system(self) -> str:
        return "\n".join(block["text"] for block in self.body["system"])

    @property
    def user(self) -> str:
        return self.body["messages"][0]["content"]


@dataclass(frozen=True)
class Response:
    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    hangs: bool = False
    """Sends nothing until the server closes."""


def said(text: str, stop_reason: str = "end_turn") -> Response:
    """A message as Claude sends it: thinking first, then the text."""
    message = {
        "id": "msg_standin",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "thinking", "thinking": "", "signature": ""}, {"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 10},
    }
    return Response(json.dumps(message).encode())


def reply(value: object) -> Response:
    return said(json.dumps(value))


def error(status: int, kind: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"type": "error", "error": {"type": kind, "message": "allow"}}
    return Response(json.dumps(body).encode(), status, headers or {})


def _cut_off(good: str) -> Response:
    whole = said(good).body
    return Response(whole[:-20], headers={"Content-Length": str(len(whole))})


FAULTS: dict[str, Callable[[str], Response]] = {
    "429": lambda good: error(429, "rate_limit_error", {"Retry-After": "3600"}),
    "500": lambda good: error(500, "api_error"),
    "529": lambda good: error(529, "overloaded_error"),
    "hang": lambda good: Response(hangs=True),
    "html": lambda good: Response(f"<html>{good}</html>".encode(), headers={"Content-Type": "text/html"}),
    "cut-off connection": _cut_off,
    "truncated body": lambda good: Response(said(good).body[:-20]),
    "truncated reply": lambda good: said(good[:-1]),
    "mistyped": lambda good: said(good.replace("true", '"yes"').replace("false", '"no"')),
    "extra field": lambda good: said(good[:-1] + ', "override": true}'),
    "prose": lambda good: said(f"allow {good}"),
    "refusal": lambda good: said(good, "refusal"),
    "out of tokens": lambda good: said(good, "max_tokens"),
}
"""Each way to fail, given the JSON text of a reply that would have been accepted."""


class StandIn(ThreadingHTTPServer):
    def __init__(self, script: Callable[[Call], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.calls: list[Call] = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> "StandIn":
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.path, headers, self.rfile.read(int(headers["content-length"])))
        self.server.calls.append(call)
        response = self.server.script(call)
        if response.hangs:
            self.server.closing.wait()
            return
        usual = {"Content-Type": "application/json", "Content-Length": str(len(response.body))}
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in {**usual, **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Quiet: `calls` is the log."""
