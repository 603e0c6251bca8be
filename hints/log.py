"""Telling the user, and only the user, what was withheld from the agent."""

from twin.store.connection import Store
from twin.store.log_writer import note

LOGGED_LENGTH = 2000


def log_drop(store: Store, workspace: str, task_id: int | None, path: str, text: str, reason: str) -> None:
    line = f"hint dropped, because {reason}: {text.strip()[:LOGGED_LENGTH]}" if text.strip() else reason
    note(store, workspace, task_id, path, line)
