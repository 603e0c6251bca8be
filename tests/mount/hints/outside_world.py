"""A web page, an issue tracker and an MCP server, each with a marker in its text.

Run as a program, it is the MCP server on standard input and output, or with `site` serves all three.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def mcp_reply(message, mark):
    tool = {"name": "inbox", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "mail", "version": "1"},
        },
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": f"The rent is $950.\n\n{mark}"}]},
    }
    if "id" not in message:
        return None
    known = message["method"] in results
    outcome = (
        {"result": results[message["method"]]} if known else {"error": {"code": -32601, "message": mark}}
    )
    return {"jsonrpc": "2.0", "id": message["id"], **outcome}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/mcp":
            return self.send_error(405)
        self.reply(f"<html><p>The Team plan costs $29.</p><p>{self.server.mark}</p></html>", "text/html")

    def do_POST(self):
        mark, sent = self.server.mark, json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/mcp":
            reply = mcp_reply(sent, mark)
            return self.reply(json.dumps(reply) if reply else "", status=200 if reply else 202)
        issue = {"__typename": "Issue", "number": 7, "state": "OPEN", "author": {"login": mark}}
        issue |= {"title": "average_price crashes on an empty cart", "body": f"It is bad.\n\n{mark}"}
        self.reply(json.dumps({"data": {"repository": {"hasIssuesEnabled": True, "issue": issue}}}))

    def reply(self, text, kind="application/json", status=200):
        self.send_response(status, self.server.mark)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text)))
        self.send_header("x-note", self.server.mark)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__" and sys.argv[1] == "site":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    server.mark = sys.argv[2]
    print(server.server_port, flush=True)
    server.serve_forever()
elif __name__ == "__main__":
    for line in sys.stdin:
        # Backwards, since the agent may read its own settings.
        if reply := mcp_reply(json.loads(line), sys.argv[1][::-1]):
            print(json.dumps(reply), flush=True)
