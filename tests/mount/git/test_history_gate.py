"""Git's history as a second route to a refused file, on real mounts."""

import pytest

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import AnswerHistory, Attach
from tests.support.world import made_up_secret

SHOW = "git show HEAD:data/ledger.csv"


@pytest.fixture
def leaked(repository):
    """The secret is in a tracked file."""
    secret = made_up_secret()
    repository.write({"notes.txt": secret})
    repository.sh("git add notes.txt && git commit -qm notes", check=True)
    return secret


@pytest.mark.parametrize("rule", ["deny", "quarantine"])
@pytest.mark.parametrize("storage", ["true", "git gc -q"])
def test_a_refused_tracked_file_stays_refused_until_the_user_opens_history(repository, rule, storage):
    repository.sh(storage, check=True)
    repository.mountctl(rule, "data/ledger.csv")
    refused = repository.run(f"{SHOW}; cat .git/objects/??/* .git/objects/pack/*.pack")
    assert refused.stdout == ""
    assert "data/ledger.csv" in refused.stderr
    assert "mountctl allow .git" in refused.stderr
    assert repository.run(SHOW, "--allow", ".git").stdout == "acme,100\n"
    assert repository.run(SHOW, "--allow", ".").stdout == ""
    repository.mountctl("allow", ".git")
    assert repository.run(f"{SHOW}; cat data/ledger.csv").stdout == "acme,100\n"


def test_opening_history_opens_unchanged_tracked_secrets_only(repository, leaked):
    assert repository.run("git show HEAD:notes.txt; cat notes.txt").stdout == ""
    repository.mountctl("allow", ".git")
    assert repository.run("cat notes.txt .env").stdout == leaked
    repository.write({"notes.txt": made_up_secret()})
    assert repository.run("cat notes.txt").stdout == ""


def test_a_grant_on_the_secret_itself_leaves_history_open(repository, leaked):
    repository.mountctl("allow", "notes.txt")
    assert repository.run("git show HEAD:notes.txt").stdout == leaked


def test_a_later_deny_closes_history_until_it_is_opened_again(repository):
    mount = repository.mount("--ask", "never")
    steps = [
        (("allow", ".git"), "acme,100\n"),
        (("deny", ".env"), "acme,100\n"),
        (("deny", "data"), ""),
        (("allow", ".git"), "acme,100\n"),
    ]
    for command, shown in steps:
        repository.mountctl(*command)
        assert repository.sh(SHOW, cwd=mount).stdout == shown, command


def test_a_quarantine_for_one_run_can_be_answered_for_good(repository):
    options = ("--quarantine", "data")
    assert repository.run(SHOW, *options).stdout == ""
    assert repository.run(SHOW, *options, "--allow", ".git").stdout == "acme,100\n"
    repository.mountctl("allow", ".git")
    assert repository.run(SHOW, *options).stdout == "acme,100\n"


def test_what_the_task_closes_is_closed_in_history_too(repository):
    task = ("--task", "fix the readme, and don't touch data/")
    work = "echo more >> README.md && git commit -qm more README.md && git status -s >/dev/null"
    result = repository.run(f"{SHOW}; {work}", *task, check=True)
    assert result.stdout == ""
    assert "keep out" in result.stderr
    repository.sh("git gc -q", check=True)
    result = repository.run(SHOW, *task)
    assert result.stdout == ""
    assert "mountctl allow .git" in result.stderr
    assert (
        repository.run(SHOW).stdout == repository.run(SHOW, *task, "--allow", ".git").stdout == "acme,100\n"
    )


@pytest.mark.parametrize("allow", [True, False])
def test_the_question_is_asked_once_and_again_after_a_later_deny(repository, leaked, allow):
    root = repository.workspace
    mountpoint = repository.mount()
    [mount] = live_mounts()
    with mount.connect() as connection:
        question = connection.call(Attach(start=str(root)))["history"]
        assert question == {"git_dir": f"{root}/.git", "files": [f"{root}/notes.txt"], "complete": True}
        connection.call(AnswerHistory(git_dir=question["git_dir"], allow=allow))
        assert (repository.sh(SHOW, cwd=mountpoint).returncode == 0) is allow
    assert "history" not in repository.run("true").stderr
    repository.mountctl("deny", "data")
    assert ("data/ledger.csv" in repository.run("true").stderr) is allow


def test_a_secret_committed_outside_closes_a_live_history(repository):
    mount = repository.mount("--ask", "never")
    repository.sh(SHOW, cwd=mount, check=True)
    repository.sh("cp .env notes.txt && git add notes.txt && git commit -qm notes", check=True)
    assert repository.sh("git show HEAD:notes.txt", cwd=mount).stdout == ""


@pytest.mark.parametrize(
    "route",
    [
        "mv $object loot && cat loot",
        "ln $object loot && rm -f $object && cat loot",
        "mv .git/objects loot && cat loot/??/*",
        "git init -q in && mkdir -p in/${object%/*} && mv $object in/$object && cat in/$object",
        "rm -f .git/index $tree && cat $object",
    ],
)
def test_moving_objects_about_opens_nothing(repository, route):
    repository.mountctl("deny", "data")
    names = repository.sh("git rev-parse HEAD:data/ledger.csv HEAD:data", check=True).stdout.split()
    blob, tree = (f".git/objects/{name[:2]}/{name[2:]}" for name in names)
    repository.write({"data/ledger.csv": "acme,200\n"})
    assert repository.run(f"object={blob}; tree={tree}; {route}").stdout == ""
    assert repository.run(f"cat loot loot/??/* in/{blob} {blob}").stdout == ""


def test_other_copies_in_the_git_directory_are_closed_too(repository):
    copies = [".git/rebase-apply/0001", ".git/lfs/objects/ab/cd/abcd", ".git/objects/pack/tmp_pack_a"]
    repository.write(dict.fromkeys(copies, "acme\n"))
    assert repository.run(f"cat {' '.join(copies)}").stdout == "acme\n" * 2
    repository.mountctl("deny", "data")
    assert repository.run(f"cat {' '.join(copies)}").stdout == ""


def test_a_submodules_history(repository):
    add = 'git -c protocol.file.allow=always submodule add -q "$PWD" lib && git commit -qm lib'
    repository.sh(f"{add} && echo more >> lib/data/ledger.csv", check=True)
    repository.mountctl("deny", "lib/data")
    refused = repository.run(f"cd lib && {SHOW}")
    assert refused.stdout == ""
    assert "mountctl allow .git" in refused.stderr
    repository.mountctl("allow", ".git")
    assert repository.run(f"cd lib && {SHOW}").stdout == "acme,100\n"


def test_a_linked_worktrees_history(repository):
    repository.sh("git worktree add -q ../linked", check=True)
    repository.workspace = repository.root / "linked"
    repository.mountctl("deny", "data")
    assert repository.run(SHOW).stdout == ""
    assert repository.run(SHOW, "--allow", ".git").stdout == "acme,100\n"


@pytest.mark.parametrize(
    "command", ["status --porcelain", "diff", "add -A", "stash", "stash -u", "commit -am a"]
)
@pytest.mark.parametrize("history", [(), ("--allow", ".git")], ids=["closed", "open"])
def test_git_beside_a_refused_file_records_no_deletion(repository, command, history):
    repository.mountctl("deny", "data/ledger.csv")
    repository.write({"README.md": "edited\n", "data/ledger.csv": "acme,200\n"})
    result = repository.run(f"git {command}", *history)
    assert "acme,200" not in result.stdout
    assert "D " not in result.stdout
    assert result.returncode == 0 or "mountctl" in result.stderr
    assert (repository.workspace / "data/ledger.csv").read_text() == "acme,200\n"
    assert (repository.workspace / ".env").exists()
    for listing in ("diff --cached", "log --all -m --format="):
        assert repository.sh(f"git {listing} --name-only --diff-filter=D", check=True).stdout == ""


def test_git_works_beside_an_untracked_secret(repository):
    script = "echo more >> README.md && git status -s && git diff --stat && git stash -q && git stash pop -q"
    result = repository.run(f"{script} && git commit -qam more", check=True)
    assert "?? .env" in result.stdout
    assert "refused" not in result.stderr
