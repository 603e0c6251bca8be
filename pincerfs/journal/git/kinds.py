"""What each file in a git directory is for. Names are relative to that directory."""

import re

_GIT_DIR = re.compile(r".*?\.git(?=/|\Z)", re.DOTALL)
_OF_ANOTHER = r"(?:worktrees/[^/]+/|modules/.+/)?"
_SCRATCH = r"(?:ORIG_HEAD|FETCH_HEAD|COMMIT_EDITMSG|gc\.(?:log|pid)|info/refs|index|sharedindex\.[0-9a-f]+)"
_BOOKKEEPING = re.compile(_OF_ANOTHER + _SCRATCH)
# A hook's or a worktree's `yarn.lock` can lie in a git directory too.
_LOCKED = r"(?:[^/]+|(?:refs|logs|objects|info|reftable|rebase-merge|rebase-apply|sequencer|lfs|annex)/.*)"
_KINDS = re.compile(
    rf"""(?sx)
      (?P<unfinished> {_OF_ANOTHER} {_LOCKED} \.lock | objects/(?:.*/)?\.?tmp[^/]* )
    | (?P<setting> objects/info/alternates )
    | (?P<cache> {_SCRATCH} | shallow | objects/info/.* | objects/pack/multi-pack-index.* )
    | (?P<object> (?:objects|lfs|annex) (?:/.*)? )
    | (?P<ref> HEAD | packed-refs | (?:refs|reftable) (?:/.*)? )
    | (?P<log> logs (?:/.*)? )
    | (?P<operation> [A-Z_]+ | (?:rebase-merge|rebase-apply|sequencer) (?:/.*)? )"""
)


def git_dir_of(path: str) -> str | None:
    """By its name alone, as a person would tell."""
    found = _GIT_DIR.match(path) if ".git" in path else None
    return found[0] if found else None


def is_bookkeeping(name: str) -> bool:
    return _BOOKKEEPING.fullmatch(name) is not None


def is_bookkeeping_at(path: str) -> bool:
    git_dir = git_dir_of(path)
    return git_dir is not None and is_bookkeeping(path[len(git_dir) + 1 :])


def kind_of(name: str) -> str:
    """unfinished, cache, object, ref, log, operation (a merge or a rebase under way), or else setting."""
    found = _KINDS.fullmatch(name)
    return (found and found.lastgroup) or "setting"
