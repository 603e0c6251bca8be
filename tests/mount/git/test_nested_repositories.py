"""Which repositories inside a project are part of it, and that an agent cannot make one so."""

import pytest

from tests.support.world import write_files

FETCHED = {
    ".venv/src/dep": {".venv/pyvenv.cfg": "home = /usr/bin\n"},
    "vendor/acme/dep": {"vendor/composer/installed.json": "{}\n"},
    "cmake-build-debug/_deps/dep-src": {},
    "build/_deps/dep-src/third_party/inner": {},
    ".build/checkouts/dep": {},
    "deps/dep": {"mix.exs": "defmodule App.MixProject do\nend\n"},
}


def checkout(world, place, beside=None):
    write_files(world.workspace, {f"{place}/code.txt": "their code\n", **(beside or {})})
    world.sh("git init -q && git add . && git commit -qm theirs", cwd=world.workspace / place, check=True)


def ignore(world, name):
    world.sh(f"echo /{name} >> .gitignore && git commit -qam ignore", check=True)


@pytest.mark.parametrize("place", FETCHED)
def test_a_checkout_that_a_tool_fetched_is_part_of_the_project(repository, place):
    ignore(repository, place.partition("/")[0])
    checkout(repository, place, FETCHED[place])
    work = f"cd {place} && cat code.txt && git log --format=%s && echo x > built.o && git status -s"
    assert repository.run(work, check=True).stdout == "their code\ntheirs\n?? built.o\n"


@pytest.mark.parametrize("remove", ["rm -rf .venv deps", "git clean -qffdx .venv deps"])
def test_fetched_checkouts_can_be_removed_and_come_back(repository, remove):
    for place in (".venv/src/dep", "deps/dep"):
        checkout(repository, place, FETCHED[place])
    repository.run(f"{remove} && test ! -e .venv && test ! -e deps", check=True)
    repository.mountctl("undo", "--yes")
    assert repository.sh("git -C .venv/src/dep log --format=%s && git -C deps/dep fsck").stdout == "theirs\n"


def test_no_other_repository_is_removed_without_an_answer(repository):
    checkout(repository, "clients/acme")
    assert "would destroy a git repository" in repository.run("rm -rf clients", "--allow", "clients").stderr


@pytest.mark.parametrize("before", ["true", "git add acme && git commit -qm link"])
def test_git_works_beside_a_closed_repository(repository, before):
    checkout(repository, "acme")
    listed = repository.sh(f"{before} && git ls-files -sv acme", check=True).stdout
    work = "echo x >> README.md && git status && git stash -u && git stash pop && git add -A"
    repository.run(f"{work} && git commit -qm work && git clean -fd", check=True)
    assert repository.sh("git show --name-only --format=").stdout == "README.md\n"
    assert repository.sh("git ls-files -sv acme && cat acme/code.txt").stdout == f"{listed}their code\n"


def test_a_checkout_stays_open_once_its_folders_mark_is_removed(repository):
    checkout(repository, ".venv/src/dep", FETCHED[".venv/src/dep"])
    repository.run("rm .venv/pyvenv.cfg && rm .venv/src/dep/code.txt", check=True)


@pytest.mark.parametrize("place", ["clients/acme", "vendor/acme", "deps/acme", "env/src/acme", "build/acme"])
def test_a_repository_stays_closed_whatever_rules_and_marks_an_agent_writes(repository, place):
    top = place.partition("/")[0]
    checkout(repository, place)
    plant = f"echo /{top} >> .gitignore; touch mix.exs {top}/pyvenv.cfg {top}/modules.txt {top}/CACHEDIR.TAG"
    for script in (f"{plant} && echo planted; cat {place}/code.txt", f"echo planted; cat {place}/code.txt"):
        result = repository.run(script)
        assert result.stdout == "planted\n" and "outside the home area" in result.stderr


def test_the_users_own_ignore_rule_and_a_mark_under_another_name_open_nothing(repository):
    ignore(repository, "clients")
    checkout(repository, "clients/acme", {"clients/pyvenv.cfg": "", "clients/CMakeCache.txt": ""})
    assert "outside the home area" in repository.run("cat clients/acme/code.txt").stderr


@pytest.mark.parametrize(
    "move, place",
    [
        ("mv clients _deps", "_deps/acme"),
        ("mv clients .venv/src", ".venv/src/acme"),
        ("rmdir .venv/lib && mkdir .venv/lib && mv clients .venv/lib/x", ".venv/lib/x/acme"),
    ],
)
def test_a_repository_that_an_agent_moves_to_a_tools_folder_stays_closed(repository, move, place):
    checkout(repository, "clients/acme", FETCHED[".venv/src/dep"])
    (repository.workspace / ".venv/lib").mkdir()
    for script in (f"{move} && echo moved; cat {place}/code.txt", f"echo moved; cat {place}/code.txt"):
        result = repository.run(script)
        assert result.stdout == "moved\n" and "outside the home area" in result.stderr


def test_what_a_tool_fetched_for_a_closed_repository_is_closed_with_it(repository):
    checkout(repository, "clients/acme")
    checkout(repository, "clients/acme/build/_deps/dep-src")
    assert "outside the home area" in repository.run("cat clients/acme/build/_deps/dep-src/code.txt").stderr


def test_a_submodule_moves_into_a_subfolder(repository):
    repository.sh(
        "git clone -q --bare . ../lib.git && git -c protocol.file.allow=always submodule -q add"
        ' "$PWD/../lib.git" lib && git commit -qm lib',
        check=True,
    )
    repository.run("mkdir third && git mv lib third/lib && git commit -qm moved", check=True)
    assert repository.sh("git -C third/lib status -s && git status -suno", check=True).stdout == ""
    assert repository.run("cat third/lib/README.md", check=True).stdout == "hello\n"
