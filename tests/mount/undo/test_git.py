"""Undo in a repository that the user goes on working in, and what the agent may not do to one."""

import pytest

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import SetTask
from tests.mount.undo.hooked import undo
from tests.mount.undo.mounts import open_mount

STATE = """
    git fsck --full --no-dangling && git for-each-ref && git rev-parse --symbolic-full-name HEAD HEAD~0
    git ls-files -sv; git status --porcelain; git stash list; git worktree list; ls .git | grep ^MERGE_HEAD
    cat .git/config; find . -name .git -prune -o -type f -exec cksum {} + | sort
"""
COMMIT = "echo agent >> a && git commit -qam agent"
START = """
    git init -q --template= && for n in a b c; do echo $n > $n && git add $n && git commit -qm $n; done
    git branch old HEAD~ && git tag -am one v1 && git pack-refs --all
    git switch -qc clash old && echo other > c && git add c && git commit -qm clash && git switch -q main
    for n in 1 2; do echo stashed $n >> b && git stash -q; done
"""


class Repositories:
    """Each is a folder of one workspace, so one mount serves many cases."""

    def __init__(self, world):
        self.world = world
        (world.root / "start").mkdir()
        world.sh(START, cwd=world.root / "start", check=True)
        self._unused = [f"repository{number}" for number in range(12)]
        for name in self._unused:
            (world.workspace / name).mkdir()
        self.mountpoint = open_mount(world)
        assert all((self.mountpoint / name).is_dir() for name in self._unused)

    def fresh(self):
        self.name = self._unused.pop()
        self.world.execute("cp", "-aT", self.world.root / "start", self.name, check=True)
        [mount] = live_mounts()
        mount.call(SetTask("work"))

    def agent(self, script):
        return self.world.sh(script, cwd=self.mountpoint / self.name, check=True).stdout

    def user(self, script):
        return self.world.sh(script, cwd=self.world.workspace / self.name, check=True).stdout

    def undo(self):
        """The reasons for what stayed."""
        reasons = undo()
        self.user("git fsck --full")
        return {path.partition("/")[2]: why for path, why in reasons.items()}


@pytest.fixture
def repositories(world):
    return Repositories(world)


def test_each_git_command_is_undone_and_redone_exactly(repositories):
    cases = [
        ("", COMMIT),
        ("echo staged >> b && git add b && echo unstaged >> b", "git add -A && git commit -qm all"),
        ("", "git switch -qc topic/x && git mv a moved && git commit -qm x && git tag -am two v2"),
        ("", "git branch -D clash && git tag -d v1 && git branch -m old older"),
        ("", "git reset -q --hard HEAD~2 && git reflog expire --expire=now --all && git gc -q --prune=now"),
        ("echo mine >> a", "git stash -q && git stash drop -q stash@{2}"),
        ("", "git stash pop -q && git stash clear"),
        ("", "! git merge -q clash"),
        ("! git merge -q clash", "echo both > c && git commit -qam merged"),
        ("git sparse-checkout set --no-cone /a", "git switch -q clash"),
    ]
    for prepare, script in cases:
        repositories.fresh()
        repositories.user(prepare)
        before = repositories.user(STATE)
        repositories.agent(script)
        after = repositories.user(STATE)
        objects = repositories.user("git cat-file --batch-all-objects --batch-check").splitlines()
        for expected in (before, after):
            assert repositories.undo() == {}, script
            assert repositories.user(STATE) == expected, script
            present = repositories.user("git cat-file --batch-all-objects --batch-check")
            assert set(objects) <= set(present.splitlines()), script


def test_what_the_user_built_on_stays(repositories):
    git = repositories
    git.fresh()
    git.agent("echo agent >> a && git add a")
    git.user("git commit -qm mine")
    git.agent("echo again >> a")
    assert git.undo() == {}
    assert (
        git.user("git log -1 --format=%s; git status -s; cat a; git show HEAD:a")
        == "mine\n M a\na\na\nagent\n"
    )

    git.fresh()
    git.agent(COMMIT)
    git.user("echo mine >> b && git commit -qam mine && git gc -q")
    assert git.undo() == {".git/refs/heads/main": "it has moved since"}
    assert git.user("git log -2 --format=%s; git status -s") == "mine\nagent\n M a\n"

    git.fresh()
    git.agent(COMMIT + " && git branch made")
    git.user("git gc -q && echo mine >> b && git add b && git status")
    assert git.undo() == {}
    assert git.user("git log -1 --format=%s; git status -s; git branch --list made") == "c\nM  b\n"
    assert "mountctl undo" in git.user("git reflog -1 main")

    git.fresh()
    git.agent("git switch -qc topic && " + COMMIT)
    git.user("echo mine >> b && git commit -qam mine")
    assert set(git.undo()) == {".git/HEAD", ".git/refs/heads/topic"}

    git.fresh()
    git.agent("git branch keeper clash && git branch made")
    git.user("git branch -D clash && git switch -q made")
    assert git.undo() == {
        ".git/refs/heads/keeper": "no other ref holds some of your commits",
        ".git/refs/heads/made": "you have checked it out since",
    }

    git.fresh()
    git.agent("git branch -D clash")
    git.user("git reflog expire --expire=now --all && git gc -q --prune=now")
    assert git.undo() == {".git/refs/heads/clash": "git has pruned what it pointed to"}

    git.fresh()
    git.agent("git branch -D clash && git reflog expire --expire=now --all && git prune")
    git.user("git gc -q --prune=now && echo other | git hash-object -w --stdin")
    assert git.undo() == {}
    assert git.user("git show clash:c") == "other\n"

    git.fresh()
    git.user("git clone -q --bare . remote.git && git remote add origin remote.git && git fetch -q origin")
    git.agent(COMMIT + " && git push -q origin main")
    assert git.undo() == {".git/refs/remotes/origin/main": "a push cannot be taken back"}


def test_a_whole_task_is_undone_around_a_commit_between_its_prompts(world):
    world.repository({"a": "a\n", "b": "b\n"})
    mountpoint = open_mount(world, "--ask", "never", "--task", "pack")
    world.sh("git gc -q", cwd=mountpoint, check=True)
    world.sh("git commit -q --allow-empty -m mine", check=True)
    world.mountctl("task", "--continue", "edit")
    world.sh("echo agent > b", cwd=mountpoint, check=True)
    world.mountctl("task", "--continue", "a prompt that has changed nothing yet")
    assert undo("1", force=True) == {}
    assert world.sh("git fsck && git log --format=%s && cat b", check=True).stdout == "mine\nstart\nb\n"


def test_a_new_repository_goes_whole_or_stays_whole(repositories):
    for users_part, stays in (("git status", False), ("git commit -q --allow-empty -m mine", True)):
        repositories.fresh()
        repositories.agent(
            "mkdir new && cd new && git init -q && echo x > x && git add x && git commit -qm x"
        )
        repositories.user(f"cd new && {users_part}")
        assert bool(repositories.undo()) == stays
        assert repositories.user("! test -e new || git -C new log --format=%s") == "mine\nx\n" * stays


def test_a_new_worktree_goes_with_its_branch_unless_the_user_has_committed_there(world):
    world.repository({"a": "a\n"})
    before = world.sh(STATE).stdout
    world.run(f"git worktree add -q trees/one && cd trees/one && {COMMIT}", check=True)
    after = world.sh(STATE).stdout
    for expected in (before, after):
        assert undo() == {}
        assert world.sh(STATE).stdout == expected
    world.sh("git -C trees/one commit -q --allow-empty -m mine", check=True)
    undo()
    assert (
        world.sh("git fsck && git -C trees/one log --format=%s", check=True).stdout == "mine\nagent\nstart\n"
    )


def test_undo_says_in_gits_words_what_it_does(world):
    world.repository({"a": "a\n"})
    world.sh("git branch old", check=True)
    world.run(f"git branch -qD old && git switch -qc topic && {COMMIT}", check=True)
    start, tip = world.sh("git log --reverse --format=%h --abbrev=7 topic").stdout.split()
    assert f"# git: branch topic was created at {tip}\n" in world.mountctl("diff").stdout
    asked = world.mountctl("undo", input="n\n", check=False).stderr
    done = world.mountctl("undo", "--yes").stdout
    assert done in asked
    assert done.splitlines() == [
        "revert    a",
        f"git       restore branch old at {start}",
        f"git       delete branch topic (was {tip})",
        "git       switch HEAD from topic back to main",
        "git       index: reset 1 path",
    ]


def test_removing_dot_git_stops_before_the_repository_is_harmed(world):
    world.repository({"a": "a\n"})
    world.sh("git worktree add -q .trees/one && git stash list && git tag v1", check=True)
    script = f"""
        {COMMIT} && touch .git/index.lock && rm .git/index.lock && git gc -q && {COMMIT} || exit 1
        git init -q own && git -C own commit -q --allow-empty -m x && rm -rf own || exit 1
        rm -rf .git || find .git -delete || mv .git gone ||
        rm -r .git/objects || rm -r .git/refs || echo stopped
    """
    result = world.run(script)
    assert result.stdout == "stopped\n" and "destroy a git repository" in result.stderr
    usable = (
        "git fsck --full && git log --format=%s && git -C .trees/one status -s && git tag && git diff HEAD"
    )
    assert world.sh(usable, check=True).stdout == "agent\nagent\nstart\nv1\n"


@pytest.mark.parametrize("inside", ["work", "sibling"])
def test_a_worktree_outside_the_view_is_out_of_reach(world, inside):
    world.repository({"a": "a\n"})
    other = world.root / ("sibling" if inside == "work" else "work")
    world.sh("git worktree add -q ../sibling && git worktree add -q ../gone && rm -r ../gone", check=True)
    world.sh("echo staged >> a && git add a && git config gc.worktreePruneExpire now", cwd=other, check=True)
    state = "git fsck --no-dangling && git status -sb && git rev-parse HEAD && git diff --cached"
    before = world.sh(state, cwd=other, check=True).stdout

    def run(script):
        return world.mountctl("run", "--", "sh", "-c", script, cwd=world.root / inside, check=False)

    tidy = run(f"{COMMIT} && git worktree prune && git gc -q --prune=now && git worktree list")
    assert (tidy.returncode, "refused" in tidy.stderr, "gone" in tidy.stdout) == (0, False, False), (
        tidy.stderr
    )
    branch, folder = ("sibling", "worktrees/sibling") if inside == "work" else ("main", ".")
    harm = run(f"""
        git update-ref refs/heads/{branch} HEAD || git update-ref -d refs/heads/{branch} ||
        git worktree remove -ff {other} || {{ cd $(git rev-parse --git-common-dir)/{folder} &&
        {{ rm -f index || echo > HEAD || mv HEAD aside; }}; }} || echo stopped
    """)
    assert harm.stdout == "stopped\n" and "outside the workspace" in harm.stderr
    assert world.sh(state, cwd=other, check=True).stdout == before
