"""A Model Context Protocol server on standard input and output, for a handful of tools.

It speaks the four methods that a tool server needs. The SDK would add most of a second to each agent's start.
"""

import json
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pincerfs.console.errors import cause_of
from twin.errors import Problem

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMETERS = -32700, -32600, -32601, -32602


class Parameter(NamedTuple):
    """Every parameter is a string."""

    description: str
    required: bool = True
    choices: tuple[str, ...] = ()


class Tool(NamedTuple):
    function: Callable[..., str]
    description: str
    parameters: Mapping[str, Parameter]
    read_only: bool = True

    def listing(self, name: str) -> dict[str, Any]:
        properties = {
            key: {"type": "string", "description": each.description}
            | ({"enum": list(each.choices)} if each.choices else {})
            for key, each in self.parameters.items()
        }
        required = [key for key, each in self.parameters.items() if each.required]
        return {
            "name": name,
            "description": self.description,
            "inputSchema": {"type": "object", "properties": properties, "required": required},
            "annotations": {"readOnlyHint": self.read_only},
        }

    def call(self, arguments: Any) -> str:
        if not isinstance(arguments, dict):
            raise Problem("the arguments must be an object")
        given = {key: arguments[key] for key in self.parameters if arguments.get(key) is not None}
        for key, each in self.parameters.items():
            if (each.required or key in given) and not isinstance(given.get(key), str):
                raise Problem(f"`{key}` must be given, as a string")
            if each.choices and key in given and given[key] not in each.choices:
                raise Problem(f"`{key}` must be one of {', '.join(each.choices)}")
        return self.function(**given)


class Server:
    def __init__(self, tools: Mapping[str, Tool], instructions: str) -> None:
        self._tools = tools
        self._instructions = instructions
        self._writing = threading.Lock()

    def serve(self) -> None:
        """Until the input ends, and the calls under way have too."""
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                self._fail(None, PARSE_ERROR, "each message must be one line of JSON")
                continue
            if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
                self._fail(None, INVALID_REQUEST, "a message and its params must be objects")
            elif "id" in message and "method" in message:
                self._answer(message["id"], message["method"], message.get("params") or {})

    def _answer(self, message_id: Any, method: Any, parameters: dict[str, Any]) -> None:
        match method:
            case "initialize":
                self._send(message_id, result=self._greeting(parameters.get("protocolVersion")))
            case "ping":
                self._send(message_id, result={})
            case "tools/list":
                listings = [tool.listing(name) for name, tool in self._tools.items()]
                self._send(message_id, result={"tools": listings})
            case "tools/call" if tool := self._tools.get(str(parameters.get("name"))):
                # A request may wait minutes for the user, and must not hold up the others.
                arguments = parameters.get("arguments") or {}
                threading.Thread(target=self._call, args=(message_id, tool, arguments)).start()
            case "tools/call":
                self._fail(message_id, INVALID_PARAMETERS, f"the tools are {', '.join(self._tools)}")
            case _:
                self._fail(message_id, NO_SUCH_METHOD, "this server has only tools")

    def _greeting(self, version: Any) -> dict[str, Any]:
        from importlib.metadata import version as version_of

        return {
            "protocolVersion": version if version in VERSIONS else VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "pincerfs", "version": version_of("pincerfs")},
            "instructions": self._instructions,
        }

    def _call(self, message_id: Any, tool: Tool, arguments: Any) -> None:
        try:
            text, failed = tool.call(arguments), False
        except Exception as error:
            text, failed = cause_of(error), True
        self._send(message_id, result={"content": [{"type": "text", "text": text}], "isError": failed})

    def _fail(self, message_id: Any, code: int, text: str) -> None:
        self._send(message_id, error={"code": code, "message": text})

    def _send(self, message_id: Any, **outcome: Any) -> None:
        with self._writing, suppress(BrokenPipeError):
            print(json.dumps({"jsonrpc": "2.0", "id": message_id, **outcome}), flush=True)
