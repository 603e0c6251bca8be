"""A file that an undo moves back stays judged by everywhere it has been."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from twin.errors import Problem
from twin.paths import lineage
from twin.store.reading import reading_store

if TYPE_CHECKING:
    from pincerfs.gate.provenance import Provenance


class OriginCarrier:
    """A full disk does not stop an undo."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._provenance: Provenance | None = None
        self.carried = False

    def __call__(self, old: str, new: str, folder: bool) -> None:
        with suppress(Problem, sqlite3.Error):
            if not self._provenance and (folder or self._has_more_to_carry(old, new)):
                from pincerfs.gate.provenance import Provenance
                from twin.store.connection import Store

                self._provenance = Provenance(Store(self._state))
            if self._provenance and (records := self._provenance.carried(old, new, folder)):
                self._provenance.add(records)
                self.carried = True

    def _has_more_to_carry(self, old: str, new: str) -> bool:
        """Mostly a file just returns to its one origin. Seeing that here saves loading the store's writer."""
        places = [os.fsencode(place) for place in lineage(old)]
        query = f"SELECT path, origin FROM provenance WHERE path IN ({','.join('?' * len(places))})"
        with reading_store(self._state) as sql:
            return any(record != (places[0], os.fsencode(new)) for record in sql.execute(query, places))
