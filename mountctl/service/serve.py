"""What the unit runs: a foreground mount that reports to systemd and to the desktop."""

import html
import os
import re
import socket
import threading
from contextlib import suppress

from mountctl.client.connection import LiveMount, MountGone
from mountctl.client.protocol import Watch
from mountctl.client.questions import PendingQuestion
from mountctl.output.text import note
from mountctl.server import launch
from mountctl.service.units import Unit
from pincerfs.console.escape import escape_for_terminal
from pincerfs.host import programs
from pincerfs.host.xdg import runtime_folder
from twin.errors import Problem

NOTIFIER_SECONDS = 10


def serve_workspace(workspace: str, mountpoint: str | None) -> int:
    """Returns the exit status."""
    # Taken out of the environment, so that no helper of the mount speaks for it.
    manager = os.environ.pop("NOTIFY_SOCKET", "")

    def report(line: str, *news: str) -> None:
        note(line)
        if manager:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
                message = "\n".join([*news, f"STATUS={escape_for_terminal(line)}"])
                notices.sendto(message.encode(), re.sub("^@", "\0", manager))

    def on_ready(mount: LiveMount) -> None:
        threading.Thread(target=_announce_questions, args=(mount,), daemon=True).start()
        report(f"Mount {mount.id} serves {mount.workspace} at {mount.mountpoint}", "READY=1")

    launch.clear_dead_mounts()
    if mountpoint is None:
        mountpoint = f"{runtime_folder()}-service/{Unit(workspace).digest}"
        os.makedirs(mountpoint, mode=0o700, exist_ok=True)
    try:
        launch.serve_here(workspace, mountpoint, ask="queue", on_ready=on_ready)
    except Problem as problem:
        report(str(problem))
        # The unit does not restart on this status: only the user can put it right.
        return os.EX_CONFIG
    return os.EX_OK


def _announce_questions(mount: LiveMount) -> None:
    with suppress(MountGone), mount.connect() as connection:
        connection.call(Watch(passive=True))
        while True:
            for event in connection.events():
                if event.pop("event") == "asked":
                    _announce(PendingQuestion(mount, event))


def _announce(question: PendingQuestion) -> None:
    row = question.row()
    body = (
        f"{row['mode']} {row['path']} in {row['workspace']}. "
        f"Answer with: mountctl answer {question.id} allow (or deny)"
    )
    note(f"A question waits: {body}")
    # notify-send reads backslash escapes in the body, and the desktop reads markup.
    text = html.escape(escape_for_terminal(body), quote=False).replace("\\", "\\\\")
    command = [
        "notify-send",
        "--app-name=pincerfs",
        "--icon=dialog-question",
        "--",
        "An agent waits for you",
        text,
    ]
    # With no desktop, the line in the journal has to do.
    with suppress(OSError, programs.TimeoutExpired):
        programs.run(command, seconds=NOTIFIER_SECONDS)
