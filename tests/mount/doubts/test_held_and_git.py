"""git moving tracked files that the host would run, and installers that set up hooks."""

import pytest

from tests.mount.doubts.conftest import exactly, held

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
