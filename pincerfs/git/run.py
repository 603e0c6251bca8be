"""Running git on a repository whose configuration may be hostile.

git is pointed at a blank repository of ours, and lent only the objects, the index or the refs of the real
one. So it never reads the real one's settings, hooks, filters or remotes, and has nothing to run.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from pincerfs.git.dirs import common_dir, hash_name, setting
from pincerfs.host import programs
from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import runtime_folder

SECONDS = 300
# An agent can forge the caches among the objects, and a global hooks path may lead into the workspace.
_SETTINGS = ("fsmonitor=false", "hooksPath=/dev/null", "commitGraph=false", "multiPackIndex=false")
_GIT = ["git", *(word for each in _SETTINGS for word in ("-c", f"core.{each}"))]
_BATCH = 500  # Their names fit in a pipe, so git can answer while we are still asking.


class GitFailed(Exception):
    """git is missing, took too long, or could not read the repository."""


class GitObject(NamedTuple):
    oid: bytes
    kind: bytes
    size: int
    body: IO[bytes]
    """Exactly `size` bytes must be read from it before the next entry, if bodies were asked for."""


class Committed(NamedTuple):
    """A version of a file."""

    name: bytes
    mode: int
    oid: bytes


class SafeGit:
    def __init__(self, git_dir: str) -> None:
        self.git_dir = git_dir
        self.common = common_dir(git_dir)
        self.hash_name = hash_name(self.common)

    def output(
        self,
        *arguments: str,
        work_tree: str | None = None,
        cwd: str = "/",
        input: bytes = b"",
        variables: dict[str, str] | None = None,
    ) -> bytes:
        """With a work tree, git sees the index."""
        own = {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": work_tree} if work_tree else {}
        environment = self._environment() | own | (variables or {})
        try:
            git = programs.run([*_GIT, *arguments], seconds=SECONDS, env=environment, cwd=cwd, input=input)
        except (OSError, programs.TimeoutExpired) as error:
            raise GitFailed(f"git could not be run: {error}") from error
        if git.returncode:
            raise GitFailed(f"git {arguments[0]} ended with status {git.returncode}")
        return bytes(git.stdout)

    def with_refs(self, *arguments: str, input: bytes = b"") -> bytes:
        with TemporaryDirectory(dir=_blank_repository(self.hash_name)) as folder:
            reftable = setting(self.common, "extensions.refstorage") == "reftable"
            _furnish(Path(folder), self.hash_name, "refstorage = reftable\n" * reftable)
            for name in ("refs", "packed-refs", "reftable", "shallow"):
                os.symlink(f"{self.common}/{name}", f"{folder}/{name}")
            return self.output(
                *arguments, input=input, variables={"GIT_DIR": folder, "GIT_COMMON_DIR": folder}
            )

    def with_index(self, index: str, *arguments: str, input: bytes = b"") -> bytes:
        """On a copy of the index, in a folder of ours. git sees no work tree."""
        folder, variables = os.path.dirname(index), {"GIT_INDEX_FILE": index}
        return self.output(*arguments, work_tree=folder, cwd=folder, input=input, variables=variables)

    def staged(self, *paths: str) -> Iterator[tuple[bytes, bytes, bytes]]:
        """The index: each entry's mode, object and path."""
        listing = self.output("ls-files", "--stage", "-z", "--", *paths, work_tree="/")
        for line in listing.split(b"\0")[:-1]:
            facts, _, path = line.partition(b"\t")
            mode, oid, _ = facts.split()
            yield mode, bytes.fromhex(oid.decode()), path

    def committed(self, commit: str, *paths: str) -> list[Committed]:
        """The files, links and submodules of a commit that is given by its id."""
        listing = self.output("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit, *paths)
        rows = (line.partition(b"\t") for line in listing.split(b"\0")[:-1])
        entries = ((name, facts.decode().split()) for facts, _, name in rows)
        return [Committed(name, int(mode, 8), bytes.fromhex(oid)) for name, (mode, _, oid) in entries]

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
    def _running(self, arguments: Sequence[str]) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        try:
            with programs.start(
                [*_GIT, *arguments],
                env=self._environment(),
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

    def _environment(self) -> dict[str, str]:
        blank = _blank_repository(self.hash_name)
        # The user's own global settings stay: they name the global ignore file.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return environment | {
            "GIT_DIR": blank,
            "GIT_COMMON_DIR": blank,
            "GIT_OBJECT_DIRECTORY": self.common + "/objects",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
        }


def _blank_repository(hash_name: str) -> str:
    folder = runtime_folder() / f"blank-{hash_name}.git"
    if not (folder / "HEAD").exists():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "refs").mkdir(parents=True, exist_ok=True)
        _furnish(folder, hash_name)
    return str(folder)


def _furnish(folder: Path, hash_name: str, extensions: str = "") -> None:
    config = f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash_name}\n{extensions}"
    for name, text in (("config", config), ("HEAD", "ref: refs/heads/main\n")):
        write_atomically(folder / name, text.encode(), durable=False)
