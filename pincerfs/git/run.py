"""Running git on a repository whose configuration may be hostile.

git is pointed at a blank repository of ours, and lent only the objects and the index of the real one. So
it never reads the real one's settings, hooks, filters, replacements or remotes, and has nothing to run.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple

from pincerfs.git.dirs import common_dir, hash_name
from pincerfs.host import programs
from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import runtime_folder

SECONDS = 120
_BATCH = 500  # Their names fit in a pipe, so git can answer while we are still asking.


class GitFailed(Exception):
    """git is missing, took too long, or could not read the repository."""


class GitObject(NamedTuple):
    oid: bytes
    kind: bytes
    size: int
    body: IO[bytes]
    """Exactly `size` bytes must be read from it before the next entry, if bodies were asked for."""


class SafeGit:
    def __init__(self, git_dir: str) -> None:
        self.git_dir = git_dir
        self.common = common_dir(git_dir)
        self.hash_name = hash_name(self.common)

    def output(self, *arguments: str, work_tree: str | None = None, cwd: str = "/") -> bytes:
        with self._running(arguments, work_tree, cwd) as (_, answers):
            return answers.read()

    def staged(self, *paths: str) -> Iterator[tuple[bytes, bytes, bytes]]:
        """The index: each entry's mode, object and path."""
        listing = self.output("ls-files", "--stage", "-z", "--", *paths, work_tree="/")
        for line in listing.split(b"\0")[:-1]:
            facts, _, path = line.partition(b"\t")
            mode, oid, _ = facts.split()
            yield mode, bytes.fromhex(oid.decode()), path

    def objects(self, oids: Sequence[bytes], bodies: bool) -> Iterator[GitObject]:
        """Those that git can read, in the order given."""
        if not oids:
            return
        with self._running(["cat-file", "--batch" if bodies else "--batch-check"]) as (questions, answers):
            for start in range(0, len(oids), _BATCH):
                batch = oids[start : start + _BATCH]
                questions.write("".join(f"{oid.hex()}\n" for oid in batch).encode())
                questions.flush()
                for oid in batch:
                    header = answers.readline().split()
                    if header[1:] == [b"missing"]:
                        continue
                    if len(header) != 3:
                        raise GitFailed(f"git could not read object {oid.hex()}")
                    yield GitObject(oid, header[1], int(header[2]), answers)
                    answers.read(bodies)
            questions.close()

    @contextmanager
    def _running(
        self, arguments: Sequence[str], work_tree: str | None = None, cwd: str = "/"
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        try:
            with programs.start(
                ["git", "-c", "core.fsmonitor=false", "-c", "core.deltaBaseCacheLimit=48m", *arguments],
                env=self._environment(work_tree),
                cwd=cwd,
                stdin=programs.PIPE,
                stdout=programs.PIPE,
                stderr=programs.DEVNULL,
                pipesize=1 << 18 if arguments[-1] == "--batch" else -1,
            ) as git:
                assert git.stdin and git.stdout
                deadline = threading.Timer(SECONDS, git.kill)
                deadline.daemon = True
                deadline.start()
                try:
                    yield git.stdin, git.stdout
                    git.wait()
                finally:
                    deadline.cancel()
                    git.kill()
        except OSError as error:
            raise GitFailed(f"git could not be run: {error}") from error
        if git.returncode:
            raise GitFailed(f"git {arguments[0]} ended with status {git.returncode}")

    def _environment(self, work_tree: str | None) -> dict[str, str]:
        blank = _blank_repository(self.hash_name)
        # The user's own global settings stay: they name the global ignore file.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {
            "GIT_DIR": self.git_dir if work_tree else blank,
            "GIT_COMMON_DIR": blank,
            "GIT_OBJECT_DIRECTORY": self.common + "/objects",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
        }
        return environment | ({"GIT_WORK_TREE": work_tree} if work_tree else {})


def _blank_repository(hash_name: str) -> str:
    folder = runtime_folder() / f"blank-{hash_name}.git"
    if not (folder / "HEAD").exists():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "refs").mkdir(parents=True, exist_ok=True)
        config = f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash_name}\n"
        for name, text in (("config", config), ("HEAD", "ref: refs/heads/main\n")):
            write_atomically(folder / name, text.encode(), durable=False)
    return str(folder)
