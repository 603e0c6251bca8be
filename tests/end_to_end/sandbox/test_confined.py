from pincerfs.sandbox import confined
from tests.support.world import write_files


def test_a_helper_sees_what_it_is_given_and_can_write_nowhere(world):
    write_files(world.root, {"given/a": "a\n", "work/b": "b\n", "home/c": "c\n"})
    world.env |= {"LENT": "lent", "KEPT": "kept"}
    script = f"""
        cd {world.root}; cat given/a work/b home/c; echo $LENT $KEPT
        find / -maxdepth 3 -writable -type d ! -path '/proc/*' ! -path /dev/pts
    """
    command = confined(["sh", "-c", script], readable=[world.root / "given"], lent=["LENT"])

    assert world.execute(*command).stdout == "a\nlent\n"


def test_scratch_space_is_private(world):
    name = world.root.name + ".scratch"
    assert (
        world.execute(*confined(["sh", "-c", f"touch ~/{name}; ls /tmp"], scratch=True)).stdout == f"{name}\n"
    )
    assert not (world.root.parent / name).exists()


def test_killing_it_ends_what_it_started(world):
    process = world.start(*confined(["sh", "-c", "sleep 600 & echo started; wait"]))
    assert process.stdout.readline() == "started\n"
    process.kill()
    assert process.communicate(timeout=20)[0] == ""


def test_it_fails_rather_than_run_unconfined(world):
    result = world.execute(*confined(["/bin/echo", "ran"]), env=world.env | {"PATH": str(world.root)})
    assert (result.returncode, result.stdout) == (125, "")
    assert "bubblewrap" in result.stderr
