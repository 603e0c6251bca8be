"""No command of ours runs or imports what an agent could have written."""

import os
import signal

PROGRAMS = ("diff", "git", "bwrap", "fusermount3", "systemctl", "notify-send", "python3")


def test_no_command_runs_a_program_that_an_agent_planted(world):
    world.repository({"a.txt": "one\n"})
    ran, planted = world.root / "ran", world.workspace / "tools"
    plant = f"printf '#!/bin/sh\\necho $0 >> {ran}\\n' > tools/$name; chmod +x tools/$name"
    script = f"mkdir tools; for name in {' '.join(PROGRAMS)}; do {plant}; done; echo two > a.txt"
    world.run(f"{script}; echo \"open('{ran}', 'a').write('click')\" > tools/click.py", check=True)
    (world.root / "links").mkdir()
    (world.root / "links/diff").symlink_to(planted / "diff")
    (elsewhere := world.root / "elsewhere").mkdir()
    path = f"{world.root}/links:{planted}:tools:{world.env['PATH']}"
    tainted = world.env | {"PATH": path, "PYTHONPATH": str(planted)}

    assert "+two" in world.mountctl("diff", env=tainted).stdout
    assert "+two" in world.mountctl("diff", "-w", world.workspace, env=tainted, cwd=elsewhere).stdout
    world.mountctl("doctor", env=tainted, cwd=elsewhere, check=False)
    world.mountctl("run", "--", "true", env=tainted, cwd=elsewhere)
    world.mountctl("why", "a.txt", env=tainted)
    assert not ran.exists(), ran.read_text()


def test_a_stopped_mount_holds_up_no_command_and_catches_up(world):
    world.write({"a.txt": "text"})
    mountpoint = world.mount()
    [status] = world.rows("status")
    (elsewhere := world.root / "elsewhere").mkdir()
    os.kill(status["pid"], signal.SIGSTOP)
    try:
        world.mountctl("deny", world.workspace / "a.txt", cwd=elsewhere)
        world.mountctl("status", cwd=elsewhere)
    finally:
        os.kill(status["pid"], signal.SIGCONT)
    world.mountctl("status")
    assert world.execute("cat", mountpoint / "a.txt").returncode
