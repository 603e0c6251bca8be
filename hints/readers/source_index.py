"""The index of the source files that the agent may read, kept between asks.

The cache saves reading and decides nothing: each ask finds the files anew and asks the gate about
each name, and whatever a hint goes on to name is checked with its bytes once more.
"""

import base64
import hashlib
import os
import re
import sqlite3
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import trio

from hints.readers.readable import SOURCE_BYTES, Permits, ReadableFiles, read_unchanged
from hints.readers.run import embedded_reader
from pincerfs.host.disk import stamp
from pincerfs.host.xdg import cache_folder

MOST_FILES = 20_000
MOST_NAMES_VISITED = 300_000
BATCH_BYTES = 2 << 20
INDEXERS = 2
TURN_SECONDS = 0.002
INDEX_FORMAT = 1

_SOURCE_NAME = re.compile(
    r"(?<!\.min)\.(?:c|cc|cjs|clj|cpp|cs|cxx|dart|ex|exs|go|h|hpp|hs|java|jl|js|jsx|kt|lua|m|mjs|ml|php|pl|py"
    r"|pyx|r|rb|rs|scala|sh|sql|svelte|swift|ts|tsx|vue|zig)$",
    re.IGNORECASE,
)
FOREIGN_FOLDERS = frozenset(("node_modules", "site-packages", "__pycache__"))
BUILT_FOLDERS = frozenset(("build", "dist", "target"))

Rows = dict[str, tuple[int, bytes]]
"""By path: the file's stamp, and its packed entry."""


class Source(NamedTuple):
    stamp: int
    size: int


class SourceIndex:
    def __init__(self, view: ReadableFiles) -> None:
        self._view = view
        self._rows: Rows | None = None

    async def current(self) -> dict[str, bytes]:
        """A packed entry for each source file, by its path in the workspace. Only a reader unpacks them."""
        view = self._view
        sources = await trio.to_thread.run_sync(_sources, view.workspace)
        cached = self._rows or await trio.to_thread.run_sync(_load, view.workspace)
        named = await _those_that(view.nameable, sources, view)
        kept = {
            path: cached[path] for path in named if path in cached and cached[path][0] == sources[path].stamp
        }
        fresh = await self._indexed({path: sources[path] for path in named if path not in kept})
        if fresh or len(kept) < len(cached):
            await trio.to_thread.run_sync(_save, view.workspace, fresh, cached.keys() - kept.keys())
        self._rows = kept | fresh
        return {path: entry for path, (_, entry) in self._rows.items()}

    async def _indexed(self, changed: Mapping[str, Source]) -> Rows:
        entries: dict[str, bytes] = {}
        batches = deque(_batches(changed))
        # The gate's scanner takes seconds to build at its first use, so the two run side by side.
        # An indexer sees no document, and its work on a file that the gate then refuses is thrown away.
        async with trio.open_nursery() as indexing:
            for _ in range(min(INDEXERS, len(batches))):
                indexing.start_soon(_index, batches, self._view, entries)
            await trio.lowlevel.checkpoint()
            readable = await _those_that(self._view.readable, changed, self._view)
        return {path: (changed[path].stamp, entries[path]) for path in readable if path in entries}


async def _those_that(permits: Permits, paths: Iterable[str], view: ReadableFiles) -> list[str]:
    permitted, turn_ends = [], 0.0
    for path in paths:
        # The gate's checks need not yield, and this loop also serves the filesystem.
        if trio.current_time() > turn_ends:
            await trio.lowlevel.checkpoint()
            turn_ends = trio.current_time() + TURN_SECONDS
        with suppress(OSError):
            if await permits(view.absolute(path)):
                permitted.append(path)
    return permitted


def _batches(sources: Mapping[str, Source]) -> Iterator[dict[str, int]]:
    batch, size = {}, 0
    for path, source in sources.items():
        batch[path], size = source.stamp, size + source.size
        if size >= BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


async def _index(batches: deque[dict[str, int]], view: ReadableFiles, entries: dict[str, bytes]) -> None:
    def read(stamps: Mapping[str, int]) -> dict[str, bytes]:
        return {path: text for path in stamps if (text := read_unchanged(view.absolute(path), stamps[path]))}

    with embedded_reader(view.workspace) as indexer:
        indexer.start()
        while batches:
            texts = await trio.to_thread.run_sync(read, batches.popleft())
            reply = await indexer.call("index", texts, most_bytes=32 * BATCH_BYTES)
            entries.update(zip(texts, map(base64.b64decode, reply), strict=True))


def _sources(workspace: str) -> dict[str, Source]:
    """The shallowest first, so that a limit cuts off what is least likely to be the project's own."""
    sources: dict[str, Source] = {}
    folders = deque([""])
    visited = 0
    while folders and visited < MOST_NAMES_VISITED:
        folder = folders.popleft()
        with suppress(OSError), os.scandir(f"{workspace}/{folder}") as entries:
            for entry in entries:
                visited += 1
                name = entry.name
                if name.startswith(".") or not name.isprintable():
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if name not in FOREIGN_FOLDERS and folder + name not in BUILT_FOLDERS:
                        folders.append(f"{folder}{name}/")
                elif _SOURCE_NAME.search(name) and entry.is_file(follow_symlinks=False):
                    status = entry.stat(follow_symlinks=False)
                    if 0 < status.st_size <= SOURCE_BYTES:
                        sources[folder + name] = Source(stamp(status), status.st_size)
                    if len(sources) == MOST_FILES:
                        return sources
    return sources


@contextmanager
def _cache(workspace: str) -> Iterator[sqlite3.Connection]:
    folder = cache_folder() / "hints"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Entries are marshalled, and that format belongs to one version of Python.
    key = os.fsencode(f"{INDEX_FORMAT} {sys.implementation.cache_tag} {workspace}")
    file = Path(folder, f"{hashlib.sha256(key).hexdigest()[:32]}.db")
    try:
        with closing(sqlite3.connect(file)) as sql, sql:
            sql.execute("PRAGMA secure_delete = ON")
            sql.execute("CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp INTEGER, entry BLOB)")
            yield sql
    except sqlite3.DatabaseError:
        file.unlink(missing_ok=True)
        raise


def _load(workspace: str) -> Rows:
    with suppress(OSError, sqlite3.Error), _cache(workspace) as sql:
        return {path: (stamp, entry) for path, stamp, entry in sql.execute("SELECT * FROM files")}
    return {}


def _save(workspace: str, fresh: Rows, stale: set[str]) -> None:
    with suppress(OSError, sqlite3.Error), _cache(workspace) as sql:
        sql.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in stale])
        sql.executemany("REPLACE INTO files VALUES (?, ?, ?)", [(path, *row) for path, row in fresh.items()])
