"""A mount on which everything is granted, and ways to make life hard for it."""

import os
import signal
import threading
from contextlib import contextmanager, suppress

from mountctl.client.connection import MountGone, live_mounts
from mountctl.client.protocol import AnswerQuestion, ListPending
from tests.support.world import eventually


def open_mount(world, *options):
    world.mountctl("allow", ".")
    return world.mount(*(options or ("--ask", "never")))


def kill_mount():
    [mount] = live_mounts()
    os.kill(mount.pid, signal.SIGKILL)
    eventually(lambda: not live_mounts())


@contextmanager
def saying_yes():
    """Allow whatever is asked meanwhile. Yields the questions."""
    [mount], asked, done = live_mounts(), [], threading.Event()

    def answer():
        with suppress(MountGone):
            while not done.wait(0.01):
                for question in mount.call(ListPending()):
                    asked.append(question)
                    mount.call(AnswerQuestion(id=question["id"], allow=True, lifetime="task"))

    thread = threading.Thread(target=answer)
    thread.start()
    try:
        yield asked
    finally:
        done.set()
        thread.join()
