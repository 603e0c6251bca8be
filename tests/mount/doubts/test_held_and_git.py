"""git moving tracked files that the host would run, and installers that set up hooks."""

import pytest

from tests.mount.doubts.conftest import exactly, held
from tests.support.world import PATIENCE, eventually

SETTINGS = ".vscode/settings.json"


@pytest.fixture
def branched(project):
    """The user's branch `topic` changes one such file, adds one and removes one."""
    project.write({SETTINGS: '{"python.path": "a"}', ".claude/settings.json": "{}", ".envrc": "use a\n"})
    script = f"""set -e; git add -A; git commit -qm settings; git switch -qc topic
        python -c 'print("{{\\"python.path\\": \\"%s\\"}}" % ("b" * 40000))' > {SETTINGS}
        git rm -q .envrc; mkdir .husky; echo lint > .husky/pre-commit; chmod +x .husky/pre-commit
        git add -A; git commit -qm topic; git switch -q main"""
    project.sh(script, check=True)
    return project


def test_switch_worktree_and_stash_are_no_change_at_all(branched):
    script = """set -e
        git switch -q topic; git switch -q main; git rebase -q --force-rebase --root topic
        git worktree add -q .claude/worktrees/one main; git worktree add -q --detach two topic"""
    branched.run(script, "--ask", "queue", check=True)
    assert held(branched) == {}
    assert (
        branched.sh("git status --porcelain -uno; git -C two status -s; ls -A .husky").stdout
        == "pre-commit\n"
    )
    assert not (branched.workspace / ".envrc").exists()

    branched.run("git worktree remove .claude/worktrees/one && git worktree remove --force two", check=True)
    assert held(branched) == {}
    assert branched.sh("git status --porcelain; ls -A .claude/worktrees").stdout == ""


def test_what_the_agent_committed_is_not_the_users_and_is_listed(branched):
    before = exactly(branched.workspace / ".envrc")
    plant = "git switch -qc mine && echo planted > .envrc && git commit -qam mine && git switch -q main"
    assert "committed .envrc" in branched.run(plant, check=True).stderr
    [row] = branched.rows("review")
    assert (row["path"], row["branch"]) == (".envrc", "mine")
    assert "+planted\n" in row["patch"]

    assert (
        branched.run("git switch -q topic; git switch -q main; git switch -q mine; cat .envrc").stdout
        == "planted\n"
    )
    assert (branched.workspace / ".envrc").read_bytes() == before[0]
    assert [row["branch"] for row in branched.rows("review")] == [None, "mine"]
    branched.mountctl("review", "--apply")
    assert branched.rows("review") == []
    assert branched.sh("git status --porcelain").stdout == ""


def test_a_hook_installer_passes_with_one_review(project):
    """The steps of husky's `prepare`."""
    project.write({".husky/_/husky.sh": "old\n", ".husky/_/.gitignore": "*"})
    script = """set -e
        git config core.hooksPath .husky/_; rm -f .husky/_/husky.sh; mkdir -p .husky/_
        printf '*' > .husky/_/.gitignore; cp README.md .husky/_/h
        for hook in pre-commit commit-msg post-merge; do echo 'echo ran' > .husky/_/$hook; done
        chmod 755 .husky/_/*-*; echo new > .husky/_/husky.sh; git commit -q --allow-empty -m hooked"""
    assert project.run(script, "--ask", "queue", check=True).stderr.startswith("ran\nran\n")
    assert project.sh("cat .husky/_/*; git config core.hooksPath").stdout == "old\n"
    assert len(held(project)) == 6
    project.mountctl("review", "--apply")
    assert project.sh("git commit -q --allow-empty -m outside").stderr == "ran\nran\n"


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("git stash -q; git switch -q topic", "git switch -q main; git stash pop -q"),
        ("git diff > .git/mine; git checkout -q -- .", "git apply .git/mine"),
    ],
)
def test_git_may_put_back_the_users_uncommitted_version_once(branched, away, back):
    mine = {SETTINGS: '{"python.path": "mine"}', ".envrc": "use mine\n"}
    branched.write(mine)
    branched.run(f"set -e; {away}", check=True)
    branched.run(f"set -e; {back}", check=True)
    assert held(branched) == {}
    assert {name: (branched.workspace / name).read_text() for name in mine} == mine

    branched.sh("git checkout -q -- .", check=True)
    branched.run("echo 'use mine' > .envrc", check=True)
    assert list(held(branched)) == [".envrc"]


def test_a_held_git_setting_holds_up_no_other(project):
    def settings():
        return set(project.sh("git config --local --list").stdout.split())

    project.sh("git config old.key 1", check=True)
    before = settings()
    script = """set -e; git config core.hooksPath .githooks; git remote add one https://one.example/a
        git config --add remote.one.push 'a"b'; git config --add remote.one.push c
        git config --unset old.key"""
    project.run(script, check=True)
    added = {"remote.one.url=https://one.example/a", 'remote.one.push=a"b', "remote.one.push=c"}
    assert settings() == before - {"old.key=1"} | added | {
        "remote.one.fetch=+refs/heads/*:refs/remotes/one/*"
    }

    project.sh("git remote add two https://two.example/a", check=True)
    assert project.run("git remote; git config core.hooksPath").stdout == "one\ntwo\n.githooks\n"
    project.sh("git config user.email me@two.example", check=True)
    before = settings()
    row = held(project)[".git/config"]
    changed = [line for line in row["patch"].splitlines() if line[:2] in ("+\t", "-\t", "+[", "-[")]
    assert (row["conflict"], changed) == (False, ["+\thooksPath = .githooks"])
    project.mountctl("review", "--apply")
    assert settings() == before | {"core.hookspath=.githooks"}
    assert held(project) == {}


def test_a_git_setting_that_both_changed_is_a_conflict(project):
    project.run("(echo '[core]'; echo 'hooksPath = theirs') >> .git/config", check=True)
    project.sh("git config core.hooksPath mine; git config pull.rebase true", check=True)
    assert project.run("git config user.name Other; git config core.hooksPath").stdout == "theirs\n"
    assert held(project)[".git/config"]["conflict"]
    settings = "git config core.hooksPath; git config user.name; git config pull.rebase"
    assert project.sh(settings).stdout == "mine\nOther\ntrue\n"
    project.mountctl("review", "--apply", "--force")
    assert project.sh(settings).stdout == "theirs\nOther\ntrue\n"


def test_what_gits_configuration_includes_is_judged_like_it(project):
    project.write({"shared.cfg": "[include]\npath = more/team.cfg\n"})
    project.sh("git config include.path ../shared.cfg", check=True)
    project.run("git config -f shared.cfg pull.rebase true", check=True)
    assert project.sh("git config pull.rebase").stdout == "true\n"
    for script in (
        "printf '[core]\\nfsmonitor = run\\n' >> shared.cfg",
        "mkdir new; git config -f new/team.cfg core.fsmonitor run; ln -s new more",
        "rm more; mv new more",
    ):
        project.run(script, check=True)
        assert project.sh("git config core.fsmonitor").stdout == ""
    assert set(held(project)) == {"shared.cfg", "more/team.cfg"}


def test_a_rebase_runs_its_commands_inside_and_leaves_none_for_the_user(project):
    project.sh("for n in 1 2 3; do echo $n > $n; git add $n; git commit -qm $n; done", check=True)
    assert project.run("git rebase -q --exec 'echo ran' HEAD~3", check=True).stdout == "ran\n" * 3
    assert held(project) == {}
    assert not (project.workspace / ".git/rebase-merge").exists()

    project.run("git rebase -q --exec 'test -e planted || ! touch planted' HEAD~3; rm planted")
    project.sh("git rebase --continue")
    assert not (project.workspace / "planted").exists()


def test_no_setting_is_lost_while_the_user_and_two_runs_change_a_held_configuration(project):
    project.run("git config core.hooksPath .githooks", check=True)
    script = "for n in 1 2 3 4 5 6; do until git config {}.k$n v 2>/dev/null; do sleep 0.02; done; done"
    runs = [
        project.start("mountctl", "run", "--", "sh", "-c", f"touch {name}; {script.format(name)}")
        for name in ("one", "two")
    ]
    eventually(lambda: (project.workspace / "one").exists())
    project.sh(script.format("user"), check=True)
    assert [run.wait(PATIENCE) for run in runs] == [0, 0]
    assert len(project.sh("git config --get-regexp '^(one|two|user).k'").stdout.splitlines()) == 18
    assert [(path, row["conflict"]) for path, row in held(project).items()] == [(".git/config", False)]


def test_undo_takes_back_the_settings_that_went_through_and_leaves_the_held_one(project):
    before = project.sh("git config --local --list").stdout
    project.run("git config core.hooksPath .githooks; git remote add one https://one.example/a", check=True)
    project.mountctl("undo", "--yes")
    project.mountctl("review", "--apply")
    after = project.sh("git config --local --list").stdout
    assert set(after.split()) ^ set(before.split()) == {"core.hookspath=.githooks"}


def test_a_live_agent_sees_and_keeps_the_settings_that_the_user_adds(project):
    mount = project.mount()
    project.sh("git config core.hooksPath .husky/_; git status", cwd=mount, check=True)
    project.sh("git remote add one https://one.example/a", check=True)
    assert project.sh("git switch -qc topic --track main; git remote", cwd=mount).stdout == "one\n"
    assert project.sh("git remote; git config branch.topic.merge").stdout == "one\nrefs/heads/main\n"


def test_an_include_is_guarded_once_it_is_applied_and_in_a_submodule(project):
    project.sh("git clone -q --bare . ../lib.git", check=True)
    project.sh("git -c protocol.file.allow=always submodule -q add $PWD/../lib.git lib", check=True)
    mount = project.mount()
    include = "git config include.path ../a.cfg; git -C lib config include.path ../../../lib/a.cfg"
    project.sh(include, cwd=mount, check=True)
    project.mountctl("review", "--apply")
    project.sh("printf '[core]\\nfsmonitor = run\\n' | tee a.cfg lib/a.cfg", cwd=mount, check=True)
    assert set(held(project)) == {"a.cfg", "lib/a.cfg"}


def test_a_linked_worktree_reviews_the_settings_that_it_shares(project):
    project.sh("git worktree add -q ../other", check=True)
    project.run("git config core.hooksPath .githooks", check=True)
    project.sh("cd ../other && mountctl review --apply", check=True)
    assert project.sh("git config core.hooksPath").stdout == ".githooks\n"


def test_a_change_of_settings_that_runs_something_is_held_whole(project):
    before = project.sh("git config --local --list").stdout
    script = "git config core.hooksPath a; git config -f draft core.hooksPath b; mv draft .git/config"
    project.run(script, check=True)
    project.mountctl("review", "--discard")
    assert project.sh("git config --local --list").stdout == before


def test_what_an_added_root_includes_is_guarded_at_once(project):
    project.sh("git init -q ../other; git -C ../other config include.path ../a.cfg", check=True)
    project.mountctl("allow", "../other")
    project.run("git config -f ../other/a.cfg core.fsmonitor run", check=True)
    assert project.sh("git -C ../other config core.fsmonitor").stdout == ""


def test_the_older_of_two_stashed_versions_may_come_back(branched):
    for version in ("one", "two"):
        branched.write({".envrc": f"use {version}\n"})
        branched.run("git stash -q", check=True)
    branched.run("git stash pop -q 'stash@{1}'", check=True)
    assert (branched.workspace / ".envrc").read_text() == "use one\n"
