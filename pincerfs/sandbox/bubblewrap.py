"""Turning a view, a few mounts and an environment into a running bubblewrap."""

import json
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from pincerfs.host import linux, programs
from pincerfs.network.inside.files import gate_as_proxy, resolver_files
from pincerfs.network.start import GateProcess
from pincerfs.network.terms import NetworkTerms
from pincerfs.sandbox.home import PrivateHome
from pincerfs.sandbox.keyring import keyring_filter
from pincerfs.sandbox.visible import Layer, VisiblePaths
from twin.errors import Problem
from twin.paths import lineage, relative

ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--unshare-net", "--cap-drop", "ALL", "--die-with-parent"),
)
ABSENT_PROGRAM = "/end-of-the-trial"
# Copying a small file is ten times quicker than binding it.
MOST_COPIES = 500
NAMESPACE_FIXES = {
    "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": (
        "1",
        "give bwrap an AppArmor profile that allows user namespaces, as `mountctl doctor` shows",
    ),
    "/proc/sys/kernel/unprivileged_userns_clone": (
        "0",
        "as root, run: sysctl kernel.unprivileged_userns_clone=1",
    ),
    "/proc/sys/user/max_user_namespaces": ("0", "as root, run: sysctl user.max_user_namespaces=10000"),
}


class _NeedsProxyVariables(Exception):
    pass


class Sandbox(ExitStack):
    """Describe it, `check` it, then `start` it once. Closing it ends what it started beside the command."""

    def __init__(self, view: VisiblePaths, *, network: NetworkTerms | None = None) -> None:
        """It always has a network of its own. With `network`, that leads to a gate."""
        super().__init__()
        self.view = view
        self.pid = 0
        """Of the sandbox's first process, as the host numbers it. 0 until it has started."""
        self.before_command: Callable[[], None] = lambda: None
        """Called once `pid` is known. The command waits until it returns."""
        self._network = network
        self._bwrap = _program("bwrap", "the sandbox needs bubblewrap; install the package bubblewrap")
        self.gate: GateProcess | None = None
        self._scratch: list[str] = []
        self._layers: list[Layer] = []
        self._files: dict[str, tuple[bytes, int]] = {}
        self._homes: dict[str, PrivateHome] = {}
        for path, content in resolver_files().items() if network else ():
            self.add_file(path, content)

    def add_file(self, path: str, content: bytes, mode: int = 0o644) -> None:
        self.view.hidden.add(path)
        self._files[path] = content, mode

    def add_scratch(self, folder: str) -> None:
        """Writable, empty at the start and gone at the end."""
        self._scratch.append(folder)

    def add_home(self, home: PrivateHome, destination: str) -> None:
        self._homes[destination] = home
        self.bind(home.folder, destination, writable=True)

    def bind(self, source: str, destination: str, *, writable: bool = False) -> None:
        self._layers.append(Layer("--bind" if writable else "--ro-bind", destination, source))

    def check(self) -> None:
        """Try the namespaces alone, so that a host that forbids them gets one line with the fix.

        The root stays empty: binding the host's would remount each of its mounts, and fail at any that is
        just going away. So there is nothing to run, and success is bubblewrap's complaint about that.
        """
        trial = [self._bwrap, *self._isolation(), "--proc", "/proc", "--dev", "/dev", ABSENT_PROGRAM]
        result = programs.run(trial, seconds=None, text=True, env={})
        if ABSENT_PROGRAM not in result.stderr:
            cause = " ".join(result.stderr.split()).removeprefix("bwrap: ") or f"status {result.returncode}"
            raise Problem(f"bubblewrap cannot build the sandbox ({cause}); {_namespace_fix()}")

    def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        directory: str,
        pass_fds: Sequence[int] = (),
        **streams: Any,
    ) -> programs.Process:
        """The command is process 1, in a session with no terminal. It inherits `pass_fds` and no others."""
        try:
            return self._start(command, environment, directory, pass_fds, streams)
        except _NeedsProxyVariables:
            return self._start(command, {**environment, **gate_as_proxy()}, directory, pass_fds, streams)

    def _start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        directory: str,
        pass_fds: Sequence[int],
        streams: Mapping[str, Any],
    ) -> programs.Process:
        with ExitStack() as setup:
            lent = _Descriptors(setup)
            options = [*self._isolation(), "--as-pid-1", "--chdir", directory]
            options += ["--seccomp", lent.holding(keyring_filter()), *self._root(lent)]
            # bubblewrap itself gets none of these: it runs outside, and LD_PRELOAD may name the workspace.
            for name, value in environment.items():
                options += "--setenv", name, value
            report, reporting = os.pipe()
            waiting, release = os.pipe()
            setup.callback(os.close, release)
            options += "--info-fd", lent.add(reporting), "--block-fd", lent.add(waiting)
            packed = lent.holding(b"".join(os.fsencode(option) + b"\0" for option in options))
            process = programs.start(
                [self._bwrap, "--args", packed, "--", *command],
                env={},
                cwd="/",
                pass_fds=(*pass_fds, *lent.fds),
                start_new_session=True,
                **streams,
            )
            self.callback(process.kill)
            lent.close()
            with open(report) as file:
                self.pid = json.loads(file.read() or "{}").get("child-pid", 0)
            if self._network and self.pid:
                self._start_gate(self._network, process, environment)
            if self.pid:
                self.before_command()
        return process

    def _start_gate(
        self, terms: NetworkTerms, process: programs.Process, environment: Mapping[str, str]
    ) -> None:
        try:
            self.gate = GateProcess(self.pid, terms)
            self.callback(self.gate.stop)
            # Only a namespace can tell whether the kernel redirects, and by then its variables are fixed.
            if not self.gate.redirects and not gate_as_proxy().items() <= environment.items():
                self.gate.stop()
                raise _NeedsProxyVariables
        except BaseException:
            # It has not asked to die with its parent yet, and must not go on to run the command.
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            process.wait()
            raise

    def _isolation(self) -> list[str]:
        # Without this one a nested namespace could not map uid 0.
        for_nesting = ["--cap-add", "CAP_SETFCAP"] if os.getuid() == 0 else []
        return [*ISOLATION, *for_nesting]

    def _root(self, lent: "_Descriptors") -> Iterator[str]:
        yield from ("--proc", "/proc", "--dev", "/dev")
        if os.getuid() == 0:
            # Root owns the kernel's settings. This also stops a nested namespace from mounting them anew.
            yield from ("--ro-bind", "/proc/sys", "/proc/sys")
        shown = [layer for layer in self.view.layers() if layer.destination not in self._files]
        layers = [Layer("--tmpfs", folder) for folder in self._scratch]
        layers += [*shown, *(Layer("--file", path) for path in self._files), *self._layers]
        bases = {layer.destination for layer in layers if layer.option != "--dir"}
        # The sort is stable: at one place, a later layer lies on top.
        for layer in sorted(layers, key=lambda layer: layer.destination.count("/")):
            base = next((path for path in lineage(os.path.dirname(layer.destination)) if path in bases), "/")
            if base in self._homes:
                home, name = self._homes[base], relative(layer.destination, base)
                if layer.option == "--symlink":
                    home.link(name, layer.source)
                    continue
                home.make_mountpoint(name, layer.option == "--tmpfs" or os.path.isdir(layer.source))
            yield from self._options(layer, lent)
        for folder in (*(layer.destination for layer in shown if layer.option == "--tmpfs"), "/"):
            yield from ("--remount-ro", folder)
        if not self._scratch:
            yield from ("--remount-ro", "/dev")

    def _options(self, layer: Layer, lent: "_Descriptors") -> Sequence[str]:
        option, path, source = layer
        if option == "--file":
            content, mode = self._files[path]
            return "--perms", f"{mode:04o}", option, lent.holding(content), path
        if option == "--ro-bind-try" and path.startswith("/etc/"):
            with suppress(OSError):
                if os.path.isfile(source) and len(lent.fds) < MOST_COPIES:
                    mode = 0o755 if os.access(source, os.X_OK) else 0o644
                    return "--perms", f"{mode:04o}", "--file", lent.add(os.open(source, os.O_RDONLY)), path
        return (option, source, path) if source else (option, path)


class _Descriptors:
    """Those that bubblewrap reads and closes before the command starts."""

    def __init__(self, setup: ExitStack) -> None:
        self.fds: list[int] = []
        setup.callback(self.close)

    def add(self, fd: int) -> str:
        self.fds.append(fd)
        return str(fd)

    def holding(self, content: bytes) -> str:
        fd = linux.memfd_create("sandbox")
        os.pwrite(fd, content, 0)
        return self.add(fd)

    def close(self) -> None:
        while self.fds:
            os.close(self.fds.pop())


def _program(name: str, if_missing: str) -> str:
    if path := programs.find(name):
        return path
    raise Problem(if_missing)


def _namespace_fix() -> str:
    for setting, (forbidding, fix) in NAMESPACE_FIXES.items():
        with suppress(OSError), open(setting) as file:
            if file.read().strip() == forbidding:
                return fix
    return "allow user namespaces (in a container: its seccomp profile, and an unmasked /proc)"
