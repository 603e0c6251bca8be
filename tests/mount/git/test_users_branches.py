"""A file that the host runs is restored from the user's branches only if the user put it there."""

import sqlite3

import pytest

from tests.support.world import eventually

COMMIT = """blob=$(echo planted | git hash-object -w --stdin)
    commit=$(git commit-tree -p main -m a $(printf "100644 blob $blob\\\\t.envrc\\\\n" | git mktree))"""
ROUTES = {
    "a branch": "git branch evil $commit",
    "packed refs": "echo $commit refs/heads/evil >> .git/packed-refs",
    "a symbolic ref": "git symbolic-ref refs/heads/evil refs/tags/t && git tag t $commit",
    "a hard link": "git rev-parse main > ref; ln ref .git/refs/heads/evil; sleep 3; echo $commit > ref",
    "a shallow history": "tip=$(git commit-tree -p $commit -m b main^{tree}); echo $tip > .git/shallow"
    "; git branch evil $tip; sleep 3; rm .git/shallow",
}


@pytest.mark.parametrize("route", ROUTES)
def test_what_an_agent_commits_is_not_the_users(repository, route):
    repository.run(f"{COMMIT}; {ROUTES[route]}")
    repository.run("echo planted > .envrc", check=True)
    assert not (repository.workspace / ".envrc").exists()


def test_the_users_commit_beside_a_live_mount_is_theirs_and_does_not_adopt_the_agents(repository):
    mount = repository.mount()
    repository.sh(f"{COMMIT}; git branch evil $commit", cwd=mount, check=True)
    changing = "select count(*) from git_changing"
    with sqlite3.connect(repository.home / ".local/state/pincerfs/store.db") as store:
        eventually(lambda: store.execute(changing).fetchone() == (0,))
    user = "git switch -q evil && echo mine > .envrc && git commit -qam mine && git switch -q main"
    repository.sh(user, check=True)
    repository.sh("git switch -q evil", cwd=mount, check=True)
    assert eventually((repository.workspace / ".envrc").exists)
    repository.sh("git switch -q --detach evil~", cwd=mount, check=True)
    assert eventually(lambda: repository.rows("review"))[0]["path"] == ".envrc"
    assert (repository.workspace / ".envrc").read_text() == "mine\n"
