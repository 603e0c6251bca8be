"""One login among the user's own agent and several runs. A script plays the agent, by Claude's protocol."""

import json
import os
import secrets
import sys
import time

import pytest

from tests.end_to_end.agents.test_private_home import LOGIN, as_claude, login, save, saved, writing
from tests.support.world import eventually, write_files

REFRESHER = """
import json, os, sys, time
os.chdir(os.path.expanduser("~/.claude"))
path, lock = ".credentials.json", ".oauth_refresh.lock"
read = lambda: json.load(open(path))["claudeAiOauth"]
print("ready", flush=True)
sys.stdin.readline()
if read()["expiresAt"] < time.time() * 1000:
    time.sleep(float(sys.argv[1]))
    while True:
        try:
            os.mkdir(lock)
            break
        except FileExistsError:
            time.sleep(0.01)
    if (old := read())["expiresAt"] < time.time() * 1000:
        print("refreshing", old["refreshToken"], flush=True)
        time.sleep(0.2)
        new = {"accessToken": os.urandom(9).hex(), "refreshToken": os.urandom(9).hex(), "expiresAt": 2**42}
        json.dump({"claudeAiOauth": new}, open(path + ".new", "w"))
        os.rename(path + ".new", path)
    os.rmdir(lock)
print(read()["accessToken"])
"""


@pytest.mark.parametrize("delay", ["0", "0.3"], ids=["at once", "as the turn ends"])
@pytest.mark.parametrize("workspaces", ["ab", "aa"])
def test_two_runs_and_the_host_refresh_a_token_once(world, workspaces, delay):
    save(world, LOGIN, login("first", expiresAt=1))
    write_files(world.workspace, {"a/x": "", "b/x": ""})
    agent = (sys.executable, "-c", REFRESHER, delay)
    commands = [("mountctl", "run", "--agent", "claude", "-w", name, "--", *agent) for name in workspaces]
    processes = [world.start(*command, stdin=-1) for command in (*commands, agent)]
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        print(file=process.stdin, flush=True)

    lines = [line for process in processes for line in process.communicate(timeout=60)[0].splitlines()]

    assert sorted(lines) == [saved(world, LOGIN)["claudeAiOauth"]["accessToken"]] * 3 + ["refreshing r-first"]
    assert os.listdir(world.home / ".claude") == [".credentials.json"]


def test_a_login_that_is_none_is_refused_and_the_last_good_one_comes_back(world):
    good = login(f"sk-ant-oat01-{secrets.token_urlsafe(60)}")
    save(world, LOGIN, good)
    for token in ("x", "x" * 100):
        forged = {"claudeAiOauth": {"accessToken": token, "refreshToken": token, "expiresAt": 2**42}}
        result = world.run(f"cat ~/{LOGIN}; {writing(LOGIN, forged)}", "--agent", "claude")
        assert json.loads(result.stdout) == saved(world, LOGIN) == good
        assert "yours is kept" in result.stderr


def test_homes_are_listed_pruned_and_removed(world):
    write_files(world.workspace, {"a/x": "", "b/x": ""})
    fill = "mkdir -p ~/.cache/m ~/.codex/packages; echo x | tee ~/.cache/m/x ~/chat; chmod 555 ~/.cache/m"
    as_claude(world, fill, "-w", "a")
    [old] = world.rows("homes")
    assert (old["area"], old["agent"]) == (str(world.workspace / "a"), "claude")
    month_ago = time.time() - 30 * 24 * 3600
    for path in (old["path"], world.home / ".local/state/pincerfs/homes/pruned"):
        os.utime(path, (month_ago, month_ago))

    assert world.run(fill + "; ls ~/.codex", "-w", "b", "--agent", "codex").stdout.count("packages") == 1
    assert "packages" not in world.run("ls ~/.codex", "-w", "b", "--agent", "codex").stdout
    eventually(
        lambda: not any(name.endswith((".cache", ".old")) for name in os.listdir(f"{old['path']}/home"))
    )
    assert as_claude(world, "cat ~/chat", "-w", "a") == "x\n"

    world.mountctl("homes", "--remove", "-w", "a")
    assert [row["agent"] for row in world.rows("homes")] == ["codex"]
