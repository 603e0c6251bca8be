"""Keeps the store's write lock, which any other process may hold, from stopping the request loop."""

import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

import trio

from twin.errors import Problem
from twin.store.connection import Store
from twin.store.reading import BUSY_SECONDS

log = logging.getLogger("pincerfs")

Job = Callable[[Store], None]

_RETRY_SECONDS = 0.01


async def writable(store: Store) -> None:
    """Before a small write that must be done in place. Only the caller waits, and only if it is locked."""
    deadline = trio.current_time() + BUSY_SECONDS
    while is_locked(store):
        if trio.current_time() > deadline:
            raise Problem(f"the store {store.file} stays locked; end the program that holds it")
        await trio.sleep(_RETRY_SECONDS)


def is_locked(store: Store, patience_ms: int = 0) -> bool:
    sql = store.sql
    sql.execute(f"PRAGMA busy_timeout = {patience_ms}")
    try:
        sql.execute("BEGIN IMMEDIATE")
        sql.execute("ROLLBACK")
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    finally:
        sql.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    return False


class StoreWriter:
    """Runs jobs in order, in a thread with a connection of its own."""

    def __init__(self, store: Store) -> None:
        self._folder = store.folder
        self._thread = ThreadPoolExecutor(1, "store")
        self._last: Future[None] | None = None
        # A checkpoint waits for the disk, so that is left to this thread too.
        store.sql.execute("PRAGMA wal_autocheckpoint = 0")

    @cached_property
    def _store(self) -> Store:
        return Store(self._folder)

    def submit(self, *jobs: Job | None) -> None:
        for job in filter(None, jobs):
            self._last = self._thread.submit(self._run, job)

    def _run(self, job: Job) -> None:
        try:
            job(self._store)
        except (sqlite3.Error, Problem) as error:
            log.error("the log could not be written: %s", error)

    def finish(self) -> None:
        """Blocks until all that was submitted is written."""
        if self._last:
            self._last.result()

    async def finished(self) -> None:
        if self._last and not self._last.done():
            await trio.to_thread.run_sync(self._last.result, abandon_on_cancel=True)
