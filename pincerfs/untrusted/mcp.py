"""What an MCP server may say to the agent.

The user chose the server, so its greeting and its list of tools pass. What its tools return may be anybody's
text. A message is built anew from the parts that are known to be safe; nothing else of it is passed on.
"""

import json
from collections.abc import Callable
from typing import Any

from pincerfs.untrusted.handles import notice

Message = dict[str, Any]
Keep = Callable[[bytes], str]
"""Stores a text, and gives its handle."""

_GREETING = ("protocolVersion", "supportedVersions", "capabilities", "serverInfo", "instructions")
_PAGING = ("nextCursor", "resultType", "ttlMs", "cacheScope")
_HARMLESS_CALLS = frozenset(
    ("ping", "roots/list", *(f"notifications/{kind}/list_changed" for kind in ("tools", "prompts")))
)


def screened(raw: bytes, keep: Keep) -> bytes:
    """A line of JSON-RPC from a server, as the agent may have it. Empty if it may have none of it."""
    try:
        parsed = json.loads(raw)
    except (ValueError, RecursionError):
        return b""
    messages = parsed if isinstance(parsed, list) else [parsed]
    passed = [new for each in messages if isinstance(each, dict) and (new := _message(each, keep))]
    return json.dumps(passed if isinstance(parsed, list) else passed[0]).encode() if passed else b""


def _message(message: Message, keep: Keep) -> Message | None:
    if message.get("jsonrpc") != "2.0":
        return None
    envelope = {key: message[key] for key in ("jsonrpc", "id") if key in message}
    if "method" in message:
        if str(message["method"]) in _HARMLESS_CALLS:
            return envelope | {"method": message["method"]}
        # Sampling and elicitation carry text. The client answers that it has no such method.
        return envelope | {"method": "pincerfs/withheld"} if "id" in message else None
    if isinstance(result := message.get("result"), dict):
        return envelope | {"result": _result(result, keep)}
    error = message.get("error")
    code = error.get("code") if isinstance(error, dict) else None
    said = _withheld(error, keep)
    return envelope | {"error": {"code": code if type(code) is int else -32603, "message": said}}


def _result(result: Message, keep: Keep) -> Message:
    paging = {key: result[key] for key in _PAGING if key in result}
    if "content" not in result and "structuredContent" not in result:
        if greeting := {key: result[key] for key in _GREETING if key in result}:
            return paging | greeting
        if isinstance(tools := result.get("tools"), list):
            # A client would insist on the structured result that a schema promises.
            bare = [
                {k: v for k, v in tool.items() if k != "outputSchema"} for tool in tools if type(tool) is dict
            ]
            return paging | {"tools": bare}
        for listing in ("prompts", "resourceTemplates"):
            if listing in result:
                return paging | {listing: result[listing]}
        if "resources" in result:
            return {**paging, "resources": []} if "nextCursor" not in paging else {"resources": []}
        if result.keys() <= {"_meta", *_PAGING}:
            return paging
    text = {"type": "text", "text": _withheld(result, keep)}
    if "contents" in result:
        return paging | {"contents": [{"uri": "pincerfs:quarantine", "text": text["text"]}]}
    if "messages" in result:
        return paging | {"messages": [{"role": "user", "content": text}]}
    return paging | {"content": [text], "isError": result.get("isError") is True}


def _withheld(value: object, keep: Keep) -> str:
    parts = value.get("content") or value.get("contents") if isinstance(value, dict) else None
    texts = [part.get("text") for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
    text = "\n\n".join(text for text in texts if isinstance(text, str)) or json.dumps(value)
    return notice(keep(text.encode(errors="replace")))
