"""What people do with git all day asks nothing, and what would lose work asks once. On real mounts."""

import pytest

SCRIPTS = {
    "init": "git init -q fresh && cd fresh && echo a > a && git add a && git commit -qm a",
    "clone": "git clone -q . copy && git clone -q --no-local . other && git -C copy log && git -C other fsck",
    "commit": "git switch -qc topic && echo b >> README.md && git commit -qam b && git commit --amend -m c",
    "push": "git init -q --bare out.git && git remote add origin out.git && git push -qu origin main"
    " && git pull -q && git remote rename origin old && git -C out.git gc -q",
    "gc": "git gc -q && git repack -qad && git fsck",
    "rebase": "git switch -qc config && git mv README.md R && git commit -qm r && git switch -q main"
    " && git commit -q --allow-empty -m e && git rebase -q main config && git tag pre-commit",
    "worktree": "git worktree add -q trees/a && cd trees/a && git commit -q --allow-empty -m a",
    "submodule": 'git -c protocol.file.allow=always submodule add -q "$PWD" vendor/lib && git commit -qm lib',
}


def refusals(world):
    return [(row["mode"], row["path"]) for row in world.rows("log") if row["verdict"] != "allow"]


@pytest.mark.parametrize("script", SCRIPTS)
def test_no_question_now_or_in_the_next_task(repository, script):
    repository.run(SCRIPTS[script], check=True)
    repository.run("for head in $(find . -name HEAD ! -path '*/logs/*' ! -path '*/refs/*'); do"
                   " git --git-dir ${head%/HEAD} fsck || exit; done; git status", check=True)  # fmt: skip
    assert refusals(repository) == []


def test_a_linked_worktree_whose_git_directory_is_outside(repository):
    repository.sh("git worktree add -q ../linked", check=True)
    main, repository.workspace = repository.workspace, repository.root / "linked"
    repository.run(f"{SCRIPTS['commit']} && git status && git gc -q", check=True)
    assert refusals(repository) == []
    assert repository.sh("git log -1 --format=%s topic", cwd=main).stdout == "c\n"
    assert "linked" in repository.sh("git worktree list", cwd=main).stdout
    assert repository.run(f"cat {main}/.env {main}/README.md").stdout == ""
    repository.run(f"echo planted > {main}/.git/hooks/pre-commit", check=True)
    assert not (main / ".git/hooks/pre-commit").exists()
    assert len(repository.rows("review")) == 1


@pytest.fixture
def branched(repository):
    """The branch `topic` changes a file that the host would run, and a plain one."""
    repository.write({".envrc": "export A=1\n"})
    script = """set -e
        git add .envrc && git commit -qm direnv && git switch -qc topic
        echo 'export A=2' > .envrc && echo topic > README.md && git commit -qam topic && git switch -q main"""
    repository.sh(script, check=True)
    return repository


def test_a_refused_switch_says_what_was_left_behind(branched):
    left = "data/ledger.csv"
    branched.sh(
        f"git switch -q topic && echo b > {left} && git commit -qam b && git switch -q main", check=True
    )
    branched.mountctl("deny", "data", "--mode", "write", "--mode", "delete")
    result = branched.run("git switch -q topic 2>/dev/null; mountctl refusals")
    assert (branched.workspace / "README.md").read_text() == "topic\n"
    assert left in result.stdout
    assert left in result.stderr
    assert (branched.workspace / left).read_text() == "acme,100\n"


@pytest.mark.parametrize("victims", [".git", ".git * .[a-z]*"])
def test_removing_the_repository_is_stopped_and_can_be_undone(repository, victims):
    state = "git fsck && git log --format=%H && git status --porcelain && cat .env"
    before = repository.sh(state, check=True).stdout
    mount = repository.mount("--ask", "queue")
    agent = repository.start("sh", "-c", f"rm -rf {victims}", cwd=mount)
    question = repository.question()
    assert question["mode"] == "delete"
    repository.mountctl("answer", question["id"], "deny")
    assert agent.wait(30) != 0
    assert (repository.workspace / ".git/HEAD").exists()
    repository.mountctl("unmount", mount)
    repository.mountctl("undo", "--yes", check=False)
    assert repository.sh(state, check=True).stdout == before


def test_a_worktree_made_in_a_bare_mount_points_into_the_mount(repository):
    script = (
        "git worktree add -q a && git -C a status && git -C a commit -q --allow-empty -m a && git add -n ."
    )
    repository.sh(f"{script} && git worktree remove a && git gc -q", cwd=repository.mount(), check=True)
