"""Holds SQLite's lock on a file in the mount until its standard input closes.

It is a process of its own, because one that is killed while it waits for its own mount can never exit.
"""

import os
import sys

from pincerfs.host.databases import wait_for_lock


def main() -> None:
    wait_for_lock(os.open(sys.argv[1], os.O_RDWR))  # The last blocker may still be on its way out.
    os.write(1, b"locked")
    os.read(0, 1)
