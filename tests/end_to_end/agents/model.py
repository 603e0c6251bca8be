"""A scripted model that speaks the wire formats of Anthropic, OpenAI and Google. It proves plumbing only."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

LAST_WORDS = "All done here."
_numbers = count(1)


class Call(NamedTuple):
    tool: str
    arguments: dict
    namespace: str = ""


def _anthropic(step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": "scripted"}
    stop = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn", "stop_sequence": None}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step):
    if isinstance(step, Call):
        item = {"type": "function_call", "call_id": f"call_{next(_numbers)}", "name": step.tool}
        item["arguments"] = json.dumps(step.arguments)
        item |= {"namespace": step.namespace} if step.namespace else {}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    response = {"id": f"resp_{next(_numbers)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _google(step):
    is_call = isinstance(step, Call)
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if is_call else {"text": step}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


# The end of the URL's path -> how to reply, and the key of the conversation in the request.
FORMATS = {
    "/v1/messages": (_anthropic, "messages"),
    "/v1/responses": (_openai, "input"),
    ":streamGenerateContent": (_google, "contents"),
}


def _is_side_request(request, key):
    """One for a title, say: it offers no tools, or wants JSON. Codex lists its tools in the conversation."""
    has_tools = request.get("tools") or any(each.get("type") == "additional_tools" for each in request[key])
    return not has_tools or "format" in request.get("text", {})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        known = [each for end, each in FORMATS.items() if self.path.partition("?")[0].endswith(end)]
        if not known:
            return self.send_error(404)
        [(events, key)] = known
        step = self.server.reply_to(json.loads(body), key, self.headers)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """Each of the agent's turns takes the next step of `script`, and then LAST_WORDS.

    A step is a `Call` or a text. A function in the script is called in passing, as something the user does.
    """

    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.script = deque()
        self.requests = []
        self.headers = []
        self.results = []
        """For each `Call` so far, what the agent then added to the conversation, as JSON."""
        self._called_at = None
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def reply_to(self, request, key, headers):
        if _is_side_request(request, key):
            return "Scripted"
        self.requests.append(request)
        self.headers.append(headers)
        if self._called_at is not None:
            added = request[key][self._called_at :]
            replies = [each for each in added if each.get("role") not in ("assistant", "model")]
            self.results.append(json.dumps([each for each in replies if each.get("type") != "function_call"]))
        while self.script and callable(self.script[0]):
            self.script.popleft()()
        step = self.script.popleft() if self.script else LAST_WORDS
        self._called_at = len(request[key]) if isinstance(step, Call) else None
        return step
