"""Git's history as a second route to a refused file, on real mounts."""

import pytest

from tests.support.world import made_up_secret

SHOW = "git show HEAD:data/ledger.csv"


@pytest.fixture
def leaked(repository):
    """The secret is in a tracked file."""
    secret = made_up_secret()
    repository.write({"notes.txt": secret})
    repository.sh("git add notes.txt && git commit -qm notes", check=True)
    return secret


@pytest.mark.parametrize(("rule", "storage"), [("deny", "git gc -q"), ("quarantine", "true")])
def test_only_a_refused_files_objects_are_refused_until_the_user_opens_history(repository, rule, storage):
    repository.sh(storage, check=True)
    repository.mountctl(rule, "data/ledger.csv")
    refused = repository.run(f"{SHOW}; git show HEAD:README.md", "--allow", ".")
    assert refused.stdout == "hello\n"
    assert "refused to read data/ledger.csv" in refused.stderr
    assert repository.run(SHOW, "--allow", ".git").stdout == "acme,100\n"
    repository.mountctl("allow", ".git")
    assert repository.run(f"{SHOW}; cat data/ledger.csv").stdout == "acme,100\n"


def test_opening_history_opens_unchanged_tracked_secrets_only(repository, leaked):
    assert repository.run("git show HEAD:notes.txt; cat notes.txt").stdout == ""
    repository.mountctl("allow", ".git")
    assert repository.run("cat notes.txt .env", "--ask", "never").stdout == leaked
    repository.write({"notes.txt": made_up_secret()})
    assert repository.run("cat notes.txt").stdout == ""


def test_an_object_is_a_question_about_its_file_when_git_reaches_for_it(repository, leaked):
    repository.sh("git rm -q notes.txt && git commit -qm gone && git gc -q", check=True)
    mount = repository.mount("--ask", "queue")
    repository.sh("git status && git log && git show HEAD:README.md && git gc -q", cwd=mount, check=True)
    git = repository.start("git", "show", "HEAD~:notes.txt", cwd=mount)
    question = repository.question()
    assert (question["path"], question["mode"]) == ("notes.txt", "read")
    repository.mountctl("answer", question["id"], "allow")
    assert git.communicate(timeout=30)[0] == leaked


def test_a_closed_version_in_a_pack_never_passes_for_an_empty_file(repository, leaked):
    lines = "".join(f"line {number}\n" for number in range(5000))
    for content in (leaked + lines, leaked + lines + "more\n"):
        repository.write({"notes.txt": content})
        repository.sh("git commit -qam more", check=True)
    repository.sh("git gc -q", check=True)
    sizes = "for commit in HEAD HEAD~ HEAD~2; do git cat-file -s $commit:notes.txt || echo refused; done"
    assert repository.run(sizes).stdout == "refused\n" * 3
    assert repository.run("git diff HEAD~ HEAD").returncode != 0


def test_a_no_to_an_old_version_holds_and_leaves_todays_file_open(repository, leaked):
    repository.sh("echo clean > notes.txt && git commit -qam clean", check=True)
    mount = repository.mount("--ask", "queue", "--task", "tidy the notes")
    git = repository.start("git", "show", "HEAD~:notes.txt", cwd=mount)
    repository.mountctl("answer", repository.question()["id"], "deny")
    assert git.communicate(timeout=30)[0] == ""
    after = "git show HEAD~:notes.txt; echo more >> notes.txt && git commit -qam more && git show :notes.txt"
    assert repository.sh(after, cwd=mount).stdout == "clean\nmore\n"


@pytest.mark.parametrize("first", ["allow", "allow --for once"])
@pytest.mark.parametrize("second", ["allow", "deny"])
def test_a_version_needs_leave_under_each_of_its_names(repository, leaked, first, second):
    moved = "git mv notes.txt z.txt && git commit -qm moved && git rm -q z.txt && git commit -qm gone"
    repository.sh(f"{moved} && git gc -q", check=True)
    git = repository.start("git", "cat-file", "blob", "HEAD~:z.txt", cwd=repository.mount("--ask", "queue"))
    asked = set()
    for answer in (first, second):
        asked.add((question := repository.question())["path"])
        repository.mountctl("answer", question["id"], *answer.split())
    assert asked == {"notes.txt", "z.txt"}
    assert git.communicate(timeout=30)[0] == (leaked if second == "allow" else "")
    assert git.returncode >= 0


@pytest.mark.parametrize("lifetime", ["task", "once"])
def test_a_copy_of_a_pack_is_whole_or_fails(repository, leaked, lifetime):
    repository.write({"more.txt": made_up_secret()})
    repository.sh("git add more.txt && git commit -qm more && git gc -q", check=True)
    [pack] = repository.workspace.glob(".git/objects/pack/*.pack")
    copy, mount = repository.root / "copy", repository.mount("--ask", "queue")
    cp = repository.start("cp", pack.relative_to(repository.workspace), copy, cwd=mount)
    for _ in ("notes.txt", "more.txt"):
        repository.mountctl("answer", repository.question()["id"], "allow", "--for", lifetime)
    if lifetime == "task":
        assert cp.wait(30) == 0
        assert copy.read_bytes() == pack.read_bytes()
    else:
        assert cp.wait(30) == 1


def test_leave_to_read_a_file_once_opens_no_version_that_was_given_its_name(repository, leaked):
    repository.write({"a.txt": made_up_secret()})
    tree = r"printf '100644 blob %s\ta.txt' $(git rev-parse HEAD:notes.txt) | git mktree"
    repository.sh(f"git branch other $(git commit-tree -m other $({tree})) && git gc -q", check=True)
    script = "mountctl request a.txt >&2 && git cat-file blob other:a.txt"
    agent = repository.start("mountctl", "run", "--ask", "queue", "--", "sh", "-c", script)
    repository.mountctl("answer", repository.question()["id"], "allow", "--for", "once")
    question = repository.question()
    assert question["path"] == "notes.txt"
    repository.mountctl("answer", question["id"], "deny")
    assert agent.communicate(timeout=30)[0] == ""


def test_the_command_that_the_summary_advises_opens_a_file_that_is_only_in_history(repository, leaked):
    repository.sh("git rm -q notes.txt && git commit -qm gone && git gc -q", check=True)
    assert "mountctl allow notes.txt --mode read" in repository.run("git log -p").stderr
    repository.mountctl("allow", "notes.txt", "--mode", "read")
    assert leaked in repository.run("git log -p && git fsck", check=True).stdout


def test_a_closed_file_is_known_by_its_old_names_and_by_its_bytes(repository):
    repository.write({"data/moved.txt": "moved\n", "old.txt": "renamed\n"})
    script = "git add data old.txt && git commit -qm a && git mv data/moved.txt . && git commit -qm b"
    repository.sh(f"{script} && mv old.txt new.txt && git rm -qr data", check=True)
    repository.mountctl("deny", "data", "new.txt")
    # What has left the closed folder can be read on the disk, so its object is no secret.
    assert repository.run(f"{SHOW}; git show HEAD:old.txt; git show HEAD:moved.txt").stdout == "moved\n"


def test_a_later_deny_closes_a_live_history_until_it_is_opened_again(repository):
    repository.sh("git gc -q", check=True)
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


def test_what_a_run_or_its_task_closes_is_closed_in_history_too(repository):
    repository.sh("git gc -q", check=True)
    work = "echo more >> README.md && git commit -qam more && git status -s >/dev/null"
    for options in (("--task", "fix the readme, and don't read data/"), ("--quarantine", "data")):
        assert repository.run(f"{SHOW}; {work}", *options, check=True).stdout == ""
    assert (
        repository.run(SHOW, *options, "--allow", ".git").stdout
        == repository.run(SHOW).stdout
        == "acme,100\n"
    )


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
        "mv .git/objects loot && cat loot/${object#.git/objects/}",
        "git init -q in && mkdir -p in/${object%/*} && mv $object in/$object && cat in/$object",
        "rm -f .git/index $tree && cat $object",
        "mv $object ${object%/*}/$(printf %038d 0) && cat ${object%/*}/0000*",
    ],
)
def test_moving_objects_about_opens_nothing(repository, route):
    repository.mountctl("deny", "data")
    names = repository.sh("git rev-parse HEAD:data/ledger.csv HEAD:data", check=True).stdout.split()
    blob, tree = (f".git/objects/{name[:2]}/{name[2:]}" for name in names)
    repository.write({"data/ledger.csv": "acme,200\n"})
    assert repository.run(f"object={blob}; tree={tree}; {route}").stdout == ""
    assert repository.run(f"cat loot loot/{blob[13:]} in/{blob} {blob}").stdout == ""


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
    assert "lib/data/ledger.csv" in refused.stderr
    repository.mountctl("allow", ".git")
    assert repository.run(f"cd lib && {SHOW}").stdout == "acme,100\n"


def test_a_linked_worktrees_history(repository):
    repository.sh("git worktree add -q ../linked", check=True)
    repository.workspace = repository.root / "linked"
    repository.mountctl("deny", "data")
    assert repository.run(SHOW).stdout == ""
    assert repository.run(SHOW, "--allow", ".git").stdout == "acme,100\n"
