"""The long work on a history, in a process of its own: it takes neither the mount's memory nor its GIL."""

import math
import os
import sys
import threading
from pathlib import Path

from pincerfs.git.history.scan.checking import HistoryChecker
from twin.votes.content.vote import ContentVote


def main() -> None:
    """Closes its output once every blob has its names, and ends when its input does."""
    git_dir, cache = sys.argv[1], Path(sys.argv[2])
    threading.Thread(target=_end_with_the_mount, daemon=True).start()
    checker = HistoryChecker(git_dir, ContentVote(cache), cache)
    checker.name_new_objects(math.inf)
    os.close(1)
    os.nice(19)
    checker.check_ahead()


def _end_with_the_mount() -> None:
    os.read(0, 1)
    os._exit(0)
