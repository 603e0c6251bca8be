"""Rows that must survive a crash at once, while somebody else holds the store's lock."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any


class WaitingRows:
    """Each batch is a file, which any mount may read, and any may move into the store."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = str(folder)

    def add(self, rows: Sequence[Sequence[str | None]]) -> None:
        draft = self._folder.with_name(f"{os.urandom(8).hex()}.new")
        draft.write_text(json.dumps(rows))
        while True:
            self._folder.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # The folder goes whenever it is empty.
                draft.rename(self._folder / draft.stem)
                return

    def any(self) -> bool:
        return os.access(self._name, os.F_OK)

    def batches(self) -> Iterator[tuple[Path, list[Any]]]:
        with suppress(FileNotFoundError):
            for file in list(self._folder.iterdir()):
                with suppress(FileNotFoundError, ValueError):  # A power cut may leave one empty.
                    yield file, json.loads(file.read_text())

    def remove(self, file: Path) -> None:
        with suppress(OSError):
            file.unlink()
            self._folder.rmdir()
