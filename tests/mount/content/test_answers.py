from tests.support.world import made_up_secret


def answer(world, mount, script, lifetime):
    process = world.start("sh", "-c", script, cwd=mount)
    question = world.question()
    world.mountctl("answer", question["id"], "allow", "--for", lifetime)
    assert process.wait() == 0
    return question["reason"]


def test_an_answer_settles_only_the_doubt_that_was_shown(world):
    world.repository({"README.md": "hello\n", ".envrc": "use nix\n"}, {"memo.txt": "CONFIDENTIAL\n"})
    mount = world.mount("--ask", "queue")
    assert "marked" in answer(world, mount, "cat memo.txt", "always")
    world.write({"memo.txt": "PRIVILEGED AND CONFIDENTIAL\n\nSecond draft.\n"})
    assert world.rows("why", "memo.txt")[0]["verdict"] == "allow"
    world.write({"memo.txt": made_up_secret()})
    assert "it holds" in answer(world, mount, "cat memo.txt", "always")
    world.write({"memo.txt": "CONFIDENTIAL\n"})
    assert world.rows("why", "memo.txt")[0]["verdict"] == "allow"
