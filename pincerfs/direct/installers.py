"""Which processes are worth a direct folder. Any program can claim to be one, so safety never rests on this.

A direct folder cannot be removed or renamed while its process lives. These programs do not try that.
"""

import os
import re

from pincerfs.approval.callers import command_of

DEPENDENCY_FOLDERS = frozenset({b"node_modules", b"site-packages"})

_INSTALLING = re.compile(
    r"(^| )(npm|npm-cli|pnpm|yarn|bun|pip[\d.]*|uv|poetry|pdm|pipenv)(\.c?js)?( \S+){0,3}"
    r" (install|i|ci|add|sync)( |$)"
    r"|(^| )yarn(\.js)?( -\S+)*$"
    r"|run_module\(.pip.,"
    r"|^(tar|bsdtar|unzip) "
)


def is_installer(pid: int) -> bool:
    program, arguments = command_of(pid)
    words = [word if "\n" in word else os.path.basename(word) for word in (program, *arguments) if word]
    # A shell's script may go on to anything, and what a runner starts is not an install.
    if not words or words[0].endswith("sh") or not {"run", "exec"}.isdisjoint(words):
        return False
    return bool(_INSTALLING.search(" ".join(words).strip()))
