"""What follows when git renames a new version onto a configuration that is held or masked."""

from contextlib import suppress

import trio

from pincerfs.git.run import GitFailed
from pincerfs.held.holder import Holder
from pincerfs.held.merging.git_settings import GitSettings, is_git_configuration
from pincerfs.held.overlay import HeldOverlay
from pincerfs.held.version import Version, version_at
from twin.votes.content.settings.git_masking import HEADING


class HeldConfigurations:
    """The caller has the holder's lock. `before` is the held version that was replaced, if there was one."""

    def __init__(self, holder: Holder, overlay: HeldOverlay) -> None:
        self._holder = holder
        self._store = holder.store
        self._overlay = overlay

    async def unmask(self, path: str, before: Version) -> bool:
        """After git has edited a masked copy. The secrets go into a file that the agent never had open."""
        held = self._store.files[path]
        seen = self._store.version(held)
        if path in self._store.masked and is_git_configuration(path) and seen.content.startswith(HEADING):
            with suppress(GitFailed):
                whole = before if before.is_file else version_at(path)
                texts = whole.content, seen.content
                content = await trio.to_thread.run_sync(GitSettings(path).unmasked, *texts)
                data = self._store.add_data(Version(content, whole.mode or seen.mode))
                self._store.put(held._replace(data=data))
                self._overlay.outdated(path)
                return True
        return False

    async def let_through(self, path: str, before: Version, pid: int) -> None:
        """In a git configuration, a change that runs nothing does not wait for an earlier one that does."""
        held = self._store.files.get(path)
        if not (held and before.is_file):
            return
        real, seen = version_at(path), self._store.version(held)
        if real.is_file and seen.is_file:
            with suppress(GitFailed):
                texts = real.content, before.content, seen.content
                new = Version(await trio.to_thread.run_sync(GitSettings(path).with_step, *texts), real.mode)
                doubt = await self._holder.rule.doubt(path, real, new, pid)
                if not doubt and new != real and version_at(path) == real:
                    await self._holder.real.set(path, new, pid)
        await self._overlay.up_to_date(path)
