"""The process behind `confined`: builds the sandbox, runs the command in it and passes on its status."""

import json
import os
import shutil
import sys

from pincerfs.host.xdg import private_folders
from pincerfs.network.inside.files import proxies_in
from pincerfs.network.terms import NetworkTerms
from pincerfs.sandbox.bubblewrap import Sandbox
from pincerfs.sandbox.system import show_system
from pincerfs.sandbox.toolchains import Toolchains
from pincerfs.sandbox.user import real_homes
from pincerfs.sandbox.visible import VisiblePaths
from twin.errors import Problem
from twin.hosts.destination import LOCALHOST, parse

FAILURE_STATUS = 125
DEFAULTS = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": "/tmp"}


def run(
    command: list[str],
    programs: list[str],
    readable: list[str],
    hidden: list[str],
    hosts: list[str],
    scratch: bool,
    lent: list[str],
) -> int:
    homes = real_homes()
    environment = DEFAULTS | {name: os.environ[name] for name in lent if name in os.environ}
    view = VisiblePaths(sealed=map(str, private_folders()))
    show_system(view, homes, hidden)
    program = shutil.which(command[0], path=environment["PATH"]) or command[0]
    toolchains = Toolchains(view, [*homes, *hidden])
    for path in (program, *programs):
        toolchains.show_command(os.path.abspath(path))
    for path in readable:
        view.show(path)
    proxies = proxies_in(os.environ)
    environment = {name: value for name, value in environment.items() if name.lower() not in proxies}
    hosts = [str(parse(each)) for each in hosts]
    ports = {parse(each).port for each in hosts if not each.startswith(LOCALHOST)} - {0}
    with Sandbox(
        view, network=NetworkTerms(hosts, ports=ports, proxies=proxies) if hosts else None
    ) as sandbox:
        if scratch:
            sandbox.add_scratch("/tmp")
        return sandbox.start(command, environment, "/").wait()


def main() -> None:
    try:
        sys.exit(run(sys.argv[2:], **json.loads(sys.argv[1])))
    except Problem as problem:
        print(problem, file=sys.stderr)
        sys.exit(FAILURE_STATUS)
