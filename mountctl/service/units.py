"""Installing, removing and listing instances of the template unit."""

import hashlib
import os
import re
import shutil
import sys
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from pincerfs.console.escape import escape_for_terminal
from pincerfs.host import programs
from twin.errors import Problem

TEMPLATE = "pincerfs@.service"
# A unit's name, and the name of its drop-in folder, may have 255 characters.
INSTANCE_LIMIT = 200
# The service must find the same store, settings and sockets as the shell that installed it.
INHERITED = ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
# Not the shell's own PATH, which may lead into a workspace that an agent writes to.
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SYSTEMCTL_SECONDS = 120


class Unit(NamedTuple):
    workspace: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(os.fsencode(self.workspace)).hexdigest()[:12]

    @property
    def name(self) -> str:
        instance = _escaped(self.workspace.lstrip("/"), r"^\.|[^A-Za-z0-9:_./]").replace("/", "-") or "-"
        return TEMPLATE.replace("@", f"@{instance if len(instance) <= INSTANCE_LIMIT else self.digest}")

    @property
    def drop_ins(self) -> Path:
        return _unit_folder() / f"{self.name}.d"

    def install(self, mountpoint: str | None) -> None:
        """Start it now and at each login. Installing again restarts it with the new options."""
        _systemctl("show", "--property=Version")
        self.drop_ins.mkdir(parents=True, exist_ok=True)
        (_unit_folder() / TEMPLATE).write_bytes(files(__package__).joinpath(TEMPLATE).read_bytes())
        (self.drop_ins / "install.conf").write_text(self._drop_in(mountpoint), encoding="utf-8")
        _systemctl("enable", self.name)
        try:
            _systemctl("restart", self.name)
        except Problem:
            cause = self.state()["StatusText"] or "see `journalctl --user -e -t pincerfs`"
            self.remove()
            raise Problem(f"the service did not start: {cause}") from None

    def _drop_in(self, mountpoint: str | None) -> str:
        variables = {name: os.environ[name] for name in INHERITED if name in os.environ}
        variables["PATH"] = f"{Path(sys.argv[0]).resolve().parent}:{SYSTEM_PATH}"
        paths = {"workspace": self.workspace, "mountpoint": mountpoint}
        options = [f"--{name} {_quoted(self._link(name, path))}" for name, path in paths.items() if path]
        lines = [
            "# Written by `mountctl service install`. Put your own changes in another file in this folder.",
            "[Unit]",
            f"Description=pincerfs mount of '{escape_for_terminal(self.workspace).replace('%', '%%')}'",
            "[Service]",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
            "ExecStart=",
            f"ExecStart=:/usr/bin/env mountctl service serve {' '.join(options)}",
        ]
        return "\n".join(lines) + "\n"

    def _link(self, name: str, path: str) -> str:
        """A link can hold any path. systemd cannot report on a unit that holds one that is not UTF-8."""
        link = self.drop_ins / name
        link.unlink(missing_ok=True)
        link.symlink_to(path)
        return str(link)

    def remove(self) -> None:
        if self not in installed_units():
            raise Problem(f"{self.workspace} has no service; `mountctl service status` lists them")
        _systemctl("disable", "--now", self.name)
        if self.state()["ActiveState"] == "failed":
            _systemctl("reset-failed", self.name)
        shutil.rmtree(self.drop_ins)
        if not installed_units():
            (_unit_folder() / TEMPLATE).unlink()
        _systemctl("daemon-reload")

    def state(self) -> dict[str, str]:
        shown = _systemctl("show", "--property=ActiveState,MainPID,NRestarts,StatusText", self.name)
        return dict(line.split("=", 1) for line in shown.split("\n") if line)


def installed_units() -> list[Unit]:
    drop_ins = _unit_folder().glob(TEMPLATE.replace("@", "@*") + ".d")
    links = (folder / "workspace" for folder in drop_ins)
    return sorted(Unit(os.readlink(link)) for link in links if link.is_symlink())


def _unit_folder() -> Path:
    # Not beside config_folder(), which is resolved and may be a link into a folder of dotfiles.
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")


def _escaped(text: str, unsafe: str) -> str:
    return re.sub(unsafe, lambda found: "".join(f"\\x{byte:02x}" for byte in os.fsencode(found[0])), text)


def _quoted(word: str) -> str:
    """One word of a unit file, whatever it holds. A percent sign would start a specifier."""
    return '"' + _escaped(word, r"[^A-Za-z0-9 %:=_./-]").replace("%", "%%") + '"'


def _systemctl(*arguments: str) -> str:
    try:
        done = programs.run(
            ["systemctl", "--user", "--quiet", *arguments], seconds=SYSTEMCTL_SECONDS, errors="replace"
        )
    except FileNotFoundError:
        raise Problem("this machine has no systemctl; use `mountctl mount` instead") from None
    except programs.TimeoutExpired:
        raise Problem("systemd does not answer; see `systemctl --user status`") from None
    if done.returncode:
        raise Problem(
            f"`systemctl --user {arguments[0]}` failed ({' '.join(done.stderr.split())}); "
            "the service needs a login session with a systemd user manager, `mountctl mount` does not"
        )
    return str(done.stdout)
