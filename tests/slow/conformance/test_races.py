"""Outside changes that the state machine found to race with the watcher. An open must win every time."""

import os
import time

import pytest

from tests.mount.undo.mounts import open_mount
from tests.slow.conformance.test_state_machine import contents, ending


def replace_a_hard_link(inside, outside):
    (inside / "other").write_text("old")
    os.link(inside / "other", inside / "file")
    (outside / "spare").write_text("new")
    (outside / "spare").rename(outside / "file")
    return "file", (b"new", 3)


def move_a_folder_away(inside, outside):
    (inside / "folder").mkdir()
    (inside / "folder/file").write_text("old")
    (outside / "folder").rename(outside / "away")
    return "folder/file", "ENOENT"


def swap_in_another_folder(inside, outside):
    for name in ("folder", "next"):
        (inside / name).mkdir()
    (inside / "next/file").write_text("new")
    (outside / "folder").rename(outside / "away")
    (outside / "next").rename(outside / "folder")
    return "folder/file", (b"new", 3)


@pytest.mark.parametrize("change", [replace_a_hard_link, move_a_folder_away, swap_in_another_folder])
def test_an_open_is_fresh_however_soon_it_follows(world, change):
    mountpoint = open_mount(world)
    for number in range(150):
        inside, outside = mountpoint / str(number), world.workspace / str(number)
        inside.mkdir()
        path, expected = change(inside, outside)
        # Sweep the open across the time that the watcher takes to hear of the change.
        until = time.perf_counter() + number % 30 * 20e-6
        while time.perf_counter() < until:
            pass
        assert ending(contents, inside / path) == expected, number


def test_a_file_that_has_just_grown_is_read_whole(world):
    mountpoint = open_mount(world)
    for number in range(4000):
        data = b"x" * (number % 2)
        (world.workspace / "file").write_bytes(data)
        assert contents(mountpoint / "file") == (data, len(data)), number
