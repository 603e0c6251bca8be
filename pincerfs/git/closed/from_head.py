"""Lists closed files in an index as HEAD has them, where git would have to read them to do so.

`git worktree add` fills its folder with `reset --hard`, and gives up the whole of it at one refusal. After
`git rm -r --cached .`, an `add` that passed over a file would have the next commit delete it.
"""

import os
import stat
from pathlib import Path
from tempfile import TemporaryDirectory

from pincerfs.git.dirs import read_small
from pincerfs.git.run import Committed, SafeGit
from pincerfs.host.xdg import runtime_folder


def fills_worktree(command: list[str]) -> bool:
    return command[:2] == ["reset", "--hard"] and all(word.startswith("--") for word in command[2:])


def files_at_head(git: SafeGit) -> list[Committed]:
    head = os.fsdecode(read_small(git.git_dir + "/HEAD")).removeprefix("ref:").strip()
    if not head.isprintable():
        return []
    commit = git.with_refs("rev-parse", "--verify", "--end-of-options", head).decode().strip()
    return [each for each in git.committed(commit) if stat.S_ISREG(each.mode)]


def index_listing(git: SafeGit, files: list[Committed], beside: bytes = b"") -> bytes:
    """`beside` is an index whose entries stay."""
    rows = (b"%o %b\t%b\0" % (mode, oid.hex().encode(), name) for name, mode, oid in files)
    with TemporaryDirectory(dir=runtime_folder()) as folder:
        index = Path(folder, "index")
        if beside:
            index.write_bytes(beside)
        git.with_index(
            str(index), "update-index", "--no-split-index", "-z", "--index-info", input=b"".join(rows)
        )
        return index.read_bytes()
