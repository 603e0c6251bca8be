"""A request that the twin is unsure of waits for the user, and ends as they answer."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.world import PATIENCE, eventually

MASKED = "DB_PASSWORD=masked\n"
HOLDER = """
import mmap, os, sys
fd = os.open(sys.argv[1], int(sys.argv[2]))
print(len(os.pread(fd, 100, 0)), flush=True)
sys.stdin.readline()
print(os.write(fd, b"x") if int(sys.argv[2]) else os.pread(fd, 100, 0))
"""


def cat(world, mount, name=".env"):
    return world.start("cat", name, cwd=mount)


def output(process):
    return process.communicate(timeout=PATIENCE)[0]


def test_ordinary_work_raises_no_question(project):
    mount = project.mount("--ask", "queue")
    project.sh(
        "sed -i s/one/two/ src/app.py && echo more >> README.md && mkdir build && cp -a src build/"
        f" && rg -q two && {sys.executable} src/app.py && git commit -qam edit"
        " && rm -r build && git mv src lib && git status",
        cwd=mount,
        check=True,
    )
    assert {row["verdict"] for row in project.rows("log") if row["path"] != "config/local.txt"} == {"allow"}
    assert project.sh("git show HEAD:src/app.py").stdout == "print('two')\n"


@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_a_secret_waits_and_ends_as_answered(project, secret, answer):
    mount = project.mount("--ask", "queue")
    reader = cat(project, mount)
    question = project.question()
    assert (question["mode"], question["path"], question["scope"]) == ("read", ".env", ".env")
    assert project.sh("cat README.md", cwd=mount).stdout == "hello\n"
    project.mountctl("answer", question["id"], answer)
    expected = secret if answer == "allow" else ""
    assert output(reader) == expected
    assert output(cat(project, mount)) == expected
    assert ("user", answer) in [(row["by"], row["verdict"]) for row in project.rows("log")]


def test_once_covers_only_the_opens_that_wait(project, secret):
    mount = project.mount("--ask", "queue")
    readers = [cat(project, mount) for _ in range(3)]
    eventually(lambda: project.question()["waiting"] == 3)
    project.mountctl("answer", project.question()["id"], "allow", "--for", "once")
    assert [output(reader) for reader in readers] == [secret] * 3
    again = cat(project, mount)
    project.mountctl("answer", project.question()["id"], "deny")
    assert output(again) == ""


def test_a_new_task_ends_the_last_ones_grants(project, secret):
    mount = project.mount("--task", "run the tests")
    project.mountctl("allow", ".env", "--for", "task")
    project.mountctl("task", "--continue", "and again")
    assert output(cat(project, mount)) == secret
    project.mountctl("task", "write a blog post")
    assert output(cat(project, mount)) == MASKED


def test_always_survives_a_restart_and_revoking_reaches_open_files(project, secret):
    mount = project.mount("--ask", "queue")
    reader = cat(project, mount)
    project.mountctl("answer", project.question()["id"], "allow", "--for", "always")
    assert output(reader) == secret
    project.mountctl("unmount", mount)
    mount = project.mount("--ask", "queue")
    holder = project.start(sys.executable, "-c", HOLDER, ".env", "0", cwd=mount, stdin=subprocess.PIPE)
    assert int(holder.stdout.readline()) == len(secret)
    [grant] = [row for row in project.rows("grants") if row["path"] == ".env"]
    assert (grant["effect"], grant["lifetime"]) == ("allow", "always")
    project.mountctl("revoke", grant["id"])
    out, err = holder.communicate("\n", timeout=PATIENCE)
    assert "PermissionError" in err
    assert out == ""


def test_denying_reaches_a_file_that_is_open_for_writing(project):
    mount = project.mount()
    holder = project.start(sys.executable, "-c", HOLDER, "README.md", "2", cwd=mount, stdin=subprocess.PIPE)
    holder.stdout.readline()
    project.mountctl("deny", "README.md", "--mode", "write")
    assert "PermissionError" in holder.communicate("\n", timeout=PATIENCE)[1]
    assert (project.workspace / "README.md").read_text() == "hello\n"


def test_a_rule_settles_a_waiting_question(project, secret):
    reader = cat(project, project.mount("--ask", "queue"))
    project.question()
    project.mountctl("allow", ".env")
    assert output(reader) == secret
    assert project.rows("pending") == []


def test_an_expired_question_grants_and_teaches_nothing(project):
    mount = project.mount("--ask", "queue", "--ask-timeout", "0.5")
    before = project.rows("why", ".env")
    assert [output(reader) for reader in [cat(project, mount), cat(project, mount)]] == [MASKED, MASKED]
    assert {row["by"] for row in project.rows("log") if row["path"] == ".env"} == {"timeout"}
    assert project.rows("why", ".env") == before
    assert before[0]["verdict"] == "ask"


def test_auto_asks_only_while_someone_watches(project, secret):
    mount = project.mount()
    assert output(cat(project, mount)) == MASKED
    watch = project.start("mountctl", "watch", "--json")

    def asked():
        reader = cat(project, mount)
        eventually(lambda: reader.poll() is not None or project.rows("pending"))
        return reader.poll() is None and reader

    reader = eventually(asked)
    project.mountctl("answer", json.loads(watch.stdout.readline())["id"], "allow")
    assert output(reader) == secret


@pytest.mark.parametrize("search", ["grep -r PASSWORD .", "rg -uuu PASSWORD .", "ls c* | grep -R PASSWORD ."])
def test_a_search_never_waits(project, secret, search):
    project.write({f"closed/{number}.txt": secret for number in range(1000)})
    result = project.sh(search, cwd=project.mount("--ask", "queue"))
    assert secret not in result.stdout
    assert result.stderr.count("Permission denied") == 1001
    assert project.rows("status")[0]["questions"] == 0


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL, signal.SIGTERM])
def test_a_waiting_open_can_be_interrupted(project, sent):
    reader = cat(project, project.mount("--ask", "queue"))
    project.question()
    reader.send_signal(sent)
    assert reader.wait(10) == -sent
    assert project.rows("pending") == []


def test_a_thousand_waiting_opens_hold_up_nobody_else(project):
    mount = project.mount("--ask", "queue")
    script = "import threading\nfor _ in range(1000): threading.Thread(target=open, args=['.env']).start()"
    crowd = project.start(sys.executable, "-c", script, cwd=mount, stderr=subprocess.DEVNULL)
    eventually(lambda: project.question()["waiting"] == 1000, 60)
    assert project.sh("cat README.md", cwd=mount).stdout == "hello\n"
    crowd.kill()
    assert crowd.wait(10) == -signal.SIGKILL


def test_a_flood_of_questions_is_cut_off(project, secret):
    project.write({f"keys/{number}.txt": secret for number in range(60)})
    script = "for f in keys/*; do cat $f 2>/dev/null || echo refused >&2 & done; wait"
    flood = project.start("sh", "-c", script, cwd=project.mount("--ask", "queue"))
    assert [flood.stderr.readline() for _ in range(35)] == ["refused\n"] * 35
    assert len(project.rows("pending")) == 25


def test_unmounting_refuses_what_waits(project):
    mount = project.mount("--ask", "queue")
    reader = cat(project, mount)
    project.question()
    project.mountctl("unmount", mount)
    assert output(reader) == ""
    assert reader.returncode == 1


def test_a_test_run_stops_asking_for_env_once_learned(project, secret):
    mount = project.mount("--ask", "queue")
    for task in ("run the tests", "run the unit tests", "run the tests again"):
        project.mountctl("task", task)
        reader = cat(project, mount)
        project.mountctl("answer", project.question()["id"], "allow")
        assert output(reader) == secret
    project.mountctl("task", "please run the tests")
    assert output(cat(project, mount)) == secret
    project.mountctl("task", "write a blog post about penguins")
    assert project.rows("why", ".env")[0]["verdict"] == "ask"


@pytest.mark.parametrize(
    "edit",
    [
        "sed -i s/old/new/ b/notes.txt",
        "python -c \"import os; open('b/t', 'w').write('new\\n'); os.replace('b/t', 'b/notes.txt')\"",
    ],
)
def test_a_file_granted_by_itself_can_be_replaced_and_stays_granted(world, edit):
    world.write({"a/own.txt": "a\n", "b/notes.txt": "old\n", "b/other.txt": "other\n"})
    world.mountctl("allow", "b/notes.txt")
    mount = world.mount()
    world.sh(edit, cwd=mount, check=True)
    world.mountctl("task", "something else")
    assert world.sh("cat b/notes.txt b/other.txt", cwd=mount).stdout == "new\n"


@pytest.mark.parametrize(("answer", "left"), [("allow", 0), ("deny", 30)])
def test_deleting_many_untracked_files_is_one_question(project, answer, left):
    project.write({f"drafts/{number}.txt": "draft" for number in range(80)})
    project.write({f"build/{number}.o": "ignored" for number in range(80)})
    remover = project.start("rm", "-rf", "build", "drafts", cwd=project.mount("--ask", "queue"))
    project.mountctl("answer", project.question()["id"], answer)
    remover.communicate(timeout=PATIENCE)
    assert len(list(project.workspace.glob("drafts/*"))) == left
    assert not (project.workspace / "build").exists()
    assert project.rows("status")[0]["questions"] == 1


def test_a_hostile_name_is_inert_wherever_it_is_shown(project, secret):
    name = "a\x1b[2J\n\u202eb\udcff.txt"
    project.write({name: secret})
    reader = cat(project, project.mount("--ask", "queue"), name)
    question = project.question()
    assert question["path"] == name
    shown = [project.mountctl("pending").stdout, project.mountctl("answer", question["id"], "deny").stderr]
    output(reader)
    shown += [project.mountctl(*command).stdout for command in (["log"], ["grants"], ["why", name])]
    assert all("\\x1b[2J" in text for text in shown[:1] + shown[2:])
    assert not any(letter in text for text in shown for letter in "\x1b\u202e\udcff")


def test_the_agent_can_ask_ahead_and_learn_what_was_refused(project, secret):
    mount = project.mount("--ask", "queue")
    project.sh("grep -r PASSWORD .", cwd=mount)
    assert "config/local.txt" in project.mountctl("refusals", cwd=mount).stdout
    asker = project.start("mountctl", "request", ".env", "--reason", "to run the tests", cwd=mount)
    question = project.question()
    assert question["agent_reason"] == "to run the tests"
    project.mountctl("answer", question["id"], "allow", "--for", "once")
    assert asker.wait(PATIENCE) == 0
    assert output(cat(project, mount)) == secret


def test_once_for_a_folder_does_not_cover_a_secret_deep_in_a_file(world, secret):
    world.write({"other/big.log": "an ordinary line of a log\n" * 300_000 + secret})
    reader = world.start("tail", "-c", "50", "other/big.log", cwd=world.mount("--ask", "queue"))
    first = world.question()
    assert first["scope"] == "other"
    world.mountctl("answer", first["id"], "allow", "--for", "once")
    second = world.question()
    assert second["scope"] == "other/big.log"
    world.mountctl("answer", second["id"], "deny", "--for", "once")
    assert output(reader) == ""
