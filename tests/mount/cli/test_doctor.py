import json
import os
import shutil
import sys

import pytest

from mountctl.doctor import apparmor, host
from pincerfs.host.xdg import state_folder
from tests.support.world import write_files


def examine(world, *wrapper, **options):
    result = world.execute(*wrapper, "mountctl", "doctor", "--json", **options)
    return result.returncode, {row["check"]: row for row in map(json.loads, result.stdout.splitlines())}


def test_a_sound_host_passes_and_the_trials_leave_no_trace(world):
    status, findings = examine(world)
    assert status == 0, findings
    assert {
        findings[check]["state"] for check in ("store", "FUSE", "network gate", "sandbox", "hint detector")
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


SHIPPED = {"bwrap-userns-restrict": "profile bwrap BWRAP flags=(attach_disconnected) {\n}"}
OURS = {"bwrap-pincerfs": "profile bwrap-pincerfs BWRAP flags=(unconfined) {\n}"}


@pytest.mark.parametrize(
    ("restricts", "profiles", "levels_allowed", "state", "advice"),
    [
        pytest.param(None, {}, 2, "ok", "", id="22.04"),
        pytest.param(
            "1", {"flatpak": "profile flatpak /usr/bin/flatpak {"}, 0, "fail", "userns,", id="24.04"
        ),
        pytest.param("1", OURS, 2, "ok", "", id="24.04, as advised"),
        pytest.param("1", SHIPPED, 1, "warn", "own sandbox off", id="25.04"),
        pytest.param("1", SHIPPED, 0, "fail", "apparmor_parser -r", id="25.04, not loaded"),
        pytest.param("1", SHIPPED | OURS, 0, "fail", "bwrap-pincerfs && rm", id="upgraded to 25.04"),
        pytest.param(
            "1", SHIPPED | {"disable/bwrap-userns-restrict": ""}, 0, "fail", "userns,", id="disabled"
        ),
    ],
)
def test_apparmors_advice_fits_the_release(
    monkeypatch, tmp_path, restricts, profiles, levels_allowed, state, advice
):
    bwrap = os.path.realpath(shutil.which("bwrap"))
    write_files(tmp_path, {name: text.replace("BWRAP", bwrap) for name, text in profiles.items()})
    monkeypatch.setattr(apparmor, "PROFILES", tmp_path)
    monkeypatch.setattr(apparmor, "kernel_setting", lambda name: restricts)
    monkeypatch.setattr(apparmor, "namespaces_refused", lambda depth: "denied" * (depth > levels_allowed))
    finding = apparmor.check()
    assert finding.state == state
    assert advice in finding.fix
    assert ("userns," in finding.fix) == (advice == "userns,")


def test_it_mounts_where_fusermount3_may_not_pass_noatime(world):
    denying = """
import pyfuse3, mountctl.cli
def init(operations, mountpoint, options, real=pyfuse3.init):
    real(operations, "/nonexistent" if "noatime" in options else mountpoint, options)
pyfuse3.init = init
mountctl.cli.main()
"""
    world.write({"a": "served"})
    assert (
        world.execute(sys.executable, "-c", denying, "run", "--", "cat", "a", check=True).stdout == "served"
    )


def test_a_low_inotify_limit_is_a_warning(monkeypatch):
    monkeypatch.setattr(host, "kernel_setting", lambda name: "8192")
    finding = host.inotify()
    assert finding.state == "warn"
    assert "fs.inotify.max_user_watches=" in finding.fix
