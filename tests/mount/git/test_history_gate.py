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


@pytest.mark.parametrize("lifetime", ["task", "always"])
def test_a_yes_to_an_old_version_leaves_todays_secret_closed(repository, leaked, lifetime):
    repository.sh("git rm -q notes.txt && git commit -qm gone", check=True)
    repository.write({"notes.txt": made_up_secret()})
    mount = repository.mount("--ask", "queue", "--task", "tidy the notes")
    git = repository.start("git", "show", "HEAD~:notes.txt", cwd=mount)
    repository.mountctl("answer", repository.question()["id"], "allow", "--for", lifetime)
    assert git.communicate(timeout=30)[0] == leaked
    cat = repository.start("cat", "notes.txt", cwd=mount)
    repository.mountctl("answer", repository.question()["id"], "deny")
    assert cat.communicate(timeout=30)[0] == ""


@pytest.mark.parametrize("order", [1, -1])
def test_an_unchanged_file_and_its_version_are_one_question(repository, leaked, order):
    script = " && ".join(["git show HEAD:notes.txt", "cat notes.txt"][::order])
    both = repository.start("sh", "-c", script, cwd=repository.mount("--ask", "queue"))
    repository.mountctl("answer", repository.question()["id"], "allow")
    assert both.communicate(timeout=30)[0] == leaked * 2


@pytest.fixture
def renamed(repository, leaked):
    """One version under two names, neither of which is in the work tree."""
    moved = "git mv notes.txt z.txt && git commit -qm moved && git rm -q z.txt && git commit -qm gone"
    repository.sh(f"{moved} && git gc -q", check=True)
    return leaked


@pytest.mark.parametrize("answer", ["allow", "allow --for once", "deny"])
def test_a_question_shows_each_name_of_a_version(repository, renamed, answer):
    git = repository.start("git", "cat-file", "blob", "HEAD~:z.txt", cwd=repository.mount("--ask", "queue"))
    question = repository.question()
    assert {question["path"], *question["also"]} == {"notes.txt", "z.txt"}
    repository.mountctl("answer", question["id"], *answer.split())
    assert git.communicate(timeout=30)[0] == ("" if answer == "deny" else renamed)


@pytest.mark.parametrize("first", ["allow", "allow --for once"])
@pytest.mark.parametrize("second", ["allow", "deny"])
def test_a_name_that_is_closed_for_another_reason_is_another_question(repository, renamed, first, second):
    mount = repository.mount("--ask", "queue", "--task", "don't read z.txt")
    repository.mountctl("task", "--continue", "go ahead")
    git, asked = repository.start("git", "cat-file", "blob", "HEAD~:z.txt", cwd=mount), set()
    for answer in (first, second):
        asked.add((question := repository.question())["path"])
        assert not question["also"]
        repository.mountctl("answer", question["id"], *answer.split())
    assert asked == {"notes.txt", "z.txt"}
    assert git.communicate(timeout=30)[0] == (renamed if second == "allow" else "")


@pytest.fixture
def three_leaks(repository):
    secrets = {name: made_up_secret() for name in ("a.txt", "b.txt", "c.txt")}
    for name, secret in secrets.items():
        repository.write({name: secret})
        repository.sh(
            f"git add {name} && git commit -qm add && git rm -q {name} && git commit -qm rm", check=True
        )
    return secrets


@pytest.mark.parametrize("storage", ["true", "git gc -q"])
def test_a_walk_of_the_history_is_one_question_that_names_each_file(repository, three_leaks, storage):
    repository.sh(storage, check=True)
    repository.write({"a.txt": made_up_secret()})
    mount = repository.mount("--ask", "queue")
    git = repository.start("git", "log", "-p", cwd=mount)
    question = repository.question()
    assert (question["path"], question["also"]) == ("c.txt", ["a.txt", "b.txt"])
    assert "b.txt" in repository.mountctl("pending").stdout
    repository.mountctl("answer", question["id"], "allow")
    output = git.communicate(timeout=30)[0]
    assert all(secret in output for secret in three_leaks.values())
    repository.start("cat", "a.txt", cwd=mount)
    assert repository.question()["path"] == "a.txt"


@pytest.mark.parametrize("command", ["show HEAD~:c.txt", "log -p -- c.txt"])
def test_a_command_for_one_file_asks_for_no_other(repository, three_leaks, command):
    mount = repository.mount("--ask", "queue")
    git = repository.start("git", *command.split(), cwd=mount)
    question = repository.question()
    assert not question["also"]
    repository.mountctl("answer", question["id"], "allow")
    assert three_leaks["c.txt"] in git.communicate(timeout=30)[0]
    repository.start("git", "show", "HEAD~3:b.txt", cwd=mount)
    assert repository.question()["path"] == "b.txt"


def test_once_opens_only_the_version_that_a_walk_has_reached(repository, three_leaks):
    git = repository.start("git", "log", "-p", cwd=repository.mount("--ask", "queue"))
    repository.mountctl("answer", repository.question()["id"], "allow", "--for", "once")
    while (question := repository.question())["path"] == "c.txt":
        repository.mountctl("answer", question["id"], "allow", "--for", "once")
    repository.mountctl("answer", question["id"], "deny")
    output = git.communicate(timeout=30)[0]
    assert [secret in output for secret in three_leaks.values()] == [False, False, True]


def test_a_walk_offers_no_file_that_a_rule_closes(repository, three_leaks):
    repository.mountctl("deny", "a.txt")
    git = repository.start("git", "log", "-p", cwd=repository.mount("--ask", "queue"))
    question = repository.question()
    assert question["also"] == ["b.txt"]
    repository.mountctl("answer", question["id"], "allow")
    assert three_leaks["a.txt"] not in git.communicate(timeout=30)[0]


@pytest.mark.parametrize("lifetime", ["task", "once"])
def test_a_copy_of_a_pack_is_whole_or_fails(repository, leaked, lifetime):
    repository.write({"more.txt": made_up_secret()})
    repository.sh("git add more.txt && git commit -qm more && git gc -q", check=True)
    [pack] = repository.workspace.glob(".git/objects/pack/*.pack")
    copy, mount = repository.root / "copy", repository.mount("--ask", "queue")
    cp = repository.start("cp", pack.relative_to(repository.workspace), copy, cwd=mount)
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
