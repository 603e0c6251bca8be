"""Stands in for gpg and ssh-keygen when git in the sandbox signs. `run` does the signing, outside."""

import json
import os
import socket
import sys
from pathlib import Path

SOCKET = "/run/pincerfs/sign-socket"


def main() -> None:
    words = sys.argv[1:]
    by_ssh = words[:1] == ["-Y"]
    if by_ssh and words[1] != "sign":
        os.execvp("ssh-keygen", ["ssh-keygen", *words])  # Checking needs only the allowed signers.
    text = Path(words[-1]).read_bytes() if by_ssh else sys.stdin.buffer.read()
    signature = Path(words[-2]).read_bytes() if "--verify" in words else b""
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(SOCKET)
            line.sendall(json.dumps([os.fsdecode(text), os.fsdecode(signature)]).encode())
            line.shutdown(socket.SHUT_WR)
            reply = json.load(line.makefile("rb"))
    except OSError as error:
        sys.exit(f"cannot reach pincerfs to sign ({error.strerror}); commit outside the agent's own sandbox")
    sys.stderr.buffer.write(os.fsencode(reply["err"]))
    if not by_ssh:
        sys.stdout.buffer.write(os.fsencode(reply["out"]))
    elif not reply["status"]:
        Path(f"{words[-1]}.sig").write_bytes(os.fsencode(reply["out"]))
    sys.exit(reply["status"])
