"""The texts behind handles. They lie in the state folder, which no sandbox sees, one folder a workspace."""

import hashlib
import os
import time
from contextlib import suppress

from pincerfs.host.xdg import state_folder
from pincerfs.untrusted.handles import HANDLE, new_handle
from pincerfs.untrusted.packing import TEXT_BYTES
from twin.errors import Problem

STORE_BYTES = 512 << 20
KEPT_SECONDS = 14 * 86_400
MOST_NESTED = 8
BLOCK_BYTES = 4096


class QuarantineStore:
    def __init__(self, workspace: str) -> None:
        self._all = state_folder() / "quarantine"
        self._folder = self._all / hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16]
        self._until_pruning = 0

    def keep(self, text: bytes, handle: str = "") -> str:
        handle = handle or new_handle()
        self._all.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._until_pruning -= len(text) + BLOCK_BYTES
        if self._until_pruning < 0:
            self._prune()
        (self._folder / handle.partition(":")[2]).write_bytes(text[:TEXT_BYTES])
        return handle

    def read(self, handle: str) -> bytes:
        found = HANDLE.fullmatch(handle)
        try:
            return (self._folder / (found[1] if found else "none")).read_bytes()
        except FileNotFoundError:
            raise Problem(f"this workspace has no text called {handle[:40]}; fetch it again") from None

    def resolved(self, document: bytes) -> bytes:
        """A program that was given a notice prints the notice. Questions are about what it stands for."""
        if b"untrusted:" not in document:
            return document
        texts = []
        for name in [*dict.fromkeys(HANDLE.findall(document.decode("latin-1")))][:MOST_NESTED]:
            with suppress(Problem):
                texts.append(self.read(f"untrusted:{name}"))
        return b"\n".join(texts)[:TEXT_BYTES] or document

    def _prune(self) -> None:
        """Old texts go in every workspace. For room, only this one's do."""
        self._until_pruning = STORE_BYTES // 16
        files = []
        for file in self._all.glob("*/*"):
            with suppress(FileNotFoundError):
                files.append((file.stat(), file))
        used = 0
        for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
            is_own = file.parent == self._folder
            used += is_own * (status.st_size + BLOCK_BYTES)
            if (is_own and used > STORE_BYTES) or status.st_mtime < time.time() - KEPT_SECONDS:
                file.unlink(missing_ok=True)
