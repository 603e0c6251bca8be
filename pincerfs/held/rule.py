"""Which changes are held: those to a file that the host would run, or that the agent has seen masked."""

from pincerfs.approval.authorizer import Authorizer
from pincerfs.gate.autorun import LARGEST, AutorunFiles
from pincerfs.gate.provenance import Provenance
from pincerfs.gate.requests import Git
from pincerfs.git.callers import restores_history
from pincerfs.held.merging.git_settings import is_git_configuration
from pincerfs.held.store import HeldStore
from pincerfs.held.version import ABSENT, Version, version_at
from pincerfs.host import disk
from twin.modes import Mode, Stance
from twin.request import Request, Verdict
from twin.votes.content.settings.git_masking import loses_secrets
from twin.votes.content.settings.rewrite import MASK

OVER_SECRETS = "it would replace secrets that the agent has not seen"


class HoldRule:
    def __init__(
        self,
        authorizer: Authorizer,
        autorun: AutorunFiles,
        store: HeldStore,
        git: Git,
        provenance: Provenance,
    ) -> None:
        self._provenance = provenance
        self._authorizer = authorizer
        self._autorun = autorun
        self._store = store
        self._git = git

    def covers(self, path: str) -> bool:
        return self._autorun.covers(path) or path in self._store.masked or path in self._store.files

    async def doubt(self, path: str, old: Version, new: Version, pid: int) -> str:
        """Why this change may not reach the real file. Empty if it may."""
        if reason := await self._doubt(path, old, new, pid):
            return "" if self._store.take_set_aside(path, new) else reason
        # What git may take away, it must be able to put back.
        real = version_at(path, LARGEST) if restores_history(pid) else ABSENT
        is_whole = real.is_file and real.content.strip() and len(real.content) <= LARGEST
        if is_whole and await self._doubt(path, new, real, pid):
            self._store.note_set_aside(path, real)
        return ""

    async def _doubt(self, path: str, old: Version, new: Version, pid: int) -> str:
        # Of a large file only the head may have been read.
        if (old.content, old.git_mode) == (new.content, new.git_mode) and len(new.content) <= LARGEST:
            return ""
        if path in self._store.masked and self._replaces_secrets(path, old, new):
            return OVER_SECRETS
        if not self._autorun.covers(path) or (new.is_file and self._git.links_worktree(path, new.content)):
            return ""
        if new.is_link or new.content.strip():
            reason = await self.objection(path, new, old)
            return "" if reason and await self._git.branches_hold(path, new.content, new.mode) else reason
        # A hook or a setting may be what protects the user, so taking it away counts too.
        runs = await self.objection(path, old, ABSENT) if old.is_file or old.is_link else ""
        if not runs or (restores_history(pid) and await self._git.branches_hold(path, old.content, old.mode)):
            return ""
        return "it would take away a file that the host acts on unasked"

    async def objection(self, path: str, new: Version, old: Version) -> str:
        request = Request(Mode.WRITE, path, "link" if new.is_link else "file", creates=not old.mode)
        # Switching a file on or off changes all that it holds.
        alike = new.is_file and old.git_mode == new.git_mode
        request = self._autorun.with_bytes(request, new.content, old.content if alike else None)
        decision = await self._authorizer.decide(request)
        if decision.verdict is Verdict.ALLOW:
            return ""
        # The other votes had their say when the file was opened.
        if decision.votes is None:
            return decision.reason
        return "" if decision.votes.content.stance is Stance.ALLOW else decision.votes.content.reason

    def _replaces_secrets(self, path: str, old: Version, new: Version) -> bool:
        if not old.content or (new.is_file and new.content.startswith(old.content)):
            return False
        if is_git_configuration(path):
            return loses_secrets(old.content, new.content)
        if not new.mode and any(self._is_backup(path, origin) for origin in self._provenance.origins(path)):
            return False
        adds_masks = new.content.count(MASK.encode()) > old.content.count(MASK.encode())
        return adds_masks or not self.may_see_values(path)

    def _is_backup(self, path: str, original: str) -> bool:
        """Is it a later copy of a file that is still there, and will stay?"""
        held = self._store.files.get(original)
        if original not in self._store.masked or (held and not held.data):
            return False
        copy, first = disk.status_if_present(path), disk.status_if_present(original)
        is_later = copy is not None and first is not None and first.st_ctime_ns < copy.st_ctime_ns
        return is_later and version_at(original).content == version_at(path).content

    def may_see_values(self, path: str) -> bool:
        """Has the user opened a file that was served masked?"""
        rule = self._authorizer.twin.ruling(path, Mode.READ) if path in self._store.masked else None
        return rule is not None and rule.effect == "allow" and rule.path == path
