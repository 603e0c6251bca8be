"""What is learned from a repository without a mount, and without letting it run anything."""

import math

import pytest

from pincerfs.git.branches.record import branch_tips
from pincerfs.git.closed.index import IndexMarks
from pincerfs.git.dirs import history_of
from pincerfs.git.history.scan import naming
from pincerfs.git.history.scan.checking import HistoryChecker
from pincerfs.git.outside import outside_git_dirs
from pincerfs.git.run import SafeGit
from pincerfs.git.tracking import snapshot
from pincerfs.host.xdg import cache_folder
from twin.votes.content.vote import ContentVote


def names_in(repository):
    checker = HistoryChecker(f"{repository.workspace}/.git", ContentVote(cache_folder()), cache_folder())
    checker.name_new_objects(math.inf)
    return set(checker.names())


def test_every_path_that_a_blob_has_had_is_known_and_a_damaged_cache_is_made_again(repository):
    script = """set -e
        git mv data books && git commit -qm a && git rm -qr books && git commit -qm b
        echo a > tree && git add tree && git write-tree && git rm -qf tree
        git worktree add -q ../linked && echo b > ../linked/staged && git -C ../linked add staged"""
    repository.sh(script, check=True)
    expected = {"README.md", ".gitignore", "data/ledger.csv", "books/ledger.csv", "tree", "staged"}
    assert names_in(repository) == expected
    for file in cache_folder().glob("history-*/*"):
        file.unlink()
        file.write_bytes(b"junk" * 999)
    assert names_in(repository) == expected


def test_trees_that_spell_endless_paths_are_given_up(repository, monkeypatch):
    monkeypatch.setattr(naming, "SPARE_NAMES", 1000)
    script = """tree=$(git rev-parse HEAD:data)
        for level in $(seq 30); do tree=$(printf "040000 tree $tree\\t%s\\n" a b | git mktree); done"""
    repository.sh(script, check=True)
    with pytest.raises(naming.TooLarge):
        names_in(repository)


def test_a_hostile_repository_runs_nothing(repository):
    ran = repository.root / "ran"
    script = f"""set -e
        printf '#!/bin/sh\\ntouch {ran}\\n' > run && chmod +x run && cp run .git/hooks/post-index-change
        echo '* filter=a diff=a' > .gitattributes
        rm .git/objects/$(git rev-parse :README.md | sed 's,..,&/,')
        git config remote.origin.url "ext::$PWD/run" && git config remote.origin.promisor true
        git config protocol.ext.allow always && git config extensions.partialClone origin
        for key in filter.a.clean diff.a.textconv core.fsmonitor; do git config $key "$PWD/run"; done"""
    repository.sh(script, check=True)
    git = SafeGit(f"{repository.workspace}/.git")
    index = (repository.workspace / ".git/index").read_bytes()
    assert "data/ledger.csv" in names_in(repository)
    assert list(branch_tips(git)) == [b"main"]
    assert IndexMarks().added(git, index, {"README.md"}, {}) != index
    assert snapshot(str(repository.workspace)).unchanged(f"{repository.workspace}/data/ledger.csv")
    assert not ran.exists()
    repository.sh("git status")
    assert ran.exists()


def test_a_snapshot_sorts_files_as_git_does(repository):
    root = repository.workspace
    (repository.home / ".config/git").mkdir(parents=True)
    (repository.home / ".config/git/ignore").write_text("*.swp\n")
    names = ["build/a/b.o", "build/kept", "a.log", "a.swp", "a.tmp", "in/x.o", "in/code.c", "in/new", "é\n.c"]
    repository.write({**dict.fromkeys(names, "x"), ".git/info/exclude": "*.tmp\n", "in/.gitignore": "*.o\n"})
    script = (
        "git add -f build/kept é* && git update-index --split-index && cd in && git init -q && git add code.c"
    )
    repository.sh(script, check=True)
    taken = snapshot(str(root))
    repository.write({".gitignore": "*\n", "README.md": "edited\n"})

    def those(test):
        return {name for name in [*names, ".env", ".git/index", "README.md"] if test(f"{root}/{name}")}

    assert those(taken.disposable) == {"build/a/b.o", "a.log", "a.swp", "a.tmp", "in/x.o", ".git/index"}
    assert those(taken.tracked) == {"build/kept", "in/code.c", "é\n.c", "README.md"}
    assert those(taken.unchanged) == {"build/kept", "in/code.c", "é\n.c"}
    assert those(taken.precious) == {".env", "in/new"}
    assert snapshot(str(repository.root)).tracked(f"{root}/README.md")
    assert snapshot(f"{root}/data").tracked(f"{root}/data/ledger.csv")


def test_an_outside_git_directory_must_point_back(repository):
    root = repository.root
    repository.sh(
        "git worktree add -q ../linked && mkdir ../forged && cp ../linked/.git ../forged", check=True
    )
    assert outside_git_dirs(f"{root}/linked") == [f"{root}/work/.git"]
    assert outside_git_dirs(f"{root}/forged") == outside_git_dirs(f"{root}/work") == []
    (root / "forged/.git").write_text(f"gitdir: {root}/work/.git\n")
    assert outside_git_dirs(f"{root}/forged") == []
    repository.sh(
        "git clone -q --separate-git-dir ../apart.git . ../apart && cp -r ../apart/. ../forged", check=True
    )
    assert outside_git_dirs(f"{root}/apart") == [f"{root}/apart.git"]
    assert outside_git_dirs(f"{root}/forged") == []


@pytest.mark.parametrize(
    ("path", "git_dir"),
    [
        ("/w/.git/objects/ab/" + "c" * 38, "/w/.git"),
        ("/w/.git/objects/pack/tmp_pack_a", "/w/.git"),
        ("/w/.git/modules/a/b/objects/pack/pack-1.idx", "/w/.git/modules/a/b"),
        ("/w/bare/objects/pack/pack-1.pack", "/w/bare"),
        ("/w/.git/lfs/objects/ab/cd/abcd", "/w/.git"),
        ("/w/.git/worktrees/a/rebase-apply/0001", "/w/.git"),
        ("/w/.git/rr-cache/a/preimage", "/w/.git"),
        ("/w/.git/objects/info/packs", None),
        ("/w/.git/index", None),
        ("/w/.git/refs/heads/objects/a", None),
        ("/w/src/objects/ab/model.py", None),
    ],
)
def test_which_files_hold_history(path, git_dir):
    assert history_of(path) == git_dir
