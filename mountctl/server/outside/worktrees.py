"""`git worktree add ../other` in the sandbox. Unchecked, the work would land where the user never sees it.

git makes the empty folder, writes its path into `.git/worktrees/NAME/gitdir`, and only then fills it. That
write waits while the user is asked, and the real folder is then put in its place. A refusal makes git fail.
"""

import os
from collections.abc import Awaitable, Callable

from mountctl.server.served import ServedMount
from pincerfs.approval.refused import Refused
from pincerfs.outside.limits import SCRATCH
from pincerfs.sandbox.visible import entries
from twin.errors import Problem
from twin.modes import Mode
from twin.paths import parent, within

RequestFolder = Callable[[str, Mode, str, int], Awaitable[None]]


async def before_linking(
    session: ServedMount, request: RequestFolder, pointer: str, content: bytes, pid: int
) -> None:
    """`content` is about to be written to `pointer`, a file called gitdir."""
    roots, named = session.gate.roots, os.fsdecode(content).rstrip("\n")
    if not (parent(parent(pointer)).endswith("/worktrees") and named.endswith("/.git")):
        return
    tree = parent(os.path.normpath(os.path.join(parent(pointer), named)))
    is_near = any(
        within(tree, top) for top in (os.path.expanduser("~"), parent(roots.workspace)) if top not in SCRATCH
    )
    is_scratch = any(within(tree, top) for top in SCRATCH) and parent(tree) != parent(roots.workspace)
    if "\0" in tree or roots.shows(tree) or (is_scratch and not is_near):
        return
    if entries(tree):
        raise Refused(f"{tree} holds files already")
    # `codex --worktree` does this before its first prompt.
    session.questions.starting = False
    try:
        await request(tree, Mode.WRITE, "to make a git worktree there", pid)
    except Problem as problem:
        raise Refused(str(problem)) from None
