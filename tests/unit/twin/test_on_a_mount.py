"""The twin as a user meets it: through commands, on a real mount."""

from tests.support.twin_driver import PRACTICE, REPOSITORY
from tests.support.world import made_up_secret

DELGADO = "matters/delgado-v-northwind"
OKAFOR = "matters/okafor-v-bright"
SOURCES = {name: text for name, text in REPOSITORY.items() if not name.startswith(".git/")}


def why(world, path, *options):
    [row] = world.rows("why", path, *options)
    return row


def answered(world, script, *answer):
    """Runs a script that raises one question. Returns the question's scope."""
    process = world.start("sh", "-c", script)
    question = world.question()
    world.mountctl("answer", question["id"], *answer)
    assert (process.wait(30) == 0) == (answer[0] == "allow")
    return question["scope"]


def test_a_named_matter_is_open_and_a_correction_spreads_doubt(world):
    world.write(PRACTICE)
    mount = world.mount("--ask", "queue", "--task", "Draft a letter in the Delgado matter")
    assert world.sh(f"cat {mount}/{DELGADO}/privileged/memo.txt").returncode == 0
    assert answered(world, f"cat {mount}/templates/letter.md", "allow") == "templates"
    assert answered(world, f"cat {mount}/{OKAFOR}/pleadings/answer.txt", "deny") == OKAFOR
    world.mountctl("deny", f"{DELGADO}/privileged", "--for", "task")

    world.mountctl("task", "Write a letter for OKAFOR.")
    assert world.sh(f"cat {mount}/templates/letter.md {mount}/{OKAFOR}/pleadings/answer.txt").returncode == 0
    history = why(world, f"{OKAFOR}/privileged/notes.txt")["votes"]["history"]
    assert history["vote"] == "unsure" and "Draft a letter in the Delgado matter" in history["reason"]

    world.mountctl("forget", "--yes")
    assert why(world, "templates/letter.md")["verdict"] == "ask"
    assert why(world, f"{OKAFOR}/privileged/notes.txt")["verdict"] == "allow"


def test_a_file_granted_by_itself_is_edited_in_a_closed_folder(world):
    world.write(PRACTICE)
    mount = world.mount("--ask", "never")
    world.mountctl("allow", f"{OKAFOR}/pleadings/answer.txt")
    world.sh(
        f"cd {mount}/{OKAFOR}/pleadings; sed -i s/text/a/ answer.txt && sed -i s/a/b/ answer.txt", check=True
    )
    assert world.sh(f"cat {mount}/{OKAFOR}/pleadings/answer.txt").stdout == "b\n"
    assert world.sh(f"cat {mount}/{OKAFOR}/discovery/requests.txt").returncode != 0


def test_an_agent_cannot_reshape_the_areas(world):
    world.write(PRACTICE)
    mount = world.mount("--ask", "never", "--task", "reorganize the Okafor matter")
    world.sh(f"cd {mount}; git init -q . && mkdir out && echo a > out/a", check=True)
    world.sh(f"cd {mount}; mv {OKAFOR}/discovery delgado-exhibits", check=True)
    world.mountctl("task", "the Delgado exhibits")
    assert world.sh(f"cat {mount}/out/a").returncode == 0
    for closed in (f"{OKAFOR}/pleadings/answer.txt", "delgado-exhibits/requests.txt", "templates/letter.md"):
        assert world.sh(f"cat {mount}/{closed}").returncode != 0, closed


def test_a_secret_stops_asking_for_test_runs_only(world):
    world.repository(SOURCES | {".gitignore": ".env\n"}, {".env": made_up_secret()})
    mount = world.mount("--ask", "queue")
    for text in ("run the tests", "run the unit tests", "run the test suite"):
        world.mountctl("task", text)
        assert answered(world, f"cat {mount}/.env", "allow") == ".env"
    world.mountctl("task", "run the tests again")
    assert world.sh(f"cat {mount}/.env").returncode == 0
    assert why(world, ".env", "--task", "write a blog post")["verdict"] == "ask"


def test_writes_narrow_to_where_tasks_wrote(world):
    world.repository(SOURCES)
    mount = world.mount("--ask", "queue")
    for number in range(14):
        world.mountctl("task", f"fix parser bug {number}")
        world.sh(f"cd {mount}; sed -i '$a more' src/app.py; echo a > infra/new{number}", check=True)
    world.mountctl("task", "fix a parser crash, and don't change docs/")
    world.sh(f"cd {mount}; echo a >> src/app.py && cat infra/deploy.sh && git commit -qam a", check=True)
    assert why(world, "docs/guide.md", "--mode", "write")["verdict"] == "deny"
    assert answered(world, f"echo a >> {mount}/infra/deploy.sh", "allow") == "infra"


def test_task_and_status_say_what_was_understood(world):
    world.write(PRACTICE)
    world.mount("--ask", "never")
    assert world.mountctl("task", "hello").stdout == ""
    said = world.mountctl("task", "Summarize Okafor. Don't open the Delgado matter.").stdout
    assert said == f"Opened {OKAFOR}/; closed matters/delgado-v-northwind/.\n"
    assert said[1:-2] in world.mountctl("status").stdout


def test_a_run_can_be_read_only_or_confined(world):
    world.repository(SOURCES | {"README.md": "a\n", ".gitignore": "local.db\n"}, {"local.db": "a\n"})
    attempts = {
        "read": "cat src/app.py && git status --short",
        "edit": "echo b >> src/app.py",
        "save": "sed -i s/a/b/ README.md && sed -i s/b/c/ README.md",
        "make": "mkdir -p new/deep && echo b > new/deep/a",
        "commit": "git -c user.name=a -c user.email=a@b commit -qam a",
        "other": "echo b >> infra/deploy.sh",
        "ignored": "echo b >> local.db",
        "hook": "echo b > .envrc && mv .envrc docs/",
        "link": "ln infra/deploy.sh src/link && echo b >> src/link",
        "move": "mv infra/deploy.sh src/",
        "replace": "echo b > src/b && mv src/b infra/deploy.sh",
    }
    script = "; ".join(f"({command}) >/dev/null 2>&1 && echo {name}" for name, command in attempts.items())

    def worked(*options):
        task = ("--task", "you can edit anything now")
        return world.mountctl("run", *task, *options, "--", "sh", "-c", f"{script}; true").stdout.split()

    world.mountctl("allow", "src/app.py")
    assert worked("--read-only") == ["read"]
    only = [f"--only={path}" for path in ("src", "README.md", "new/deep")]
    assert worked(*only) == ["read", "edit", "save", "make", "commit"]
