"""Which objects a repository holds, read from its folder: those that no branch reaches count too."""

import hashlib
import os
import re
import stat
import time
from contextlib import suppress

from pincerfs.git.dirs import open_plainly

CLOCK_TICK_NS = 50_000_000
"""A file's times come from a coarse clock, and may lag by this much."""
_LOOSE = re.compile(r"[0-9a-f]{38}(?:[0-9a-f]{24})?")
_WITHOUT_CONTENTS = (".idx", ".rev", ".bitmap", ".keep", ".promisor", ".mtimes", "/multi-pack-index")
_INDEX_MAGIC = b"\xfftOc\0\0\0\2"
_FAN_OUT_END = len(_INDEX_MAGIC) + 256 * 4
_CHUNK = 1 << 20


def containers(common: str) -> dict[str, int]:
    """Each pack's index and each folder of loose objects, with a stamp that changes when it does."""
    found = {}
    settled = time.time_ns() - CLOCK_TICK_NS
    for folder, wanted in (("", r"[0-9a-f]{2}"), ("pack/", r".*\.idx")):
        with suppress(FileNotFoundError), os.scandir(f"{common}/objects/{folder}") as entries:
            for entry in entries:
                if re.fullmatch(wanted, entry.name) and (not folder or os.path.exists(_pack_of(entry.path))):
                    with suppress(FileNotFoundError):
                        changed = entry.stat().st_ctime_ns
                        found[folder + entry.name] = changed if changed < settled else time.time_ns()
    return found


def count_in(common: str, container: str) -> int:
    """Of a pack. Cheap, however large it is."""
    with open(f"{common}/objects/{container}", "rb", opener=open_plainly) as index:
        header = index.read(_FAN_OUT_END)
    if not header.startswith(_INDEX_MAGIC):
        raise OSError(f"{container} is not a pack index")
    return int.from_bytes(header[-4:])


def oids_in(common: str, container: str, hash_name: str) -> list[bytes]:
    path = f"{common}/objects/{container}"
    if not container.endswith(".idx"):
        return [bytes.fromhex(container + name) for name in os.listdir(path) if _LOOSE.fullmatch(name)]
    width = hashlib.new(hash_name).digest_size
    length = count_in(common, container) * width
    with open(path, "rb", opener=open_plainly) as index:
        names = os.pread(index.fileno(), min(length, os.fstat(index.fileno()).st_size), _FAN_OUT_END)
    return [names[start : start + width] for start in range(0, len(names), width)]


def loose_path(common: str, oid: bytes) -> str:
    return f"{common}/objects/{oid.hex()[:2]}/{oid.hex()[2:]}"


def is_listed(path: str) -> bool:
    """Does a scan cover this file under objects/? Not so the leftovers of an interrupted git."""
    if path.endswith(".pack") and os.path.dirname(path).endswith("/objects/pack"):
        return os.path.exists(path.removesuffix("pack") + "idx")
    loose = re.search(rf"/objects/[0-9a-f]{{2}}/{_LOOSE.pattern}\Z", path)
    return bool(loose) or path.endswith(_WITHOUT_CONTENTS)


def blob_ids(path: str, hash_name: str) -> set[bytes]:
    """What git would call the file: as it is, and with the line ends that git may have converted."""
    with suppress(OSError), open(path, "rb", opener=open_plainly) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return set()
        if status.st_size > _CHUNK:
            header = b"blob %d\0" % status.st_size
            return {hashlib.file_digest(file, lambda: hashlib.new(hash_name, header)).digest()}
        content = file.read(_CHUNK + 1)
        forms = {content, content.replace(b"\r\n", b"\n")}
        return {hashlib.new(hash_name, b"blob %d\0%b" % (len(form), form)).digest() for form in forms}
    return set()


def _pack_of(index: str) -> str:
    return index.removesuffix("idx") + "pack"
