"""Repositories that keep their objects, or all of their git directory, somewhere else."""

import pytest

from tests.support.world import made_up_secret

LAYOUTS = {
    "shared": "git clone -q --shared . ../clone",
    "reference": 'git clone -q --reference . "file://$PWD" ../clone',
    "separate": "git clone -q --separate-git-dir ../apart . ../clone",
    "sha256": "git fast-export --all | (git init -q --object-format=sha256 ../clone && cd ../clone"
    " && git fast-import --quiet && git reset -q --hard && git gc -q)",
    "shallow": 'git clone -q --depth 2 "file://$PWD" ../clone',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_git_works_and_the_gate_holds(repository, layout):
    secret = made_up_secret()
    repository.write({"notes.txt": secret})
    bury = (
        "git add notes.txt && git commit -qm notes && git rm -q notes.txt && git commit -qm gone && git gc -q"
    )
    repository.sh(f"{bury} && {LAYOUTS[layout]}", check=True)
    origin, repository.workspace = repository.workspace, repository.root / "clone"
    repository.write({".env": secret})
    repository.mountctl("deny", "data")
    work = "echo more >> README.md && git add -A && git commit -qm more && git log && git gc -q"
    work += " && git worktree add -q --no-checkout a && git show HEAD~:README.md"
    leaks = f"git show HEAD~2:notes.txt; git show HEAD:data/ledger.csv; cat {origin}/data/ledger.csv"
    result = repository.run(f"{work} || exit; {leaks}; rm -rf {origin}/.git/objects/*; true", check=True)
    assert "held" not in result.stderr
    assert result.stdout.endswith("hello\n")
    for folder in (origin, repository.workspace, repository.workspace / "a"):
        repository.sh("git fsck", cwd=folder, check=True)
    assert repository.sh("git show --format= --name-only").stdout == "README.md\n"


def test_jjs_own_store_is_part_of_its_repository(world):
    store = ".jj/repo/store/git"
    world.write(
        {"src/app.py": "answer = 42\n", "notes.txt": made_up_secret(), ".jj/repo/store/type": "git\n"}
    )
    git = f"git --git-dir {store} --work-tree ."
    world.sh(f"git init -q --bare {store} && {git} add src notes.txt && {git} commit -qm a", check=True)
    result = world.run(f"cat .jj/repo/store/type src/app.py; {git} show :src/app.py; {git} show :notes.txt")
    assert result.stdout == "git\nanswer = 42\nanswer = 42\n"
    assert "refused to read notes.txt" in result.stderr


def test_an_incremental_multi_pack_index_can_be_read_and_removed(repository):
    """Debian's git cannot write one. A newer git reads the chain to know what `gc` must remove."""
    folder = ".git/objects/pack/multi-pack-index.d"
    repository.write(
        {f"{folder}/multi-pack-index-chain": "ab\n", f"{folder}/multi-pack-index-ab.midx": "MIDX"}
    )
    result = repository.run(f"cat {folder}/* && rm -r {folder} && git gc -q", check=True)
    assert result.stdout == "MIDXab\n"
    repository.sh("git fsck", check=True)
