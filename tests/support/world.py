"""A scratch user with a workspace, who drives pincerfs as a person would: through its commands."""

import json
import os
import re
import secrets
import string
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
PATIENCE = 60


def made_up_secret():
    password = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(24))
    return f"DB_PASSWORD={password}\n"


def eventually(check, seconds=20):
    """Wait for something that another process brings about, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


class World:
    def __init__(self, root, cache):
        self.root = root
        self.home = root / "home"
        self.workspace = root / "work"
        for folder in (self.home, self.workspace, root / "run"):
            folder.mkdir(mode=0o700)
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            # A gate would lead to this machine's own ports. Tests switch it on in a network of their own.
            "PINCERFS_NETWORK": "off",
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_CACHE_HOME": str(cache),
            "XDG_RUNTIME_DIR": str(root / "run"),
        }
        self.expected_errors = []
        """Patterns. Any other entry in errors.log fails the test."""
        self._processes = []

    def write(self, files):
        write_files(self.workspace, files)

    def repository(self, tracked, untracked=None):
        self.write(tracked)
        self.sh("git init -q && git add -A && git commit -q --allow-empty -m start", check=True)
        self.write(untracked or {})

    def start(self, *command, cwd=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"env": self.env, "errors": "surrogateescape", **pipes, **options}
        process = subprocess.Popen(command, cwd=cwd or self.workspace, **options)
        self._processes.append(process)
        return process

    def execute(self, *command, check=False, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*command, **options)
        out, err = process.communicate(input, timeout=PATIENCE)
        assert not check or process.returncode == 0, f"{command}: exit {process.returncode}\n{out}{err}"
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def sh(self, script, **options):
        return self.execute("sh", "-c", script, **options)

    def mountctl(self, *arguments, check=True, **options):
        return self.execute("mountctl", *arguments, check=check, **options)

    def rows(self, *arguments):
        return [json.loads(line) for line in self.mountctl(*arguments, "--json").stdout.splitlines()]

    def run(self, script, *options, check=False):
        """A shell script in the sandbox."""
        return self.mountctl("run", *options, "--", "sh", "-c", script, check=check)

    def mount(self, *options, name="mnt"):
        """A bare mount of the workspace. Returns the mountpoint."""
        mountpoint = self.root / name
        mountpoint.mkdir(exist_ok=True)
        self.mountctl("mount", self.workspace, mountpoint, *options)
        return mountpoint

    def question(self):
        """The one question that is waiting, once it is."""
        [question] = eventually(lambda: self.rows("pending"))
        return question

    def unexpected_errors(self):
        log = Path(self.env["XDG_STATE_HOME"], "pincerfs/errors.log")
        entries = re.split(r"(?m)^(?=\d{4}-\d\d-\d\d )", log.read_text()) if os.path.isfile(log) else []
        return "".join(
            entry for entry in entries if not any(re.search(each, entry) for each in self.expected_errors)
        )

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                process.kill()
        for line in Path("/proc/self/mounts").read_bytes().splitlines():
            mountpoint = os.fsdecode(line.split()[1].decode("unicode_escape").encode("latin-1"))
            if mountpoint.startswith(f"{self.root}/") and line.split()[2].startswith(b"fuse"):
                self.execute("fusermount3", "-uzq", mountpoint, cwd="/")
        for process in self._processes:
            with process:
                process.wait(PATIENCE)
