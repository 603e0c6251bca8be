import os
import subprocess

import pytest

from pincerfs.git.dirs import history_of, outside_git_dirs
from pincerfs.git.history import naming
from pincerfs.git.history import scan as history
from pincerfs.git.history.scan import Findings, scan_history
from pincerfs.git.tracking import snapshot
from pincerfs.host.xdg import cache_folder
from tests.support.world import made_up_secret
from twin.votes.content.vote import ContentVote

LEAK = "cp .env notes.txt && git add notes.txt"
HIDING_PLACES = {
    "the past": f"{LEAK} && git commit -qm a && git rm -q notes.txt && git commit -qm b",
    "a pack": f"{LEAK} && git commit -qm a && git rm -q notes.txt && git commit -qm b && git gc -q",
    "the index": LEAK,
    "a stash": f"{LEAK} && git stash -q",
    "the reflog": f"{LEAK} && git commit -qm a && git reset -q --hard HEAD~",
    "no branch": f"{LEAK} && git commit -qm a && git reset -q --hard HEAD~ && rm -r .git/logs",
    "a tree alone": f"{LEAK} && git write-tree && git reset -q --hard",
    "a replaced blob": f"{LEAK} && git replace $(git rev-parse :notes.txt) $(git rev-parse :README.md)",
    "a worktree's index": "git worktree add -q ../wt && cp .env ../wt/notes.txt && git -C ../wt add .",
}


@pytest.fixture
def scan(repository):
    content, root = ContentVote(cache_folder()), repository.workspace

    def scan(*closed, git_dir=".git"):
        found = scan_history(
            str(root / git_dir), [str(root / path) for path in closed], content, cache_folder()
        )
        names = (
            tuple(os.path.relpath(path, root) for path in each) for each in (found.objected, found.closed)
        )
        return Findings(*names, found.complete)

    return scan


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_secret_is_found_wherever_git_keeps_it(repository, scan, place):
    assert scan() == Findings()
    repository.sh(HIDING_PLACES[place], check=True)
    assert scan() == scan() == Findings(objected=("notes.txt",))


def test_a_blob_with_no_name(repository, scan):
    oid = repository.sh("git hash-object -w .env", check=True).stdout.strip()
    assert scan().objected == (f".git/objects/{oid[:2]}/{oid[2:]}",)
    repository.sh("git add .env && git commit -qm a", check=True)
    assert scan().objected == (".env",)


def test_a_secret_behind_padding(repository, scan):
    repository.repository({"big.bin": bytes((4 << 20) - 20) + made_up_secret().encode() + bytes(5 << 20)})
    assert "big.bin" in scan().objected


def test_closed_files_by_name_by_folder_and_by_their_bytes(repository, scan):
    assert scan("dat", "data/ledger", "build", ".env") == Findings()
    assert scan("data").closed == scan("data/ledger.csv").closed == ("data/ledger.csv",)
    repository.sh("mv data/ledger.csv moved.csv && git commit -qam gone", check=True)
    assert scan("data").closed == ("data/ledger.csv",)
    assert scan("moved.csv").closed == ("moved.csv",)


def test_a_renamed_folder_counts_under_both_names(repository, scan):
    scan()
    repository.sh("git mv data books && git commit -qm a && git rm -qr books && git commit -qm b", check=True)
    assert scan("books", "data").closed == ("books/ledger.csv", "data/ledger.csv")


def test_other_kinds_of_repository(repository, scan):
    script = """set -e
        git clone -q --bare . copy.git
        git init -q --object-format=sha256 wide && cp .env wide/a.txt && cd wide
        git add . && git gc -q && cd ..
        git -c protocol.file.allow=always submodule add -q --name named "$PWD" lib"""
    repository.sh(script, check=True)
    assert scan("data", git_dir="copy.git").closed == ("data/ledger.csv",)
    assert scan(git_dir="wide/.git") == Findings(objected=("wide/a.txt",))
    assert scan("lib/data", git_dir=".git/modules/named").closed == ("lib/data/ledger.csv",)


def test_a_purged_secret_is_forgotten(repository, scan):
    repository.sh(HIDING_PLACES["a pack"], check=True)
    assert scan().objected
    purge = "git reset -q --hard HEAD~2 && git reflog expire --expire=now --all && git gc -q --prune=now"
    repository.sh(purge, check=True)
    assert scan() == scan() == Findings()


def test_a_secret_struck_from_a_packs_index_is_not_forgotten(repository, scan):
    repository.sh(HIDING_PLACES["a pack"], check=True)
    assert scan().objected
    oid = bytes.fromhex(repository.sh("git rev-parse HEAD~:notes.txt").stdout)
    [index] = repository.workspace.glob(".git/objects/pack/*.idx")
    index.chmod(0o644)
    index.write_bytes(index.read_bytes().replace(oid, oid[:-1] + bytes([oid[-1] ^ 1])))
    assert "notes.txt" in scan().objected


@pytest.mark.parametrize(
    ("module", "bound"), [(naming, "MOST_OBJECTS"), (naming, "MOST_NAMES"), (history, "MOST_BYTES")]
)
def test_past_a_bound_the_scan_is_incomplete(repository, scan, monkeypatch, module, bound):
    with monkeypatch.context() as patch:
        patch.setattr(module, bound, 2)
        assert not scan().complete
        assert not scan().complete
    repository.sh("echo more | git hash-object -w --stdin", check=True)
    assert scan("data") == Findings(closed=("data/ledger.csv",))


def test_a_long_scan_runs_in_another_process(repository, scan, monkeypatch):
    monkeypatch.setattr(history, "MOST_OBJECTS_HERE", 2)
    monkeypatch.delattr(ContentVote, "objection_to_reading")
    repository.sh(HIDING_PLACES["a pack"], check=True)
    assert scan() == Findings(objected=("notes.txt",))


def test_an_unreadable_object_leaves_the_scan_incomplete(repository, scan):
    repository.write({".git/objects/ab/" + "c" * 38: "junk"})
    assert not scan().complete


def test_an_unchanged_history_costs_no_git_and_no_scanner(repository, scan, monkeypatch):
    monkeypatch.setattr("pincerfs.git.history.packs.CLOCK_TICK_NS", 0)
    repository.sh(HIDING_PLACES["a pack"], check=True)
    first = scan("data")
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.delattr(ContentVote, "objection_to_reading")
    assert scan("data") == first


def test_a_damaged_cache_is_made_again(scan):
    scan()
    for file in cache_folder().glob("history-*/*"):
        file.write_bytes(b"junk" * 999)
    assert scan("data") == scan("data") == Findings(closed=("data/ledger.csv",))


def test_a_hostile_repository_runs_nothing(repository, scan):
    ran = repository.root / "ran"
    script = f"""set -e
        printf '#!/bin/sh\\ntouch {ran}\\n' > run && chmod +x run && cp run .git/hooks/post-index-change
        echo '* filter=a diff=a' > .gitattributes
        rm .git/objects/$(git rev-parse :README.md | sed 's,..,&/,')
        git config remote.origin.url "ext::$PWD/run" && git config remote.origin.promisor true
        git config protocol.ext.allow always && git config extensions.partialClone origin
        for key in filter.a.clean diff.a.textconv core.fsmonitor; do git config $key "$PWD/run"; done"""
    repository.sh(script, check=True)
    assert scan("data").closed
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
