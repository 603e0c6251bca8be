"""Which objects a repository holds, read from its folders: those that no branch reaches count too."""

import hashlib
import os
import re
import stat
import time
from contextlib import suppress
from io import BufferedReader

from pincerfs.git.dirs import borrowed_objects, open_plainly
from pincerfs.git.history.objects import Damaged, ids_in, object_id
from pincerfs.host import disk

LARGEST_INDEX = 256 << 20
_LOOSE = re.compile(r"[0-9a-f]{38}(?:[0-9a-f]{24})?")
_CHUNK = 1 << 20


def containers(common: str) -> dict[str, int]:
    """Each pack and each folder of loose objects, with a stamp that changes when its objects do."""
    found = {}
    settled = time.time_ns() - disk.CLOCK_TICK_NS
    for store in (common + "/objects", *borrowed_objects(common)):
        for folder, wanted in ((store, r"[0-9a-f]{2}"), (store + "/pack", r"[^.].*\.pack")):
            with suppress(FileNotFoundError, NotADirectoryError):
                for name in filter(re.compile(wanted).fullmatch, os.listdir(folder)):
                    with suppress(FileNotFoundError):
                        changed = os.lstat(index_of(f"{folder}/{name}")).st_ctime_ns
                        found[f"{folder}/{name}"] = changed if changed < settled else time.time_ns()
    return found


def index_of(container: str) -> str:
    """What lists its objects. A folder does that itself."""
    return container.removesuffix("pack") + "idx" if container.endswith(".pack") else container


def read_index(pack: str) -> bytes:
    try:
        with open(index_of(pack), "rb", opener=open_plainly) as index:
            return os.pread(index.fileno(), min(os.fstat(index.fileno()).st_size, LARGEST_INDEX), 0)
    except OSError as error:
        raise Damaged from error


def oids_in(container: str, hash_name: str) -> list[bytes]:
    with suppress(Damaged, OSError):
        if container.endswith(".pack"):
            return ids_in(read_index(container), hash_name)
        return [
            bytes.fromhex(container[-2:] + name) for name in os.listdir(container) if _LOOSE.fullmatch(name)
        ]
    return []


def is_loose(path: str) -> bool:
    return bool(re.search(rf"/[0-9a-f]{{2}}/{_LOOSE.pattern}\Z", path))


def loose_path(store: str, oid: bytes) -> str:
    return f"{store}/{oid.hex()[:2]}/{oid.hex()[2:]}"


def blob_ids(path: str, hash_name: str) -> set[bytes]:
    with suppress(OSError), open(path, "rb", opener=open_plainly) as file:
        return blob_ids_of(file, hash_name)
    return set()


def blob_ids_of(file: BufferedReader, hash_name: str) -> set[bytes]:
    """What git would call the file: as it is, and with the line ends that git may have converted."""
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode):
        return set()
    if status.st_size > _CHUNK:
        header = b"blob %d\0" % status.st_size
        return {hashlib.file_digest(file, lambda: hashlib.new(hash_name, header)).digest()}
    content = file.read(_CHUNK + 1)
    return {object_id(b"blob", form, hash_name) for form in {content, content.replace(b"\r\n", b"\n")}}
