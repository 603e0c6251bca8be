"""Brings a held file up to date with what the user has done since it was held."""

import os
from contextlib import suppress

from pincerfs.git.run import GitFailed
from pincerfs.held.git_settings import GitSettings
from pincerfs.held.store import HeldFile
from pincerfs.held.unmask import unmasked
from pincerfs.held.version import Version


def updated(held: HeldFile, real: Version, seen: Version, may_see_values: bool = False) -> Version | None:
    """The agent's version as it would be, had it been made from `real` today. None if it stays. It blocks."""
    content, unchanged = None, real.digest() == held.base
    if real.is_file and seen.is_file:
        if held.base_settings and not unchanged:
            with suppress(GitFailed):
                base = os.fsencode(held.base_settings)
                content = GitSettings(held.path).merged(base, real.content, seen.content)
        elif may_see_values and unchanged:
            content = unmasked(held.path, real.content, seen.content)
    if content is None or (unchanged and content == seen.content):
        return None
    return Version(content, seen.mode)
