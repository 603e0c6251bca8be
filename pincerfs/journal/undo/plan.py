"""Which of a task's changes can be taken back now, and which must stay, with the reason.

A name can go back only if its old place is free and its old folder exists, and a folder can go only if it
is emptied. So each name needs others: choosing it chooses them, and if one of them stays, so does it.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pincerfs.journal.format import State
from pincerfs.journal.undo.changes import altered
from pincerfs.journal.undo.compare import DiskComparison, is_original
from pincerfs.journal.undo.net_effect import File, Name, NetEffect, Slot, listing, look
from twin.paths import within

CHANGED_SINCE = "changed since the task"
GONE_SINCE = "removed since the task"
CHANGED_DURING = "changed from outside during the task"
PLACE_TAKEN = "something else is in its place"
FOLDER_GONE = "its folder is gone"
NOT_EMPTY = "it holds files that stay"
NOT_SAVED = "it was not saved"
NEEDS_ANOTHER = "it depends on a path that stays"
GITS_OWN = "git's own"
"""Never shown: what becomes of these files is said in git's words."""


class UndoPlan:
    """Building it brings `tree` into line with the disk, and changes nothing else."""

    def __init__(
        self,
        tree: NetEffect,
        survey: DiskComparison,
        paths: Sequence[str],
        force: bool,
        modes: Mapping[Name, int],
        left_alone: Mapping[Name, str],
    ) -> None:
        """`modes` has the true mode of each folder that the undo itself has opened up.

        What is `left_alone` stays even with `force`, for the reason given.
        """
        self._tree, self._survey, self._force, self._modes = tree, survey, force, modes
        self.skipped: dict[Name, str] = {}
        self.moves: set[Name] = set()
        """Names to put back, or to remove if the task made them."""
        self.edits: dict[Name, Name] = {}
        """Names of altered files, each with the one name through which its file is to be put right."""
        chosen = [name for name in tree.names if name not in left_alone and self._is_among(name, paths)]
        survey.notice_what_is_back()
        survey.find_other_names()
        self._drop_missing()
        self.claimants = self._settle_claims(set(chosen))
        """Who goes back into each place."""
        self.skipped |= left_alone
        self._plan_moves(chosen)
        self._plan_edits([*chosen, *self.moves])

    def _is_among(self, name: Name, paths: Sequence[str]) -> bool:
        if not paths:
            return True
        places = self._tree.path(name), self._tree.path(name, before=True)
        return any(within(place, path) for place in places if place for path in paths)

    def _drop_missing(self) -> None:
        for name in self._tree.from_the_top(self._tree.names):
            if name.now and (self._force or not name.was):
                state = self._survey.state(name)
                if not state or (self._force and stat.S_ISDIR(state.st_mode) != name.file.is_folder):
                    name.leave()

    def _settle_claims(self, chosen: set[Name]) -> dict[Slot, Name]:
        """Several files can have held one place, if the user saved there while the task ran."""
        rivals: dict[Slot, list[Name]] = defaultdict(list)
        for name in self._tree.names:
            if name.was:
                rivals[name.was].append(name)
        claimants = {}
        for slot, names in rivals.items():
            winner = names[-1]
            rewinds = self._force and not any(name.file.is_folder or name not in chosen for name in names)
            if rewinds:
                winner = next((name for name in names if name.now or self._is_saved(name.file)), winner)
            claimants[slot] = winner
            for name in names:
                if name is not winner and rewinds:
                    name.was = None
                elif name is not winner or (name.overtaken and not self._force):
                    self.skipped[name] = CHANGED_DURING
        return claimants

    def _plan_moves(self, chosen: list[Name]) -> None:
        needed_by: dict[Name, list[Name]] = defaultdict(list)
        waiting = [name for name in chosen if name.was != name.now]
        self.moves = set(waiting)
        while waiting:
            name = waiting.pop()
            needs = self.skipped.get(name) or self._obstacle(name) or self._needs(name)
            if isinstance(needs, str):
                self.skipped[name] = needs
                continue
            for other in needs:
                needed_by[other].append(name)
                if other not in self.moves:
                    self.moves.add(other)
                    waiting.append(other)
        stuck = list(self.skipped)
        while stuck:
            cause = stuck.pop()
            for name in needed_by[cause]:
                if name not in self.skipped:
                    self.skipped[name] = self._consequence(name, cause)
                    stuck.append(name)
        self.moves -= self.skipped.keys()

    def _consequence(self, name: Name, cause: Name) -> str:
        if self.skipped[cause] == GITS_OWN or name.now == cause.was or name.was == cause.now:
            return self.skipped[cause]
        return NOT_EMPTY if cause.now and cause.now.folder is name else NEEDS_ANOTHER

    def _obstacle(self, name: Name) -> str | None:
        """What stands against moving this name, whatever becomes of the others."""
        file, path = name.file, self._tree.path(name)
        if not name.now:
            return None if self._is_saved(file) else NOT_SAVED
        state = self._survey.state(name)
        if not (path and state):
            return GONE_SINCE
        if (
            self._force
            or self._survey.as_left(file, path, state)
            or (not file.created and file.touched and is_original(file, path))
        ):
            return None
        return CHANGED_SINCE

    def _is_saved(self, file: File) -> bool:
        if file.first and stat.S_ISREG(file.first.st_mode):
            return file.blob is not None and os.path.exists(file.blob)
        return not (file.first and stat.S_ISLNK(file.first.st_mode)) or file.target is not None

    def _needs(self, name: Name) -> list[Name] | str:
        needs = []
        if name.now and (claimant := self.claimants.get(name.now)) and not claimant.overtaken:
            needs.append(claimant)
        if name.was:
            folder = name.was.folder
            if self._tree.path(folder) is None:
                return [*needs, folder] if folder.now is None else [*needs, *self._missing_above(folder)]
            if not ((state := self._survey.state(folder)) and stat.S_ISDIR(state.st_mode)):
                return FOLDER_GONE
            occupant = folder.children.get(name.was.name) or self._stranger_at(name.was)
            if occupant and occupant.was == occupant.now:
                return PLACE_TAKEN
            needs += [occupant] if occupant else []
            # Its old folder may now lie inside it, until the folders above have gone back as well.
            while folder.now and folder.now == folder.was:
                folder = folder.now.folder
            return [*needs, folder] if folder.was and name.now and name.file.is_folder else needs
        if name.file.is_folder:
            present = {entry.name for entry in listing(self._tree.path(name) or "")}
            children = [child for last, child in name.children.items() if last in present]
            if len(children) < len(present) or any(child.was == child.now for child in children):
                return NOT_EMPTY
            needs += children
        return needs

    @staticmethod
    def _missing_above(folder: Name) -> list[Name]:
        while folder.now:
            folder = folder.now.folder
        return [folder]

    def _stranger_at(self, slot: Slot) -> Name | None:
        """What somebody else has put there. Force treats a file as the task's, and so removes it."""
        state = look(self._tree.path_of(slot) or "")
        if state is None:
            return None
        stays = not self._force or stat.S_ISDIR(state.st_mode)
        stranger = Name(File(state, state, created=True), slot if stays else None)
        stranger.enter(slot)
        return stranger

    def _plan_edits(self, chosen: list[Name]) -> None:
        for name in chosen:
            file = name.file
            if file.created or not file.touched or name in self.edits or name.overtaken:
                continue
            # Any name that is still as the task left it will do, so that each file is put right once.
            for other in file.names:
                path, state = self._tree.path(other), self._survey.state(other)
                reason = GONE_SINCE if other.now else None
                if path and state:
                    if not file.is_folder and is_original(file, path):
                        continue
                    if not (reason := self._objection(other, path, state)):
                        self.edits[name] = other
                        break
                if reason and other is name:
                    self.skipped.setdefault(name, reason)
            if name in self.edits and file.is_folder and self._folder_is_right(name):
                del self.edits[name]

    def _folder_is_right(self, name: Name) -> bool:
        path = self._tree.path(name)
        return name not in self._modes and path is not None and is_original(name.file, path)

    def _objection(self, name: Name, path: str, state: State) -> str | None:
        file = name.file
        assert file.first and file.last
        if stat.S_IFMT(state.st_mode) != stat.S_IFMT(file.first.st_mode):
            return CHANGED_SINCE
        if file.lost or (file.blob and not os.path.exists(file.blob)):
            return NOT_SAVED
        if self._force and altered(file):
            return None
        if file.is_folder:
            known = file.first.st_mode, file.last.st_mode
            return None if file.writing or self._modes.get(name, state.st_mode) in known else CHANGED_SINCE
        return None if self._survey.as_left(file, path, state) else CHANGED_SINCE
