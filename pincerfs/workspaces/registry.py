"""The folders that pincerfs has stored something about, and where each is now. Every command imports this."""

import fcntl
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import NamedTuple

from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import state_folder
from pincerfs.workspaces.identity import exists, identity_of, oldest_entries, renamed_to, still_holds
from twin.errors import Problem
from twin.paths import lineage, within

_FILE = "folders.json"
_MOST_GONE = 500


class KnownFolder(NamedTuple):
    path: str
    first_path: str
    name: str
    """See `stable_name`."""
    oldest_entries: dict[str, int]
    replaced: bool = False
    """Another folder has been used at `path` since, and has taken over what is stored."""
    copied_ns: int = 0
    """When it was found on another disk. The move gave each of its files a new inode."""


Known = dict[str, KnownFolder]
"""By identity, oldest first."""


def known_folders() -> Known:
    with suppress(OSError, ValueError, TypeError):
        stored = json.loads((state_folder() / _FILE).read_bytes())
        return {identity: KnownFolder(*fields) for identity, fields in stored.items()}
    return {}


def stable_name(folder: str) -> str:
    """A file name under which to keep something about the folder. It stays the same when the folder moves."""
    remember([folder])
    record = known_folders().get(identity_of(folder))
    return record.name if record and record.path == folder else _name_for(folder)


def remember(folders: Iterable[str]) -> None:
    """Call before storing anything about these folders, or about paths in them."""
    for folder in folders:
        follow_moves(folder)
        identity, entries = identity_of(folder), oldest_entries(folder)
        record = known_folders().get(identity)
        if identity and (not record or record.replaced or not still_holds(folder, record.oldest_entries)):
            # A full disk must not stop the command. The folder is then known by its path alone.
            with suppress(OSError), _changing() as known:
                _enter(known, identity, folder, entries)


def remember_places_of(paths: Iterable[str]) -> None:
    """For rules. Any folder on the way may be the workspace that is moved."""
    places = {place for path in paths for place in lineage(path) if place != "/"}
    remember(sorted(filter(os.path.isdir, places)))


def follow_moves(folder: str) -> None:
    """If this folder, one above it or one in it has moved, move what is stored about it too."""
    if not _next_move(known_folders(), folder):
        return
    from pincerfs.workspaces.relocate import relocate

    try:
        with _changing() as known:
            while move := _next_move(known, folder):
                identity, new = move
                relocate(known[identity].path, new, whole=not known[identity].replaced)
                _move(known, identity, new)
    except OSError as error:
        raise Problem(
            f"{folder} was moved, and its rules cannot follow it: {error.strerror}; fix {state_folder()}"
        ) from error


def _next_move(known: Known, folder: str) -> tuple[str, str] | None:
    """The identity of a known folder, and the new place where it was found."""
    for place in reversed(list(lineage(folder))):
        record = known.get(identity := identity_of(place))
        # With a bind mount, one folder is at both paths.
        if record and record.path != place and identity_of(record.path) != identity:
            return identity, place
    is_new = bool(identity) and identity not in known
    for identity, record in known.items():
        if record.replaced or record.copied_ns:
            continue
        if within(record.path, folder):
            if identity_of(record.path) != identity and (new := renamed_to(identity, record.path)):
                return identity, new
        elif is_new and not exists(record.path) and still_holds(folder, record.oldest_entries):
            return identity, folder
    return None


def _move(known: Known, identity: str, new: str) -> None:
    record = known[identity]
    if record.replaced:
        known[identity] = record._replace(path=new, name=_unused_name(known, new), replaced=False)
        return
    copied_ns = 0 if identity_of(new) == identity else time.time_ns()
    for other, below in known.items():
        if below.replaced:
            continue
        if within(below.path, record.path):
            path = new + below.path[len(record.path) :]
            known[other] = below._replace(path=path, copied_ns=copied_ns or below.copied_ns)
        elif below.path == new:
            known[other] = below._replace(replaced=True)
    if copied_ns:
        known[identity_of(new)] = record._replace(path=new, first_path=new)


def _enter(known: Known, identity: str, folder: str, entries: dict[str, int]) -> None:
    record = known.get(identity)
    if record and record.path != folder:
        return
    # A fresh clone or a restored backup at the same path is the same workspace to its user.
    earlier = {key: each for key, each in known.items() if each.path == folder and not each.replaced}
    name = next((each.name for each in reversed(earlier.values())), "") or _unused_name(known, folder)
    if identity not in earlier:
        known |= {key: each._replace(replaced=True) for key, each in earlier.items()}
    known[identity] = KnownFolder(folder, record.first_path if record else folder, name, entries)
    gone = [key for key, each in known.items() if each.replaced or not exists(each.path)]
    for key in gone[:-_MOST_GONE]:
        del known[key]


def _name_for(folder: str, salt: bytes = b"") -> str:
    label = re.sub(r"\W", "_", os.path.basename(folder), flags=re.ASCII)[:40]
    return f"{label}-{sha256(os.fsencode(folder) + salt).hexdigest()[:24]}"


def _unused_name(known: Known, folder: str) -> str:
    taken = any(record.name == _name_for(folder) for record in known.values())
    return _name_for(folder, os.urandom(8) if taken else b"")


@contextmanager
def _changing() -> Iterator[Known]:
    state = state_folder()
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(state / f"{_FILE}.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = known_folders()
        yield (known := dict(before))
        if known != before:
            write_atomically(state / _FILE, json.dumps(known).encode(), durable=False)
