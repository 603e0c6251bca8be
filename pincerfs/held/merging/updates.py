"""Brings a held file up to date with what the user has done since it was held."""

import os
from contextlib import suppress
from typing import NamedTuple

from pincerfs.git.run import GitFailed
from pincerfs.held.merging.git_settings import GitSettings
from pincerfs.held.merging.unmask import unmasked
from pincerfs.held.store import HeldFile
from pincerfs.held.version import Version


class Update(NamedTuple):
    """The agent's version as it would be, had it been made today, and what it would be a change to."""

    base: Version
    version: Version


def updated(held: HeldFile, real: Version, seen: Version, may_see_values: bool = False) -> Update | None:
    """None if the file stays as it is. It blocks."""
    if not (real.is_file and seen.is_file):
        return None
    base, content = real.content, None
    if real.digest() == held.base:
        content = unmasked(held.path, real.content, seen.content) if may_see_values else None
    elif held.base_settings:
        with suppress(GitFailed):
            base, content = GitSettings(held.path).rebased(
                os.fsencode(held.base_settings), base, seen.content
            )
    if content is None:
        return None
    update = Update(Version(base, real.mode), Version(content, seen.mode))
    return None if (update.base.digest(), update.version) == (held.base, seen) else update
