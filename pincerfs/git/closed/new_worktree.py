"""`git worktree add` fills its folder with `reset --hard`, and gives up the whole of it at one refusal.

There is no index yet. One that already lists the refused files, as skipped, makes git pass over them.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from pincerfs.git.dirs import read_small
from pincerfs.git.run import SafeGit
from pincerfs.host.xdg import runtime_folder

TreeFiles = dict[str, tuple[bytes, bytes]]
"""Each file's mode and object, by its name."""


def fills_worktree(command: list[str]) -> bool:
    return command[:2] == ["reset", "--hard"] and all(word.startswith("--") for word in command[2:])


def files_at_head(git: SafeGit) -> TreeFiles:
    head = os.fsdecode(read_small(git.git_dir + "/HEAD")).removeprefix("ref:").strip()
    if not head.isprintable():
        return {}
    rows = git.with_refs("ls-tree", "-r", "-z", "--end-of-options", head).split(b"\0")[:-1]
    entries = ((name, *facts.split()) for facts, _, name in (row.partition(b"\t") for row in rows))
    return {
        os.fsdecode(name): (mode, bytes.fromhex(oid.decode()))
        for name, mode, _, oid in entries
        if mode.startswith(b"100")
    }


def index_of(git: SafeGit, files: TreeFiles) -> bytes:
    rows = (
        b"%b %b\t%b\0" % (mode, oid.hex().encode(), os.fsencode(name)) for name, (mode, oid) in files.items()
    )
    with TemporaryDirectory(dir=runtime_folder()) as folder:
        index = Path(folder, "index")
        git.with_index(
            str(index), "update-index", "--no-split-index", "-z", "--index-info", input=b"".join(rows)
        )
        return index.read_bytes()
