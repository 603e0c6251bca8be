"""The package registries of the user's tools. Each tool's answer is kept until it or its settings change."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from pincerfs.host import programs
from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import cache_folder
from pincerfs.network.standing.tools import SETTINGS, TOOLS, PackageTool, is_registry_variable
from pincerfs.sandbox.user import in_real_home
from twin.hosts.destination import Destination, of_url, parse

_urls = re.compile(r"""https?://[^\s"'<>,|;()]+""").findall
_is_tool_variable = re.compile(r"(?i)(PIP|NPM|YARN|GO|CONDA|MAMBA|CARGO|RUSTUP|GEM|COMPOSER)\w*").fullmatch


def registries(variables: Mapping[str, str]) -> set[Destination]:
    with ThreadPoolExecutor(len(TOOLS)) as pool:
        found = {each for answer in pool.map(partial(_answer, variables), TOOLS) for each in answer}
    texts = [value for name, value in variables.items() if is_registry_variable(name)]
    for name, pattern in SETTINGS.items():
        if programs.is_trusted(path := _place(name)) and os.path.isfile(path):
            with suppress(OSError):
                texts += re.findall(pattern, Path(path).read_text(errors="replace"))
    return found | set(_destinations(" ".join(texts)))


def _place(name: str) -> str:
    return name if name.startswith("/") else in_real_home(name)


def _destinations(text: str) -> Iterator[Destination]:
    return filter(None, map(of_url, _urls(text)))


def _answer(variables: Mapping[str, str], tool: PackageTool) -> list[Destination]:
    folders = variables.get("PATH", os.defpath).split(os.pathsep)
    candidates = (
        programs.find(os.path.join(folder, tool.program)) for folder in folders if os.path.isabs(folder)
    )
    program = tool.program if tool.program == sys.executable else next(filter(None, candidates), None)
    settings = [path for path in map(_place, tool.settings) if os.path.exists(path)]
    # An agent could have written its settings, or a file that a variable names.
    if not program or not all(map(programs.is_trusted, settings)):
        return []
    variables = {
        name: value
        for name, value in variables.items()
        if not (_is_tool_variable(name) and value.startswith("/") and not programs.is_trusted(value))
    }
    own = sorted(each for each in variables.items() if _is_tool_variable(each[0]))
    try:
        stamps = [(path, os.stat(path).st_ctime_ns) for path in (program, *settings)]
        kept = cache_folder() / "registries" / hashlib.sha256(repr((stamps, own)).encode()).hexdigest()[:32]
        with suppress(OSError, ValueError):
            return list(map(parse, json.loads(kept.read_bytes())))
        found = sorted(set(_destinations(tool.ask(program, variables))))
    except (OSError, ValueError, programs.SubprocessError):
        return []
    with suppress(OSError):
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(kept, json.dumps([*map(str, found)]).encode(), durable=False)
    return found
