"""git works on the other files, and leaves a closed one as it is."""

import sys

import pytest

from tests.support.world import PATIENCE, made_up_secret

DAY = """set -e
    edit() { echo "$1" >> README.md; echo "$1" > "$1.txt"; }
    edit a; git status --short; git diff; git diff HEAD --stat; git add -A; git commit -qm a
    edit b; git stash -q; git stash pop -q; git commit -qam b
    edit c; git stash -qu; test ! -e c.txt; git stash pop -q; git add .; git commit -qm c
    git switch -qc topic HEAD~; git commit -q --allow-empty -m d; git rebase -q main; git switch -q main
    edit e; git checkout -q -- .; git reset -q --hard; git clean -qfd; git grep -q hello"""


@pytest.mark.parametrize("index", ["--index-version 2", "--index-version 4", "--split-index"])
def test_edited_and_untracked_closed_files_stay_out_of_git_and_as_they_are(repository, index):
    repository.write({"notes.txt": "plain\n", "same.txt": made_up_secret(), "mine.txt": "a\n"})
    start = "git add *.txt && git commit -qm notes && git update-index --skip-worktree mine.txt"
    repository.sh(f"{start} && git update-index {index} && touch same.txt", check=True)
    closed = {
        "data/ledger.csv": "acme,200\n",
        "data/new [1].csv": "acme,300\n",
        "notes.txt": made_up_secret(),
    }
    repository.write(closed)
    closed |= {name: (repository.workspace / name).read_text() for name in (".env", "same.txt")}
    repository.mountctl("deny", "data")
    state = (
        "git status --porcelain && git ls-files -v mine.txt data notes.txt same.txt && cat .git/info/exclude"
    )
    before = repository.sh(state).stdout

    result = repository.run(f"{DAY}; mountctl refusals", check=True)
    assert "?? .env" in result.stdout
    assert "git leaves the file as it is" in result.stdout
    for name, content in closed.items():
        assert content.strip() not in result.stdout
        assert (repository.workspace / name).read_text() == content
    recorded = repository.sh("git log --format= --name-only main~3..main", check=True).stdout
    assert set(recorded.split()) == {"README.md", "a.txt", "b.txt", "c.txt"}
    assert repository.sh(state).stdout == before


def test_a_masked_copy_never_enters_git(repository):
    result = repository.run("cat .env; git add -f .env; git hash-object -w .env; git stash -qa; git add -A")
    assert ".env" in result.stderr
    assert "DB_PASSWORD" not in repository.sh("git cat-file --batch-all-objects --batch | strings").stdout
    assert (repository.workspace / ".env").exists()


@pytest.mark.parametrize("change", ["echo $secret > notes.txt", "echo $secret > more.txt"])
def test_a_switch_across_a_secret_neither_removes_it_nor_records_a_change(repository, change):
    secret = made_up_secret()
    repository.write({"notes.txt": secret})
    script = f"""set -e; git add notes.txt; git commit -qm notes; git switch -qc topic
        secret={made_up_secret().strip()}; {change}; git add *.txt; git commit -qm other
        git switch -q main"""
    repository.sh(script, check=True)
    work = "echo more >> README.md && git commit -qam more"
    result = repository.run(f"git switch -q topic; {work}", check=True)
    assert "refused" in result.stderr
    assert (repository.workspace / "notes.txt").read_text() == secret
    assert repository.sh("git show --format= --name-only").stdout == "README.md\n"


@pytest.mark.parametrize("change", ["echo $secret > notes.txt", "git rm -q notes.txt"])
def test_a_secret_that_a_switch_left_behind_does_not_stop_the_way_back(repository, change):
    repository.write({"notes.txt": made_up_secret()})
    script = f"""set -e; git add notes.txt; git commit -qm notes; git switch -qc topic
        secret={made_up_secret().strip()}; {change}; echo topic > README.md; git commit -qam other
        git switch -q main; sleep 1.1"""
    repository.sh(script, check=True)
    result = repository.run("git switch -q topic && cat README.md && git switch -q main && cat README.md")
    assert result.stdout == "topic\nhello\n", result.stderr
    assert repository.sh("git fsck && git status --short", check=True).stdout == "?? .env\n"
    repository.run("git switch -q topic && git status", check=True)
    assert "notes.txt" in repository.sh("git status --short").stdout


@pytest.mark.parametrize("file", ["README.md", "new.txt"])
def test_a_checkout_that_a_refusal_cuts_short_leaves_the_file_as_it_was(repository, file):
    script = (
        f"git switch -qc topic && cp .env {file} && git add {file} && git commit -qm a && git switch -q main"
    )
    repository.sh(script, check=True)
    assert repository.run("git switch topic").returncode != 0
    assert repository.sh("git status --short").stdout == "?? .env\n"


@pytest.mark.parametrize("how", ["switch topic", "merge topic", "reset --hard topic", "cherry-pick topic"])
@pytest.mark.parametrize("storage", ["true", "git gc -q"])
def test_a_checkout_that_dies_at_a_refusal_changes_nothing(repository, how, storage):
    names = "a-edited", "a-gone/deep/file", "becomes-folder", "becomes-file/file", ".vscode/settings.json"
    repository.write(dict.fromkeys(names, "{}\n"))
    script = f"""set -e; ln -s README.md a-link; chmod +x a-edited; git add . ':!.env'; git commit -qm a
        git switch -qc topic; git rm -qr a-gone becomes-*; mkdir -p a-new/deep becomes-folder
        for name in a-edited a-new/deep/file becomes-file becomes-folder/file; do echo new > $name; done
        echo '{{"a": 1}}' > .vscode/settings.json; ln -sf a-edited a-link; cp .env z.txt
        git add . ':!.env'; git commit -qm b; git switch -q main; {storage}"""
    repository.sh(script, check=True)
    state = """git status --short --branch; find . -name .git -prune -o -printf '%p %M %l\\n' | sort
        git ls-files | xargs cat"""
    before = repository.sh(state, check=True).stdout

    result = repository.run(f"({state}) >/dev/null; ! git {how} >&2 && {state}", check=True)

    assert "refused to read z.txt" in result.stderr
    assert result.stdout == repository.sh(state).stdout == before
    assert repository.rows("review") == []


def test_what_the_user_saves_while_a_checkout_waits_stays(repository):
    script = """set -e; git switch -qc topic; echo topic | tee README.md > a.txt; cp .env z.txt
        git add README.md *.txt; git commit -qm b; git switch -q main"""
    repository.sh(script, check=True)
    git = repository.start("mountctl", "run", "--ask", "queue", "--", "git", "switch", "topic")
    question = repository.question()
    repository.write({"README.md": "mine\n"})
    repository.mountctl("answer", question["id"], "deny")
    assert git.wait(PATIENCE) != 0
    assert repository.sh("git status -s; cat README.md").stdout == " M README.md\n?? .env\nmine\n"


@pytest.mark.parametrize("how", ["trees/a", "--detach trees/a", "-b topic trees/a HEAD~"])
@pytest.mark.parametrize("storage", ["true", "git gc -q"])
def test_a_new_worktree_lacks_only_the_closed_files(repository, how, storage):
    secret = made_up_secret()
    repository.write({"app/settings.ini": secret, "app/main.py": "pass\n"})
    repository.sh(f"git add app; git commit -qm a; git commit -q --allow-empty -m b; {storage}", check=True)
    repository.mountctl("deny", "data")
    work = "echo more >> README.md && git add -A && git commit -qm more && git status --short"
    result = repository.run(f"git worktree add -q {how} && cd trees/a && ls app && {work}", check=True)
    assert result.stdout == "main.py\n"
    assert "app/settings.ini" in result.stderr
    outside = "cd trees/a; git show --format= --name-only; git ls-files -v app data; git fsck --no-dangling"
    assert repository.sh(outside, check=True).stdout.split("\n") == [
        *("README.md", "H app/main.py", "H app/settings.ini", "H data/ledger.csv", "")
    ]
    repository.run("git worktree remove trees/a", check=True)
    assert (repository.workspace / "app/settings.ini").read_text() == secret


@pytest.mark.parametrize("answer", ["allow", "allow --for once", "deny"])
def test_a_new_worktree_asks_once_about_a_closed_file(repository, answer):
    repository.write({"settings.ini": made_up_secret()})
    repository.sh("git add settings.ini; git commit -qm a", check=True)
    git = repository.start("mountctl", "run", "--ask", "queue", "--", "git", "worktree", "add", "-q", "a")
    repository.mountctl("answer", repository.question()["id"], *answer.split())
    assert git.wait(PATIENCE) == 0
    assert (repository.workspace / "a/README.md").exists()
    assert (repository.workspace / "a/settings.ini").exists() == (answer != "deny")


def test_a_program_that_calls_itself_git_gets_one_open_for_once(repository):
    twice = "import os; [os.close(os.open('id.txt', os.O_RDONLY)) for _ in range(2)]"
    repository.write({"id.txt": made_up_secret()})
    (impostor := repository.root / "git").symlink_to(sys.executable)
    reader = repository.start(impostor, "-c", twice, cwd=repository.mount("--ask", "queue"))
    for answer in ("allow --for once", "deny"):
        repository.mountctl("answer", repository.question()["id"], *answer.split())
    assert "PermissionError" in reader.communicate(timeout=PATIENCE)[1]


def test_a_sparse_checkout(repository):
    repository.sh("git sparse-checkout set data && cp .env data/ledger.csv", check=True)
    repository.run("echo more >> README.md && git diff && git commit -qam more", check=True)
    assert (
        repository.sh("git status -suno; git ls-files -v data").stdout
        == " M data/ledger.csv\nH data/ledger.csv\n"
    )


def test_a_key_that_the_agent_makes_for_the_tests(repository):
    make = "mkdir test && openssl genrsa -out test/t.key 2048 && git add test && git commit -qm key"
    use = "git status -s && git log -p && git gc -q && git worktree add -q $(mktemp -up .)"
    for script in (f"{make} && {use}", use):
        result = repository.run(script, check=True)
        assert "PRIVATE KEY" in result.stdout
        assert "refused" not in result.stderr


def test_a_value_that_the_agent_itself_writes_is_committed(repository):
    value = made_up_secret().strip()
    edits = f"echo {value} >> README.md && sed -i '1a {value}' data/ledger.csv && echo {value} > new.txt"
    result = repository.run(f"{edits} && git add -A && git commit -qm a && git show", check=True)
    assert result.stdout.count(value) == 3


@pytest.mark.parametrize("move", ["app/settings.py app/other.py", "app lib"])
def test_moving_an_edited_closed_file_leaves_its_edit_in_sight(repository, move):
    repository.write({"app/settings.py": "x = 1\n"})
    repository.sh("git add app && git commit -qm app", check=True)
    repository.write({"app/settings.py": made_up_secret()})
    repository.run(f"git mv {move} && git commit -qm moved", check=True)
    assert "S " not in repository.sh("git ls-files -v").stdout
    assert repository.sh("git status --short -uno").stdout.startswith(" M ")


def test_undo_after_git_has_worked_beside_a_closed_file(repository):
    """The mark takes two bytes, so with one of these names it changes the size of the index."""
    names = [f"app/{'x' * length}.py" for length in range(1, 9)]
    repository.write(dict.fromkeys(names, "x = 1\n"))
    repository.sh("git add app && git commit -qm app", check=True)
    repository.write(dict.fromkeys(names, made_up_secret()))
    before = repository.sh("git status --short; git log --oneline").stdout
    repository.run("echo x >> README.md; git commit -qam x; git status; git status", check=True)
    assert not [row for row in repository.rows("diff") if row["path"].endswith(".lock")]
    repository.mountctl("undo", "--yes")
    assert repository.sh("git status --short; git log --oneline").stdout == before


def test_a_denied_folder_that_a_switch_left_behind_does_not_stop_the_way_back(repository):
    repository.write({"notes/plan.txt": "plan\n"})
    repository.sh("git add notes && git commit -qm notes && sleep 1.1", check=True)
    repository.mountctl("deny", "notes")
    repository.run("git switch -q --detach HEAD~ && git switch -q main", check=True)
    assert repository.sh("git status --short --branch").stdout == "## main\n?? .env\n"
    assert (repository.workspace / "notes/plan.txt").read_text() == "plan\n"


@pytest.mark.parametrize(("ignored", "changed"), [("*.tmp", ["old.tmp"]), ("*.ini", ["app.ini"])])
def test_applying_new_ignore_rules_drops_only_what_they_name(repository, ignored, changed):
    repository.write({"app.ini": made_up_secret(), "old.tmp": "x\n"})
    repository.sh("git add app.ini old.tmp && git commit -qm more", check=True)
    repository.mountctl("deny", "data")
    script = f"echo '{ignored}' >> .gitignore; git rm -rq --cached . && git add . && git commit -qm ignore"
    repository.run(script, check=True)
    assert repository.sh("git show --format= --name-only").stdout.split() == [".gitignore", *changed]
    assert repository.sh("git status --short; git ls-files -v | grep -v ^H").stdout == "?? .env\n"


@pytest.mark.parametrize(
    ("add", "listed"),
    [
        ("git add data", True),
        ("git add *", True),
        ("cd data; git add .", True),
        ("cd docs; git add .", False),
    ],
)
def test_a_closed_file_is_listed_again_only_by_an_add_that_names_it(repository, add, listed):
    repository.write({"docs/a.md": "a\n", "data/b.md": "b\n", "data/app.ini": made_up_secret()})
    repository.sh("git add docs data && git commit -qm more", check=True)
    repository.write({"data/app.ini": (edited := made_up_secret())})
    repository.run(f"git rm -q --cached data/app.ini && git rm -rq --cached . && {add}", check=True)
    status = repository.sh("git status --short data/app.ini").stdout
    assert status == (" M data/app.ini\n" if listed else "D  data/app.ini\n?? data/app.ini\n")
    assert (repository.workspace / "data/app.ini").read_text() == edited
