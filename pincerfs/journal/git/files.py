"""Reading refs from a git directory. An agent may have written anything there, so no link is followed."""

import os
import re
import stat
from contextlib import suppress
from functools import lru_cache

from pincerfs.host.disk import READING, opened, stamp, status_of
from pincerfs.journal.copies import open_regular
from pincerfs.journal.git.kinds import kind_of
from twin.paths import lineage, parent

SYMBOLIC = "ref: "
STASH, STASH_LOG = "refs/stash", "logs/refs/stash"
_OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_LARGEST = 64 << 20
_LONGEST_REF = 4096
_MOST_LINKS = 5


def is_object_id(value: str) -> bool:
    return _OBJECT_ID.fullmatch(value) is not None


def is_git_dir(folder: str) -> bool:
    if folder.endswith("/.git"):
        return _kind(folder) == stat.S_IFDIR
    has_history = _kind(f"{folder}/commondir") or (_kind(f"{folder}/objects") and _kind(f"{folder}/refs"))
    return bool(has_history and _kind(f"{folder}/HEAD"))


def is_unfinished(path: str) -> bool:
    """Is it a lock or a temporary file of git's? The repository need not exist any more."""
    if not (path.endswith(".lock") or "/objects/" in path):
        return False
    tops = (top for top in lineage(parent(path)) if kind_of(path[len(top) + 1 :]) == "unfinished")
    return any(top.endswith("/.git") or is_git_dir(top) for top in tops)


def _kind(path: str) -> int:
    with suppress(OSError):
        return stat.S_IFMT(status_of(path).st_mode)
    return 0


def shared_dir(git_dir: str) -> str:
    """Where the branches are: the directory itself, or the one that a linked worktree's lies in."""
    above = os.path.dirname(git_dir)
    linked = above.endswith("/worktrees") and is_git_dir(os.path.dirname(above))
    return os.path.dirname(above) if linked else git_dir


def worktree_dirs(shared: str) -> list[str]:
    """Each directory that holds a HEAD and an index for this history."""
    with suppress(OSError), opened(f"{shared}/worktrees", READING | os.O_DIRECTORY) as fd:
        return [shared, *(f"{shared}/worktrees/{name}" for name in sorted(os.listdir(fd)))]
    return [shared]


def read_text(path: str, most: int = _LARGEST) -> str:
    """Empty unless it is a regular file."""
    with suppress(OSError, ValueError), open(open_regular(path), "rb") as file:
        return os.fsdecode(file.read(min(most, os.fstat(file.fileno()).st_size)))
    return ""


def packed_refs(git_dir: str) -> dict[str, str]:
    with suppress(OSError):
        status = status_of(f"{git_dir}/packed-refs")
        return _parsed(f"{git_dir}/packed-refs", (status.st_ino, stamp(status)))
    return {}


@lru_cache(maxsize=4)
def _parsed(path: str, _version: object) -> dict[str, str]:
    return refs_in(read_text(path))


def refs_in(packed: str) -> dict[str, str]:
    lines = (line.partition(" ") for line in packed.split("\n"))
    return {name: value for value, _, name in lines if is_object_id(value) and _is_ref_name(name)}


def loose_value(git_dir: str, ref: str) -> str:
    return read_text(f"{git_dir}/{ref}", _LONGEST_REF).strip()


def value_of(git_dir: str, ref: str) -> str:
    """An object's id, or `ref: ` and another ref's name, or nothing if there is no such ref."""
    return loose_value(git_dir, ref) or packed_refs(git_dir).get(ref, "")


def resolved(git_dir: str, value: str) -> str:
    """The object that a ref with this value leads to, or nothing."""
    for _ in range(_MOST_LINKS):
        if not (value.startswith(SYMBOLIC) and _is_ref_name(target := value.removeprefix(SYMBOLIC))):
            break
        value = value_of(shared_dir(git_dir), target)
    return value if is_object_id(value) else ""


def all_refs(git_dir: str) -> dict[str, str]:
    refs = dict(packed_refs(git_dir))
    for folder, _, names in os.walk(f"{git_dir}/refs"):
        for name in names:
            ref = f"{folder[len(git_dir) + 1 :]}/{name}"
            if not name.endswith(".lock") and (value := loose_value(git_dir, ref)):
                refs[ref] = value
    return refs


def users_of(shared: str, ref: str) -> list[str]:
    """The worktrees that have the branch checked out or are rebasing it, as paths from `shared`."""
    return [
        git_dir[len(shared) :]
        for git_dir in worktree_dirs(shared)
        if loose_value(git_dir, "HEAD") == SYMBOLIC + ref
        or ref in (loose_value(git_dir, f"rebase-{kind}/head-name") for kind in ("merge", "apply"))
    ]


def _is_ref_name(name: str) -> bool:
    return name.startswith("refs/") and ".." not in name and "\0" not in name
