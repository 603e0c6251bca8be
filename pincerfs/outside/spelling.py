"""Finding the files and folders of the host that a prompt spells out, and where a spelled path leads."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

MOST_TRIED = 200
LONGEST_PATH = 400
MOST_LINKS = 40

# "/clear" and "/data" are seldom files, so an absolute path needs two names.
_START = re.compile(r"""(?<![^\s"'`‘“(\[<@=:,])(?:file://(?=/)|~/|\$HOME/|\.\./|(?=/[^/\s]+/[^/\s]))""")
_END = re.compile(r"""(?=[\s"'`’”)\]>,;:!?#]|\.+(?![\w/-])|\Z)""")


class Resolved(NamedTuple):
    real: str
    links: dict[str, str]
    """Each symbolic link on the way, with its target."""


def spelled_paths(text: str, start: str) -> Iterator[str]:
    """Absolute, with links unresolved. The disk says where each ends, so a name may hold spaces."""
    reached = 0
    for found in islice(_START.finditer(text), MOST_TRIED):
        if found.start() < reached:
            continue
        line = text[found.end() : found.end() + LONGEST_PATH].partition("\n")[0]
        base = {"": "", "file://": "", "../": f"{start}/../"}.get(found[0], os.path.expanduser("~/"))
        for end in reversed([each.start() for each in _END.finditer(line)]):
            # A file that is dropped on a terminal arrives as a URL, or with its spaces escaped.
            rest = unquote(line[:end]) if found[0] == "file://" else re.sub(r"\\(.)", r"\1", line[:end])
            if rest and os.path.lexists(base + rest):
                reached = found.end() + end
                yield os.path.normpath(base + rest)
                break


def resolve(path: str, made: Callable[[str], bool]) -> Resolved | None:
    """None if the way leads through a link that an agent made. The end need not exist."""
    real, ahead, links = "/", path.split("/")[::-1], dict[str, str]()
    for _ in range(MOST_LINKS):
        while ahead and not os.path.islink(real):
            real = os.path.normpath(os.path.join(real, ahead.pop()))
        if not os.path.islink(real):
            return Resolved(real, links)
        if made(real):
            return None
        target = links[real] = os.readlink(real)
        real = "/" if os.path.isabs(target) else os.path.dirname(real)
        ahead += target.split("/")[::-1]
    return None
