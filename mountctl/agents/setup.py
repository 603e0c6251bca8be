"""Setting a sandbox up for its agent: variables, the private home, what its settings refer to, git, hooks."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import Any

from mountctl.agents import homes, settings_files
from mountctl.agents.git.settings import as_config, carried, git_settings
from mountctl.agents.git.signing import set_up_signing
from mountctl.agents.home_sync import AgentHome
from mountctl.agents.profile import Profile
from mountctl.agents.prompt_argument import values_of
from mountctl.agents.references import NOTES, References
from pincerfs.host import programs
from pincerfs.host.itself import python_running
from pincerfs.sandbox.agent import AgentSandbox
from twin.paths import lineage, parent, within


def own_variables(profile: Profile, agent_home: AgentHome, command: Sequence[str]) -> list[str]:
    """Those that the profile lists, and those that the user's settings or arguments give as a model's key."""
    if not profile.names_variable:
        return [*profile.environment]
    sources = [source for _, source in agent_home.found(profile.settings)]
    sources += filter(None, (agent_home.source(os.environ.get(name, "/")) for name in profile.file_variables))
    texts = [*command, *(Path(path).read_text(errors="replace") for path in sources if os.path.isfile(path))]
    return [*profile.environment, *re.findall(profile.names_variable, "\n".join(texts))]


def set_up_agent(
    room: AgentSandbox,
    profile: Profile,
    agent_home: AgentHome,
    start: str,
    extra_wiring: Mapping[str, Any] = {},
) -> None:
    for name in profile.moved:
        room.environment.pop(name, None)
    room.environment |= profile.set
    room.needed += [f"{room.home_inside}/{name}" for name in (*profile.login, *profile.settings)]
    for name in profile.file_variables:
        if path := room.environment.get(name):
            room.view.show(os.path.join(start, path))
    for name in profile.discarded:
        if agent_home.home.is_first_user and os.path.lexists(f"{agent_home.home.folder}/{name}"):
            agent_home.home.remove(name)
    for name, source in agent_home.sync_in().items():
        room.bind(source, f"{room.home_inside}/{name}")
        # Its settings may name it by the path that it has outside.
        if source != f"{room.home_inside}/{name}":
            room.view.show(source, users_own=True)
    references = References(room, agent_home)
    _follow_settings(references, profile, agent_home)
    _follow_instructions(references, profile, agent_home, room.workspace, start)
    settings = git_settings(start)
    agent_home.home.write(
        ".gitconfig", as_config(carried(settings, references) + set_up_signing(room, settings))
    )
    wiring = settings_files.joined(profile.wiring, {} if os.getuid() else profile.root_wiring)
    _wire(room, agent_home, settings_files.joined(wiring, extra_wiring))
    if profile.login:
        from mountctl.agents.login.sharing import LoginSharer

        room.companions.append(LoginSharer(agent_home, room.notes))
    if homes.pruning_is_due() and len(homes.stored_homes()) > 1:
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), programs.DEVNULL)
        programs.start(python_running("mountctl.agents.homes"), start_new_session=True, **quiet)


def follow_arguments(
    room: AgentSandbox, profile: Profile, agent_home: AgentHome, arguments: Sequence[str], start: str
) -> list[str]:
    """Brings in the files that the agent's options name. Returns the outside folders that they give it."""
    references, syntax = References(room, agent_home), profile.arguments
    for path in (
        os.path.normpath(os.path.join(start, each)) for each in values_of(arguments, syntax.files, syntax)
    ):
        (references.command if os.path.isdir(path) else references.file)(path)
        if path.endswith(".json") and (source := agent_home.source(path)) and os.path.isfile(source):
            document = settings_files.parse(path, Path(source).read_bytes())
            references.settings(document, profile.command_keys, parent(path))
    named = (
        os.path.normpath(os.path.join(start, each)) for each in values_of(arguments, syntax.folders, syntax)
    )
    # No link in the workspace is followed: an agent may have made it.
    return [
        path
        for path in named
        if (real := room.view.follow(path)) and os.path.isdir(real) and not within(room.workspace, real)
    ]


def hook_is_off(profile: Profile, agent_home: AgentHome, arguments: Sequence[str]) -> bool:
    """As far as the user's arguments and settings tell."""
    if not {*profile.hooks_off}.isdisjoint(arguments):
        return True
    switches = [each.partition("=") for each in profile.hooks_off if "=" in each]
    for name, source in agent_home.found(profile.settings) if switches else ():
        document = settings_files.parse(name, Path(source).read_bytes())
        if any(str(settings_files.at(document, key)).lower() == value for key, _, value in switches):
            return True
    return False


def _follow_settings(references: References, profile: Profile, agent_home: AgentHome) -> None:
    names = [name for name, _ in agent_home.found(profile.settings)]
    for name, content in zip(names, map(agent_home.last_carried, names), strict=True):
        folder = os.path.dirname(agent_home.outside(name))
        references.settings(settings_files.parse(name, content), profile.command_keys, folder)
        for path in re.findall(profile.names_file, os.fsdecode(content or b"")) if profile.names_file else ():
            references.file(path if path.startswith(("~", "/")) else os.path.normpath(f"{folder}/{path}"))


def _follow_instructions(
    references: References, profile: Profile, agent_home: AgentHome, workspace: str, start: str
) -> None:
    notes = tuple(pattern for pattern in profile.memory if "{" not in pattern)
    for name, source in agent_home.found(profile.instructions + notes):
        references.instructions(agent_home.outside(name))
        if name.endswith(".json") and os.path.isfile(source):
            document = settings_files.parse(name, Path(source).read_bytes())
            references.settings(document, profile.command_keys, os.path.dirname(source))
    for folder in lineage(start):
        for name in (name for pattern in profile.inherited for name in glob(pattern, root_dir=folder)):
            path = os.path.join(folder, name)
            if folder == os.path.realpath(os.path.expanduser("~")) and "/" in name:
                continue  # The agent's own folder, which has come in already.
            if not within(path, workspace):
                references.instructions(path)
            elif path.endswith(NOTES) and os.path.isfile(path):
                # A stranger or an agent may have written this one, so it brings nothing in.
                with suppress(ValueError):
                    for target in references.imports(path):
                        if not within(target, parent(path)):
                            references.left_out(target, f"{name} imports")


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
