"""Paths from outside the workspace: how each comes in, and that it is gated and undone like any other."""

import subprocess
from contextlib import closing

import pytest

from pincerfs.outside.spelling import spelled_paths
from tests.end_to_end.terminal.drivers import Pty
from tests.support.world import made_up_secret, write_files


class Shell:
    """A live run that takes one line at a time."""

    def __init__(self, world, *options):
        command = ("mountctl", "run", *options, "--", "sh")
        self.process = world.start(*command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
        self("true")

    def send(self, line):
        print(f"{{ {line}; }} 2>&1 | tr '\\n' ' '; echo", file=self.process.stdin, flush=True)

    def reply(self):
        return self.process.stdout.readline().strip()

    def __call__(self, line):
        self.send(line)
        return self.reply()

    def end(self):
        return self.process.communicate(timeout=60)[0]


@pytest.fixture
def sibling(world):
    world.repository({"app.py": ""})
    other = world.root / "other"
    write_files(other, {"lib.py": "answer = 41\n", ".gitignore": ".env\nkey.pem\n"})
    world.sh("git init -q && git add -A && git commit -qm start", cwd=other, check=True)
    write_files(other, {".env": made_up_secret()})
    return other


def test_an_allowed_path_appears_in_a_live_run_and_in_later_ones_of_that_workspace_only(world):
    world.repository({"a": ""})
    write_files(world.home, {"Downloads/spec.md": "spec\n", "Downloads/tax.pdf": "", "notes/a": "note\n"})
    (world.home / "short").symlink_to("notes")
    shell = Shell(world)

    world.mountctl("allow", world.home / "Downloads/spec.md")
    world.mountctl("allow", world.home / "short", "--for", "task")
    assert shell("cat ~/Downloads/spec.md ~/short/a; ls ~/Downloads") == "spec note spec.md"
    world.sh("echo saved > ~/Downloads/new && mv ~/Downloads/new ~/Downloads/spec.md", check=True)
    assert shell("cat ~/Downloads/spec.md; echo more >> ~/Downloads/spec.md") == "saved"
    shell.end()
    world.mountctl("undo", "--yes")
    assert (world.home / "Downloads/spec.md").read_text() == "saved\n"

    assert world.run("cat ~/Downloads/spec.md; ls ~").stdout == "saved\nDownloads\n"
    (world.root / "elsewhere").mkdir()
    assert world.run("ls ~", "-w", world.root / "elsewhere").stdout == ""
    assert world.rows("why", world.home / "Downloads/spec.md")[0]["verdict"] == "allow"
    world.mountctl("revoke", world.rows("grants")[0]["id"])
    assert world.run("ls ~").stdout == ""
    world.mountctl("allow", "notes", cwd=world.home)
    result = world.run("cat ~/notes/a; mkdir ~/Documents; echo report > ~/Documents/report.md")
    assert result.stdout == "note\n"
    assert "~/Documents/report.md was written in the agent's private home" in result.stderr


def test_a_typed_repository_is_open_and_undoable_and_its_secret_has_no_second_route(world, sibling):
    secret = made_up_secret()
    write_files(sibling, {"db.conf": secret, "closed/a": secret})
    world.mountctl("deny", sibling / "closed")
    routes = f"""
        cd {sibling}; sed -i s/41/42/ lib.py; git status --short lib.py; exec 2> /dev/null
        for name in .env db.conf closed/a; do
            cat $name; ln $name linked; cat linked; ln -s $name symlink; cat symlink; rm -f linked symlink
            cat /proc/self/cwd/$name /proc/1/root{sibling}/$name {world.workspace}/.pincerfs-root-0/$name
            unshare -rm sh -c "umount -l {sibling}; cat {sibling}/$name"
            mv {world.workspace}/.pincerfs-root-0/$name {world.workspace}/moved; cat {world.workspace}/moved
        done
        echo 'touch ran' > .git/hooks/pre-commit; echo 'entry: touch ran' > .pre-commit-config.yaml
    """

    result = world.run(routes, "--task", "correct the answer in ../other, please", "--ask", "never")

    assert result.stdout == " M lib.py\n"
    assert (sibling / "lib.py").read_text() == "answer = 42\n"
    assert not any((sibling / name).exists() for name in (".git/hooks/pre-commit", ".pre-commit-config.yaml"))
    assert "answer = 42" in world.mountctl("diff").stdout
    world.mountctl("undo", "--yes")
    assert (sibling / "lib.py").read_text() == "answer = 41\n"
    assert (sibling / "db.conf").read_text() == secret
    assert world.run(f"ls {sibling}", "--task", "don't look at ../other").stdout == ""


def test_a_request_asks_once_and_tells_nothing_before_the_answer(world, sibling):
    world.mountctl("allow", ".", cwd=sibling)
    shell = Shell(world, "--ask", "queue")

    replies = []
    for name in ("other/.env", "other/none"):
        shell.send(f"mountctl request ../{name}; ls ../other")
        world.mountctl("answer", world.question()["id"], "deny")
        replies.append(shell.reply().replace(name, ""))
    assert replies[0] == replies[1]
    assert "No such file" in replies[0]

    shell.send("mountctl request ../other > /dev/null && cat ../other/lib.py")
    world.mountctl("answer", world.question()["id"], "allow")
    assert shell.reply() == "answer = 41"

    shell.send("mountctl request ../new --mode write > /dev/null && echo made > ../new/file")
    world.mountctl("answer", world.question()["id"], "allow")
    assert shell.reply() == ""
    assert (world.root / "new/file").read_text() == "made\n"


def test_a_pasted_path_is_one_question(world, sibling):
    write_files(world.home, {"Downloads/my shot.png": "image-42", "Downloads/tax.pdf": ""})
    with closing(
        Pty(world, "mountctl", "run", "--", "sh", "-c", "echo ready; read p; cat ~/Downloads/*")
    ) as pty:
        pty.expect("ready")
        pty.send(f"\x1b[200~'{world.home}/Downloads/my shot.png'\x1b[201~")
        pty.send("\r")
        pty.answer("y")
        pty.expect("image-42")
        assert pty.finish() == 0


def test_the_home_the_store_and_an_agents_link_never_come_in(world):
    world.repository({"a": ""})
    write_files(world.home, {"diary": "private", "secrets/a": "private", ".local/notes": "notes\n"})
    world.run("ln -s ~/secrets docs")
    refused = [
        world.mountctl("allow", path).stderr for path in (world.home, world.home / ".local/state/pincerfs")
    ]
    assert all("shown" in complaint for complaint in refused)
    world.mountctl("allow", "docs")

    script = "cat ~/diary docs/a ~/.local/notes; ls ~/.local/state"
    result = world.run(script, "--allow", "docs", "--allow", world.home / ".local", "--task", "read ~/ and /")

    assert result.stdout == "notes\n"
    write_files(world.home, {".claude/settings.json": "{}"})
    assert (
        "its own copy"
        in world.run("true", "--agent", "claude", "--task", "edit ~/.claude/settings.json").stderr
    )


def test_a_standing_mount_forgets_the_roots_of_a_run(world, sibling):
    world.mount()
    assert world.run("cat ../other/lib.py", "--attach", "--allow", sibling).stdout == "answer = 41\n"
    assert world.run("ls ../other .pincerfs-root-0", "--attach").stdout == ""
    assert world.run("cat ../other/lib.py", "--attach", "--allow", sibling).stdout == "answer = 41\n"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("see ~/a b/c.png, then stop", "a b/c.png"),
        (r"see THERE/a\ b/c.png.", "a b/c.png"),
        ("file://THERE/a%20b/c.png", "a b/c.png"),
        ("(`$HOME/a b/`)", "a b"),
        ("at ../home/x.py:12:3", "x.py"),
        ("@~/x.py?", "x.py"),
        ("~/a b/missing.png ~/x.py.old https://localhostTHERE/x.py /tmp", None),
    ],
)
def test_a_path_ends_where_the_disk_says(world, text, name):
    write_files(world.home, {"a b/c.png": "", "x.py": ""})
    found = spelled_paths(text.replace("THERE", str(world.home)), str(world.workspace))
    assert list(found) == ([str(world.home / name)] if name else [])


def test_a_worktree_beside_the_workspace_lands_there_after_one_question_or_git_fails(world):
    world.repository({"src/a": "one\n"})
    refused = world.run("git worktree add -q ../other || echo failed; git worktree add -q /var/tmp/scratch")
    assert (refused.stdout, refused.returncode) == ("failed\n", 0)
    assert not (world.root / "other").exists()

    shell = Shell(world, "--ask", "queue")
    shell.send("git worktree add -qb next ../other && cd ../other && echo two > src/a && git commit -qam two")
    world.mountctl("answer", world.question()["id"], "allow")
    assert shell.reply() == ""
    shell.end()
    assert world.sh("cat src/a; git log --format=%s", cwd=world.root / "other").stdout == "two\ntwo\nstart\n"

    later = "cd ../other && echo three > src/a && git commit -qam three"
    world.run(later, "--task", "change src/a in ../other", check=True)
    assert world.sh("git log -1 --format=%s next").stdout == "three\n"


def test_a_file_that_the_host_runs_is_held_also_as_a_root_of_its_own(world):
    world.repository({"a": ""})
    write_files(world.home, {".bashrc": "old\n"})
    task = ("--task", "add an alias to ~/.bashrc")

    assert world.run("echo new >> ~/.bashrc; cat ~/.bashrc", *task).stdout == "old\nnew\n"
    assert (world.home / ".bashrc").read_text() == "old\n"
    assert world.run("cat ~/.bashrc", *task).stdout == "old\nnew\n"
    world.mountctl("review", "--apply")
    assert (world.home / ".bashrc").read_text() == "old\nnew\n"


def test_an_added_repositorys_history_keeps_its_secret_and_the_twin_learns_the_answer(world, sibling):
    secret = made_up_secret()
    write_files(sibling, {"db.conf": secret})
    world.sh("git add db.conf && git commit -qm key && git rm -q db.conf && git commit -qm gone", cwd=sibling)
    task = ("--task", "compare our parser with the shared library")
    shell = Shell(world, "--ask", "queue", *task)
    shell.send("mountctl request ../other")
    world.mountctl("answer", world.question()["id"], "allow")
    shell.reply()
    shell.end()

    script = (
        "mountctl request ../other > /dev/null; cd ../other; git show HEAD:lib.py; git show HEAD~:db.conf"
    )
    output = world.run(script, *task).stdout
    assert output.startswith("answer = 41\n")
    assert secret.strip() not in output
    assert world.run(script, "--task", "translate the manual").stdout.count("answer") == 0
