"""A long scan of a history, in a process of its own: it takes neither the mount's memory nor its GIL."""

import sys
from pathlib import Path

from pincerfs.git.history.scan import scan_here
from twin.votes.content.vote import ContentVote

if __name__ == "__main__":
    git_dir, cache, judge = sys.argv[1:]
    scan_here(git_dir, [], ContentVote(Path(cache)) if judge else None, Path(cache))
