"""Fitting a sandbox out for its agent: variables, the private home, git identity, hooks and MCP."""

import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mountctl.agents import documents
from mountctl.agents.git_identity import FILE_KEYS, as_config, git_settings
from mountctl.agents.lodging import Lodging
from mountctl.agents.profile import Profile
from mountctl.output import note
from pincerfs.failures import cause_of
from pincerfs.sandbox.workroom import Workroom

LOGIN_SECONDS = 2.0


def own_variables(profile: Profile, lodging: Lodging, command: Sequence[str]) -> list[str]:
    """Those that the profile lists, and those that the user's settings or arguments give as a model's key."""
    if not profile.names_variable:
        return [*profile.environment]
    sources = [source for _, source in lodging.found(profile.settings)]
    sources += filter(None, (lodging.source(os.environ.get(name, "/")) for name in profile.file_variables))
    texts = [*command, *(Path(path).read_text(errors="replace") for path in sources if os.path.isfile(path))]
    return [*profile.environment, *re.findall(profile.names_variable, "\n".join(texts))]


def fit_out(room: Workroom, profile: Profile, lodging: Lodging, start: str) -> None:
    for name in profile.moved:
        room.environment.pop(name, None)
    room.environment |= profile.set
    for name in profile.file_variables:
        if path := room.environment.get(name):
            room.view.show(os.path.join(start, path))
    for name, source in lodging.carry_in().items():
        room.bind(source, f"{room.home_inside}/{name}")
    _carry_git_identity(room, lodging, start)
    _wire(room, lodging, documents.joined(profile.wiring, {} if os.getuid() else profile.root_wiring))


@contextmanager
def login_shared(lodging: Lodging) -> Iterator[None]:
    """While the agent runs, and not only at its end: others may need the new token at any time."""
    ended = threading.Event()

    def keep_sharing() -> None:
        while not ended.wait(LOGIN_SECONDS):
            # The last try, below, reports what is still wrong by then.
            with suppress(OSError):
                lodging.share_login()

    sharer = threading.Thread(target=keep_sharing, daemon=True)
    sharer.start()
    try:
        yield
    finally:
        ended.set()
        sharer.join()
        try:
            lodging.share_login()
        except OSError as error:
            note(f"mountctl: cannot pass the login on ({cause_of(error)}); you may have to log in again")


def _carry_git_identity(room: Workroom, lodging: Lodging, start: str) -> None:
    settings = []
    for key, value in git_settings(start, room.view.is_gated):
        if key in FILE_KEYS and value.startswith(("~/", "/")):
            source = lodging.source(os.path.expanduser(value))
            if source and os.path.isfile(source):
                lodging.home.write(f".config/git/{key}", Path(source).read_bytes())
                value = f"{room.home_inside}/.config/git/{key}"
        settings.append((key, value))
    lodging.home.write(".gitconfig", as_config(settings))


def _wire(room: Workroom, lodging: Lodging, wiring: Mapping[str, object]) -> None:
    """An absolute path exists in the sandbox alone, and is read-only. Any other is in the private home."""
    for path, extra in wiring.items():
        in_home = not path.startswith("/")
        if isinstance(extra, str):
            content = extra.encode()
        else:
            present = documents.parse(path, lodging.home.read(path) if in_home else _public_bytes(room, path))
            wired = documents.joined(present or {}, extra)
            if in_home and wired == present:
                continue  # Another run may be using the file.
            content = documents.render(path, wired)
        if in_home:
            lodging.home.write(path, content)
        else:
            room.add_file(path, content)


def _public_bytes(room: Workroom, path: str) -> bytes | None:
    """What an administrator requires of the agent holds inside too."""
    return Path(path).read_bytes() if room.view.is_shown(path) and os.path.isfile(path) else None
