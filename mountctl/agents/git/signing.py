"""Signs the sandbox's commits and tags outside it, so that no private key and no key agent goes in.

git inside calls `mountctl.inside.sign`, which sends the text here. The key and the program are those of the
user's settings as they were when the run began, and nothing but a git commit or tag is ever signed.
"""

import json
import os
import re
import shlex
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from mountctl.agents.git.settings import Setting
from mountctl.inside.sign import SOCKET
from pincerfs.host import linux, programs
from pincerfs.host.itself import python_running
from pincerfs.host.xdg import runtime_folder
from pincerfs.sandbox.agent import OWN_FOLDER, AgentSandbox
from twin.errors import Problem

PROGRAM = f"{OWN_FOLDER}/sign"
PROGRAM_KEYS = ("gpg.program", "gpg.ssh.program", "gpg.x509.program")
USUAL_PROGRAMS = {"openpgp": "gpg", "ssh": "ssh-keygen", "x509": "gpgsm"}
# A key may be waiting for a touch or a passphrase.
SIGN_SECONDS = 120
LARGEST_REQUEST = 8 << 20
UNLOCK = "If the key is locked, sign something with it outside the sandbox, or add it to ssh-agent."

_is_commit_or_tag = re.compile(
    rb"tree [0-9a-f]{40,64}\n(parent [0-9a-f]{40,64}\n)*author .*\ncommitter "
    rb"|object [0-9a-f]{40,64}\ntype \w+\ntag "
).match


def set_up_signing(room: AgentSandbox, settings: Sequence[Setting]) -> list[tuple[str, str]]:
    """Returns the git settings that the sandbox needs for it. None, for a user who does not sign."""
    if not any(re.fullmatch(r"gpg\..*|.*\.gpgsign|user\.signingkey", each.key) for each in settings):
        return []
    import tempfile

    signer = Signer(settings)
    runtime_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = room.enter_context(tempfile.TemporaryDirectory(prefix="sign-", dir=runtime_folder()))
    listener = room.enter_context(socket.socket(socket.AF_UNIX))
    # By descriptor, since the folder's path may not fit in `sun_path`.
    room.callback(os.close, fd := os.open(folder, os.O_PATH))
    listener.bind(f"/proc/self/fd/{fd}/socket")
    listener.listen()
    room.bind(f"{folder}/socket", SOCKET)
    room.add_file(
        PROGRAM,
        f'#!/bin/sh\nexec {shlex.join(python_running("mountctl.inside.sign"))} "$@"\n'.encode(),
        0o755,
    )
    room.companions.append(signer.serving(listener))
    ours = [(key, PROGRAM) for key in PROGRAM_KEYS]
    if signer.format == "ssh" and not signer.key:
        ours.append(("user.signingkey", "chosen-outside"))
    if any(each.scope in ("local", "worktree") and each.key.endswith(".program") for each in settings):
        room.environment["GIT_CONFIG_PARAMETERS"] = " ".join(f"'{key}={PROGRAM}'" for key in PROGRAM_KEYS)
    return ours


class Signer:
    def __init__(self, settings: Sequence[Setting]) -> None:
        values = {each.key: each.value for each in settings}
        self._trusted = {each.key: each.value for each in settings if each.users_own}
        self.format = values.get("gpg.format", "openpgp")
        self.key = values.get("user.signingkey", "")
        self._identity = f"{values.get('user.name', '')} <{values.get('user.email', '')}>".strip()
        usual = self._trusted.get("gpg.program") if self.format == "openpgp" else None
        program = self._trusted.get(f"gpg.{self.format}.program") or usual
        self._program = os.path.expanduser(program or USUAL_PROGRAMS.get(self.format, "gpg"))

    @contextmanager
    def serving(self, listener: socket.socket) -> Iterator[None]:
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)

    def _serve(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while line := listener.accept()[0]:
                line.settimeout(SIGN_SECONDS)
                with suppress(OSError), line, line.makefile("rb") as stream:
                    line.sendall(json.dumps(self._reply(stream.read(LARGEST_REQUEST))).encode())

    def _reply(self, request: bytes) -> dict[str, Any]:
        try:
            text, signature = map(os.fsencode, json.loads(request))
            done = self._verify(text, signature) if signature else self._sign(text)
        except (Problem, OSError, ValueError, TypeError, RecursionError, programs.SubprocessError) as error:
            return {"status": 1, "out": "", "err": f"pincerfs could not sign: {error}\n"}
        advice = f"{UNLOCK}\n" if done.returncode and not signature else ""
        out, err = map(os.fsdecode, (done.stdout, done.stderr))
        return {"status": done.returncode, "out": out, "err": err + advice}

    def _sign(self, text: bytes) -> "programs.CompletedProcess[bytes]":
        if not _is_commit_or_tag(text):
            raise Problem("only git's commits and tags are signed")
        if self.format == "ssh":
            return self._sign_by_ssh(text)
        # On the run's own terminal, a passphrase would be typed to the agent too.
        has_desktop = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        no_prompt = [] if has_desktop or self._program != "gpg" else ["--pinentry-mode=error"]
        return self._run([*no_prompt, "--status-fd=2", "-bsau", self.key or self._identity], text)

    def _sign_by_ssh(self, text: bytes) -> "programs.CompletedProcess[bytes]":
        import tempfile

        key = self.key or self._default_ssh_key()
        # Password managers' signers take real files, exactly as git passes them.
        with tempfile.TemporaryDirectory(prefix="sign-", dir=runtime_folder()) as folder:
            key_file, text_file = os.path.expanduser(key), f"{folder}/text"
            if key.startswith(("key::", "ssh-")):
                with open(key_file := f"{folder}/key", "w") as file:
                    file.write(key.removeprefix("key::"))
            with open(text_file, "wb") as text_stream:
                text_stream.write(text)
            done = self._run(["-Y", "sign", "-n", "git", "-f", key_file, text_file], b"")
            if not done.returncode:
                with open(f"{text_file}.sig", "rb") as signature:
                    done.stdout = signature.read()
        return done

    def _default_ssh_key(self) -> str:
        if not (command := shlex.split(self._trusted.get("gpg.ssh.defaultkeycommand", ""))):
            raise Problem("git's settings name no key; set user.signingkey outside the sandbox")
        return str(programs.run(command, seconds=SIGN_SECONDS, text=True).stdout.partition("\n")[0])

    def _verify(self, text: bytes, signature: bytes) -> "programs.CompletedProcess[bytes]":
        """The public keys are outside too. A signature must not make gpg fetch one."""
        program = self._program if self.format != "ssh" else "gpg"
        offline = ["--keyid-format=long", "--no-auto-key-retrieve"] if self.format != "x509" else []
        with open(linux.memfd_create("signature"), "wb", buffering=0) as file:
            file.write(signature)
            options = [*offline, "--status-fd=1", "--verify", f"/proc/self/fd/{file.fileno()}", "-"]
            return self._run(options, text, program, pass_fds=[file.fileno()])

    def _run(
        self, options: list[str], text: bytes, program: str = "", **more: Any
    ) -> "programs.CompletedProcess[bytes]":
        environment = {name: value for name, value in os.environ.items() if name != "GPG_TTY"}
        command = [program or self._program, *options]
        return programs.run(
            command, seconds=SIGN_SECONDS, input=text, env=environment, start_new_session=True, **more
        )
