"""Fitting a sandbox out for its agent: variables, the private home, git identity, hooks and MCP."""

import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mountctl.agents import settings_files
from mountctl.agents.git_identity import FILE_KEYS, as_config, git_settings
from mountctl.agents.home_sync import AgentHome
from mountctl.agents.profile import Profile
from mountctl.output.text import note
from pincerfs.console.errors import cause_of
from pincerfs.sandbox.agent import AgentSandbox

LOGIN_SECONDS = 2.0


def own_variables(profile: Profile, agent_home: AgentHome, command: Sequence[str]) -> list[str]:
    """Those that the profile lists, and those that the user's settings or arguments give as a model's key."""
    if not profile.names_variable:
        return [*profile.environment]
    sources = [source for _, source in agent_home.found(profile.settings)]
    sources += filter(None, (agent_home.source(os.environ.get(name, "/")) for name in profile.file_variables))
    texts = [*command, *(Path(path).read_text(errors="replace") for path in sources if os.path.isfile(path))]
    return [*profile.environment, *re.findall(profile.names_variable, "\n".join(texts))]


def set_up_agent(room: AgentSandbox, profile: Profile, agent_home: AgentHome, start: str) -> None:
    for name in profile.moved:
        room.environment.pop(name, None)
    room.environment |= profile.set
    room.needed += [f"{room.home_inside}/{name}" for name in (*profile.login, *profile.settings)]
    for name in profile.file_variables:
        if path := room.environment.get(name):
            room.view.show(os.path.join(start, path))
    for name, source in agent_home.sync_in().items():
        room.bind(source, f"{room.home_inside}/{name}")
    _carry_git_identity(room, agent_home, start)
    _wire(room, agent_home, settings_files.joined(profile.wiring, {} if os.getuid() else profile.root_wiring))


@contextmanager
def login_shared(agent_home: AgentHome) -> Iterator[None]:
    """While the agent runs, and not only at its end: others may need the new token at any time."""
    ended = threading.Event()

    def keep_sharing() -> None:
        while not ended.wait(LOGIN_SECONDS):
            # The last try, below, reports what is still wrong by then.
            with suppress(OSError):
                agent_home.share_login()

    sharer = threading.Thread(target=keep_sharing, daemon=True)
    sharer.start()
    try:
        yield
    finally:
        ended.set()
        sharer.join()
        try:
            agent_home.share_login()
        except OSError as error:
            note(f"mountctl: cannot pass the login on ({cause_of(error)}); you may have to log in again")


def _carry_git_identity(room: AgentSandbox, agent_home: AgentHome, start: str) -> None:
    settings = []
    for key, value in git_settings(start, room.view.is_gated):
        if key in FILE_KEYS and value.startswith(("~/", "/")):
            source = agent_home.source(os.path.expanduser(value))
            if source and os.path.isfile(source):
                agent_home.home.write(f".config/git/{key}", Path(source).read_bytes())
                value = f"{room.home_inside}/.config/git/{key}"
        settings.append((key, value))
    agent_home.home.write(".gitconfig", as_config(settings))


def _wire(room: AgentSandbox, agent_home: AgentHome, wiring: Mapping[str, object]) -> None:
    """An absolute path exists in the sandbox alone, and is read-only. Any other is in the private home."""
    for path, extra in wiring.items():
        in_home = not path.startswith("/")
        if isinstance(extra, str):
            content = extra.encode()
        else:
            present = settings_files.parse(
                path, agent_home.home.read(path) if in_home else _public_bytes(room, path)
            )
            wired = settings_files.joined(present or {}, extra)
            if in_home and wired == present:
                continue  # Another run may be using the file.
            content = settings_files.render(path, wired)
        if in_home:
            agent_home.home.write(path, content)
        else:
            room.add_file(path, content)


def _public_bytes(room: AgentSandbox, path: str) -> bytes | None:
    """What an administrator requires of the agent holds inside too."""
    return Path(path).read_bytes() if room.view.is_shown(path) and os.path.isfile(path) else None
