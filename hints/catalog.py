"""The index of the source files that the agent may read, kept between asks.

The cache saves reading and decides nothing: each ask finds the files anew and asks the gate about
each name, and whatever a hint goes on to name is checked with its bytes once more.
"""

import base64
import hashlib
import json
import os
import sqlite3
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import trio

from hints.cell import run_job
from hints.view import SOURCE_BYTES, View
from pincerfs.disk import stamp
from pincerfs.places import cache_folder

MOST_FILES = 20_000
MOST_NAMES_VISITED = 300_000
BATCH_BYTES = 4 << 20
TURN_SECONDS = 0.002
INDEX_FORMAT = 1

SOURCE_ENDINGS = tuple(
    [".c", ".cc", ".cjs", ".clj", ".cpp", ".cs", ".cxx", ".dart", ".ex", ".exs", ".go", ".h", ".hpp", ".hs", ".java", ".jl", ".js", ".jsx", ".kt", ".lua", ".m", ".mjs", ".ml", ".php", ".pl", ".py", ".pyx", ".r", ".rb", ".rs", ".scala", ".sh", ".sql", ".svelte", ".swift", ".ts", ".tsx", ".vue", ".zig"]
)
FOREIGN_FOLDERS = frozenset(("node_modules", "site-packages", "__pycache__"))
BUILT_FOLDERS = frozenset(("build", "dist", "target"))

Rows = dict[str, tuple[int, bytes]]
"""By path: the file's stamp, and its packed entry."""


async def readable_index(view: View) -> dict[str, bytes]:
    """A packed entry for each source file, by its path in the workspace. Only a reader unpacks them."""
    stamps, cached = await trio.to_thread.run_sync(lambda: (_sources(view.workspace), _load(view.workspace)))
    kept: Rows = {}
    fresh: Rows = {}

    async def index(batch: Mapping[str, bytes]) -> None:
        sources = list(batch.values())
        reply = await run_job("index", sources, workspace=view.workspace, most_bytes=32 * BATCH_BYTES)
        for path, entry in zip(batch, json.loads(reply), strict=True):
            fresh[path] = stamps[path], base64.b64decode(entry)

    batch: dict[str, bytes] = {}
    size, turn_ends = 0, 0.0
    async with trio.open_nursery() as indexing:
        for path, current in stamps.items():
            # The gate's checks do not yield by themselves, and this loop also serves the filesystem.
            if trio.current_time() > turn_ends:
                await trio.lowlevel.checkpoint()
                turn_ends = trio.current_time() + TURN_SECONDS
            if not await view.nameable(view.absolute(path)):
                continue
            if path in cached and cached[path][0] == current:
                kept[path] = cached[path]
            elif source := await view.read(path):
                batch[path] = source
                size += len(source)
            if size >= BATCH_BYTES:
                indexing.start_soon(index, batch)
                batch, size = {}, 0
        if batch:
            indexing.start_soon(index, batch)
    if fresh or len(kept) < len(cached):
        await trio.to_thread.run_sync(_save, view.workspace, fresh, cached.keys() - kept.keys())
    return {path: entry for path, (_, entry) in (kept | fresh).items()}


def _sources(workspace: str) -> dict[str, int]:
    """The stamp of each source file, the shallowest first."""
    stamps: dict[str, int] = {}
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
                elif _is_source(name) and entry.is_file(follow_symlinks=False):
                    status = entry.stat(follow_symlinks=False)
                    if 0 < status.st_size <= SOURCE_BYTES:
                        stamps[folder + name] = stamp(status)
                    if len(stamps) == MOST_FILES:
                        return stamps
    return stamps


def _is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_ENDINGS) and not name.endswith(".min.js")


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
