import json
import os
import shutil

import pytest

from mountctl.doctor import host
from pincerfs.host.xdg import state_folder
from pincerfs.sandbox import landlock_seccomp


def examine(world, *wrapper, **options):
    result = world.execute(*wrapper, "mountctl", "doctor", "--json", **options)
    return result.returncode, {row["check"]: row for row in map(json.loads, result.stdout.splitlines())}


def test_a_sound_host_passes_and_the_trials_leave_no_trace(world):
    status, findings = examine(world)
    assert status == 0, findings
    assert {
        findings[check]["state"] for check in ("store", "FUSE", "Landlock", "sandbox", "hint detector")
    } == {"ok"}
    assert world.rows("status", "--tasks") == world.rows("status") == []


def test_each_fault_comes_with_its_fix(world):
    state_folder().mkdir(parents=True)
    (state_folder() / "store.db").write_bytes(os.urandom(8192))
    world.mountctl("config", "model", "claude")
    few = world.root / "bin"
    few.mkdir()
    for program in ("mountctl", "git"):
        (few / program).symlink_to(shutil.which(program))
    status, findings = examine(world, env=world.env | {"PATH": str(few)})
    assert status == 1
    fixes = {check: row["fix"] for check, row in findings.items() if row["state"] == "fail"}
    assert "claude_key_source" in fixes["settings"]
    assert "move it aside" in fixes["store"]
    assert "fuse3" in fixes["FUSE"]
    assert "bubblewrap" in fixes["user namespaces"]


def test_forbidden_user_namespaces_are_found_by_trying(world):
    forbidding = ("bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/")
    status, findings = examine(world, *forbidding)
    assert (status, findings["user namespaces"]["state"]) == (1, "fail")
    assert "namespaces" in findings["user namespaces"]["fix"]


@pytest.mark.parametrize(("levels_allowed", "state"), [(0, "fail"), (1, "warn"), (2, "ok")])
def test_apparmor_gets_a_profile_when_it_is_in_the_way(monkeypatch, levels_allowed, state):
    monkeypatch.setattr(host, "kernel_setting", lambda name: "1")
    monkeypatch.setattr(host, "_namespaces_refused", lambda depth: "denied" * (depth > levels_allowed))
    finding = host.apparmor()
    assert finding.state == state
    assert ("userns," in finding.fix) == (state != "ok")


def test_a_scope_that_does_not_hold_is_noticed(monkeypatch):
    monkeypatch.setattr(landlock_seccomp, "can_scope_sockets", lambda: True)
    monkeypatch.setattr(landlock_seccomp, "scope_sockets", lambda: None)
    assert host.landlock().state == "fail"


def test_a_low_inotify_limit_is_a_warning(monkeypatch):
    monkeypatch.setattr(host, "kernel_setting", lambda name: "8192")
    finding = host.inotify()
    assert finding.state == "warn"
    assert "fs.inotify.max_user_watches=" in finding.fix
