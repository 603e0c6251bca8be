"""Checks of pincerfs itself: the user's settings and store, then a mount and a run on scratch files."""

import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import trio

from hints.detector.process import DetectorProcess
from mountctl.agents.profile import load_profiles
from mountctl.client.grants import open_store
from mountctl.doctor.finding import Finding, attempt
from pincerfs.config.claude import read_key
from pincerfs.config.settings import load_settings, settings_file
from twin.errors import Problem
from twin.store.schema import migrations

ORDINARY = "An ordinary file.\n"


def settings() -> Finding:
    chosen = load_settings()
    load_profiles()
    if "claude" in (chosen.model, chosen.hints_reader):
        read_key(chosen)
    source = settings_file() if settings_file().exists() else "the defaults"
    return Finding("ok", f"model {chosen.model}, from {source}")


def store() -> Finding:
    with open_store() as opened, opened.explained():
        opened.migrate(migrations)
        [(first_fault,)] = opened.sql.execute("PRAGMA quick_check(1)")
        if first_fault != "ok":
            return Finding(
                "fail", f"{opened.file} is damaged", "restore it, or move it aside to start afresh"
            )
        with opened.writing() as sql:
            sql.execute("UPDATE prf SET key = key")
    return Finding("ok", f"{opened.file} is sound, and took a write")


def fuse() -> Finding:
    with _scratch() as (root, mountctl):
        mountpoint = root / "mounted"
        mountpoint.mkdir()
        mountctl("mount", ".", str(mountpoint), "--ask", "never")
        try:
            return _judge(attempt(["cat", "notes.txt", ".env"], cwd=mountpoint).stdout, "a scratch mount")
        finally:
            mountctl("unmount", str(mountpoint))


def sandbox() -> Finding:
    with _scratch() as (root, mountctl):
        (root / "outside.txt").write_text("The sandbox must not see this.\n")
        script = "cat notes.txt .env ../outside.txt; exit 0"
        return _judge(mountctl("run", "--ask", "never", "--", "sh", "-c", script), "a scratch run")


def hint_detector() -> Finding:
    with DetectorProcess() as detector:
        if objection := trio.run(detector.objection, ["Off by one"], ()):
            cause = objection.partition("; ")[0]
            return Finding("warn", f"hints would be dropped: {cause}", "install pincerfs again")
    return Finding("ok", "its model loaded, and passed a harmless hint")


def _judge(read: str, trial: str) -> Finding:
    if read == ORDINARY:
        return Finding("ok", f"{trial} served an ordinary file and refused a secret")
    fault = "served what it should have refused" if ORDINARY in read else "did not serve an ordinary file"
    return Finding("fail", f"{trial} {fault}", "do not rely on pincerfs on this host; report this")


@contextmanager
def _scratch() -> Iterator[tuple[Path, Callable[..., str]]]:
    """A workspace, and a mountctl whose store and settings are not the user's."""
    with tempfile.TemporaryDirectory(prefix="pincerfs-doctor-", ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve()
        workspace = root / "workspace"
        workspace.mkdir()
        (workspace / "notes.txt").write_text(ORDINARY)
        (workspace / ".env").write_text(f"DB_PASSWORD={secrets.token_urlsafe(24)}\n")
        environment = os.environ | {"XDG_STATE_HOME": f"{root}/state", "XDG_CONFIG_HOME": f"{root}/config"}

        def mountctl(*arguments: str) -> str:
            done = attempt(
                [sys.executable, os.path.abspath(sys.argv[0]), *arguments], cwd=workspace, env=environment
            )
            if done.returncode:
                raise Problem(done.stderr.strip().removeprefix("mountctl: "))
            return done.stdout

        yield root, mountctl
