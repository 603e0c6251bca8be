"""Where a repository keeps things. An agent may have written any of the pointers read here."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from pincerfs.git.pointers import resolved
from twin.votes.content.autorun.gitconfig import Malformed, settings_in

_POINTER_BYTES = 1 << 20
_MOST_LENDERS = 16
_JJ_STORE = "/.jj/repo/store/git"
_INSIDE_WORK_TREE = ("/.git", _JJ_STORE)
# In a folder of any name, so that a bare repository counts.
_OBJECT = re.compile(
    r"""(?sx) (.*) /objects/ (?: [0-9a-f]{2}/ (?: [0-9a-f]{38} (?:[0-9a-f]{24})? | tmp_obj_\w+ )
    | pack/ (?: [^/]+\.pack | tmp_pack_\w+ ) )\Z"""
)
_COPIES = re.compile(
    r"""(?sx) (.*? (?:\.git|/\.bare) (?: (?:/worktrees/[^/]+)? /modules/.+? )?? ) (?:/worktrees/[^/]+)?
    / (?: objects/(?!info/) | (?:annex|lfs)/(?:objects|tmp|incomplete)/ | lost-found/ | rr-cache/
        | rebase-apply/ | (?: rebase-merge/patch | COMMIT_EDITMSG | ADD_EDIT\.patch
        | addp-hunk-edit\.diff )\Z )"""
)


def history_of(path: str) -> str | None:
    """The git directory whose history `path` holds: its objects, or another copy of tracked contents."""
    found = "/objects/" in path and not re.search(r"/(?:annex|lfs)/objects/", path) and _OBJECT.match(path)
    found = found or ((".git/" in path or "/.bare/" in path) and _COPIES.match(path))
    return found[1] if found else None


def is_packed(path: str) -> bool:
    """Does git keep it compressed, so that only the check of the history can see into it?"""
    git_dir = history_of(path)
    return git_dir is not None and path.startswith(git_dir + "/objects/")


def git_dir_of(work_tree: str) -> str | None:
    """It holds the work tree's HEAD and index."""
    marker = work_tree.rstrip("/") + "/.git"
    pointer = os.fsdecode(read_small(marker))
    if pointer.startswith("gitdir: "):
        marker = resolved(work_tree, pointer.removeprefix("gitdir: "))
    found = (marker, work_tree.rstrip("/") + _JJ_STORE)
    return next((git_dir for git_dir in found if os.path.lexists(git_dir + "/HEAD")), None)


def common_dir(git_dir: str) -> str:
    """It holds the objects, which linked worktrees share."""
    pointer = os.fsdecode(read_small(git_dir + "/commondir"))
    return resolved(git_dir, pointer) if pointer else git_dir


def own_git_dirs(common: str) -> list[str]:
    """The main git directory, and that of each linked worktree."""
    return [common, *subfolders(common + "/worktrees")]


def work_trees(common: str) -> set[str]:
    """Every folder that is checked out from this history. None, for a bare repository."""
    trees = {tree for git_dir in own_git_dirs(common) if (tree := _back_pointer(git_dir))}
    return trees | {_usual_work_tree(common)} - {common}


def main_work_tree(git_dir: str) -> str:
    """A bare repository stands in for its own."""
    usual = _usual_work_tree(git_dir)
    return usual if git_dir.endswith(_INSIDE_WORK_TREE) else _back_pointer(git_dir) or usual


def _usual_work_tree(git_dir: str) -> str:
    for ending in _INSIDE_WORK_TREE:
        if git_dir.endswith(ending):
            return git_dir.removesuffix(ending) or "/"
    return git_dir.replace("/.git/modules/", "/")


def borrowed_objects(common: str) -> list[str]:
    """The object folders of other repositories that `clone --shared` or `--reference` lent to this one."""
    stores = [common + "/objects"]
    for store in stores:
        for line in os.fsdecode(read_small(store + "/info/alternates")).splitlines():
            lent = resolved(store, line)
            if lent.endswith("/objects") and lent not in stores and os.path.isdir(lent):
                stores += [lent] if len(stores) < _MOST_LENDERS else []
    return stores[1:]


def with_submodules(common: str) -> Iterator[str]:
    yield common
    folders = [git_dir + "/modules" for git_dir in own_git_dirs(common)]
    while folders:
        for folder in subfolders(folders.pop()):
            if os.path.lexists(folder + "/HEAD"):
                yield from with_submodules(folder)
            else:
                folders.append(folder)


def points_back(git_dir: str, work_tree: str) -> bool:
    return _back_pointer(git_dir) == work_tree


def hash_name(common: str) -> str:
    return "sha256" if setting(common, "extensions.objectformat") == "sha256" else "sha1"


def _back_pointer(git_dir: str) -> str | None:
    if marker := os.fsdecode(read_small(git_dir + "/gitdir")):
        return os.path.dirname(resolved(git_dir, marker))
    work_tree = setting(git_dir, "core.worktree")
    return resolved(git_dir, work_tree) if work_tree else None


def setting(git_dir: str, key: str) -> str | None:
    settings: dict[str, str] = {}
    with suppress(Malformed):
        settings.update(settings_in(read_small(git_dir + "/config")))
    return settings.get(key)


def read_small(path: str) -> bytes:
    """Empty unless it is a regular file: a FIFO in its place must not hang us."""
    with suppress(OSError), open(path, "rb", opener=open_plainly) as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return file.read(_POINTER_BYTES)
    return b""


def open_plainly(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)


def subfolders(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
    except OSError:
        return []
