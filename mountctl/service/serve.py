"""What the unit runs: a foreground mount that reports to systemd and to the desktop."""

import html
import os
import socket
import subprocess
import threading
from contextlib import suppress

from mountctl import launch
from mountctl.control import LiveMount, MountGone
from mountctl.output import note
from mountctl.questions import Question
from mountctl.service.units import Unit
from pincerfs.display import inert
from pincerfs.places import runtime_folder

NOTIFIER_SECONDS = 10


def serve_workspace(workspace: str, mountpoint: str | None) -> None:
    # Taken out of the environment, so that no helper of the mount speaks for it.
    manager = os.environ.pop("NOTIFY_SOCKET", None)

    def on_ready(mount: LiveMount) -> None:
        note(f"Mount {mount.id} serves {mount.workspace} at {mount.mountpoint}")
        threading.Thread(target=_announce_questions, args=(mount,), daemon=True).start()
        if manager:
            _tell_manager(manager, f"READY=1\nSTATUS=Serving at {inert(mount.mountpoint)}")

    launch.clear_dead_mounts()
    if mountpoint is None:
        mountpoint = f"{runtime_folder()}-service/{Unit(workspace).digest}"
        os.makedirs(mountpoint, mode=0o700, exist_ok=True)
    launch.serve_here(workspace, mountpoint, task="", ask="queue", ask_timeout=None, on_ready=on_ready)


def _tell_manager(address: str, message: str) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def _announce_questions(mount: LiveMount) -> None:
    with suppress(MountGone), mount.connect() as connection:
        connection.call("watch", passive=True)
        while True:
            for event in connection.events():
                if event.pop("event") == "asked":
                    _announce(Question(mount, event))


def _announce(question: Question) -> None:
    row = question.row()
    body = (
        f"{row['mode']} {row['path']} in {row['workspace']}. "
        f"Answer with: mountctl answer {question.id} allow (or deny)"
    )
    note(f"A question waits: {body}")
    # notify-send reads backslash escapes in the body, and the desktop reads markup.
    text = html.escape(inert(body), quote=False).replace("\\", "\\\\")
    command = [
        "notify-send",
        "--app-name=pincerfs",
        "--icon=dialog-question",
        "--",
        "An agent waits for you",
        text,
    ]
    # With no desktop, the line in the journal has to do.
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, capture_output=True, timeout=NOTIFIER_SECONDS)
