"""The service's parts that need no manager."""

import socket

import pytest

from mountctl.service.units import TEMPLATE, Unit
from tests.support.ordinary_user import CHECKOUT
from tests.support.world import PATIENCE, eventually, made_up_secret


@pytest.mark.parametrize("path", ["/", "/srv/my shop", "/a-b/100%/é", "/.hidden/.x", "/a\\b:c_d"])
def test_instances_are_named_as_systemd_would(world, path):
    expected = world.execute("systemd-escape", "--path", "--template=pincerfs@.service", path, check=True)
    assert Unit(path).name == expected.stdout.strip()


def test_without_a_manager_nothing_is_installed(world):
    result = world.mountctl("service", "install", check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "user manager" in result.stderr
    assert not list(world.home.rglob("pincerfs@*"))


def test_it_reports_ready_then_notifies_of_a_question(world):
    name = "<b>\\033&"
    world.repository({"README.md": "A shop.\n"}, {f"{name}/.env": made_up_secret()})
    (mounted := world.root / "mnt").mkdir()
    notifier = world.home / "notify-send"
    notifier.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.new" && mv "$0.new" "$0.said"\n')
    notifier.chmod(0o755)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(world.root / "notify"))
        manager.settimeout(PATIENCE)
        variables = {"NOTIFY_SOCKET": manager.getsockname(), "PATH": f"{world.home}:{world.env['PATH']}"}
        arguments = ("service", "serve", "-w", world.workspace, "--mountpoint", mounted)
        service = world.start("mountctl", *arguments, env=world.env | variables)
        assert manager.recv(4096).startswith(b"READY=1\n")
    reader = world.start("cat", mounted / name / ".env")
    said = world.home / "notify-send.said"
    eventually(said.exists)
    assert r"read &lt;b&gt;\\033&amp;/.env" in said.read_text()
    assert f"mountctl answer {world.question()['id']} allow" in said.read_text()
    service.terminate()
    assert (service.wait(PATIENCE), reader.wait(PATIENCE)) == (0, 1)


def test_the_template_is_sound_with_no_drop_in(world):
    verified = world.execute("systemd-analyze", "verify", CHECKOUT / "systemd" / TEMPLATE)
    assert (verified.returncode, verified.stdout, verified.stderr) == (0, "", "")
