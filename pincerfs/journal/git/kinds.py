"""What each file in a git directory is for. Names are relative to that directory."""

import re

_GIT_DIR = re.compile(r".*?\.git(?=/|\Z)", re.DOTALL)
_OF_ANOTHER = r"(?:worktrees/[^/]+/|modules/.+/)?"
_SCRATCH = r"(?:ORIG_HEAD|FETCH_HEAD|COMMIT_EDITMSG|gc\.(?:log|pid)|info/refs|index|sharedindex\.[0-9a-f]+)"
_BOOKKEEPING = re.compile(_OF_ANOTHER + _SCRATCH)
_KINDS = re.compile(
    rf"""(?sx)
      (?P<unfinished> .*\.lock | objects/(?:.*/)?\.?tmp[^/]* )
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


def kind_of(name: str) -> str:
    """unfinished, cache, object, ref, log, operation (a merge or a rebase under way), or else setting."""
    found = _KINDS.fullmatch(name)
    return (found and found.lastgroup) or "setting"
