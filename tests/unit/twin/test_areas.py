import os
import shutil

from pincerfs.git.workspace import find_workspace, home_area
from tests.support.twin_driver import PRACTICE, REPOSITORY
from tests.support.world import write_files

NESTED = REPOSITORY | {"vendor/quartz/.git/HEAD": "", "vendor/quartz/lib.py": "", "vendor/notes.txt": ""}
OKAFOR = "matters/okafor-v-bright/pleadings/answer.txt"


def test_the_home_area_is_the_repository_wherever_the_agent_starts_in_it(repository):
    repository.task("", start="src/util")
    assert repository.twin.home == str(repository.workspace)
    assert {repository.verdict("docs/guide.md", mode) for mode in ("read", "write", "delete")} == {"allow"}


def test_an_unrelated_repository_inside_is_an_area_of_its_own(desk):
    user = desk(NESTED)
    user.task("tidy up vendor/")
    assert user.verdict("vendor/notes.txt") == "allow"
    assert user.scope("vendor/quartz/lib.py") == "vendor/quartz"
    assert user.verdict("vendor/quartz/new", "write", creates=True, disposable=True) == "ask"
    user.task("update quartz")
    assert user.verdict("vendor/quartz/lib.py") == "allow"


def test_an_agent_started_in_the_inner_repository_is_not_at_home_in_the_outer(desk):
    user = desk(NESTED)
    user.task("", start="vendor/quartz")
    assert [user.verdict(name) for name in ("vendor/quartz/lib.py", "src/app.py")] == ["allow", "ask"]


def test_submodules_and_worktrees_are_related(desk):
    links = {"sub": "../.git/modules/sub", "tree": "../.git/worktrees/tree", "stranger": "/elsewhere/.git"}
    user = desk(REPOSITORY | {f"{name}/.git": f"gitdir: {target}\n" for name, target in links.items()})
    user.task("", start="sub")
    assert [user.verdict(f"{name}/file") for name in (*links, "src")] == ["allow", "allow", "ask", "allow"]


def test_outside_the_workspace_only_its_git_directory_is_served(repository):
    repository.restart(git_dirs=[repository.path("../main/.git")])
    repository.rule("allow", "..")
    assert repository.verdict("../main/.git/index", "write") == "allow"
    assert repository.verdict("../main/file") == repository.verdict("../work2/file") == "deny"


def test_outside_a_repository_each_folder_is_an_area(practice):
    practice.task("")
    assert practice.verdict("todo.txt", "write") == "allow"
    assert practice.scope("templates/letter.md") == "templates"
    assert practice.scope(OKAFOR) == "matters/okafor-v-bright"
    practice.task("", start="matters/okafor-v-bright")
    assert practice.verdict("matters/okafor-v-bright/new.txt", "write", creates=True) == "allow"
    assert practice.verdict("todo.txt") == "ask"


def test_what_an_agent_made_in_the_start_directory_stays_open(practice):
    practice.task("")
    assert practice.verdict("out/a.txt") == "ask"
    assert not practice.open("out", "write", creates=True, kind="folder")
    write_files(practice.workspace, {"out/a.txt": ""})
    practice.made.add("out")
    assert practice.verdict("out/b.txt", "write", creates=True) == "allow"
    practice.task("")
    assert practice.verdict("out/a.txt") == "allow"


def test_an_agents_git_init_does_not_merge_areas(desk):
    user = desk(PRACTICE | {".git/HEAD": ""})
    user.made.add(".git")
    user.task("")
    assert user.verdict(OKAFOR) == "ask"


def test_an_agents_files_do_not_turn_a_folder_of_areas_into_one(desk):
    padding = {f"matters/{number}.txt": "" for number in range(20)}
    user = desk(PRACTICE | padding)
    user.made.update(padding)
    user.task("tidy up matters")
    assert user.verdict(OKAFOR) == "ask"
    user.task("")
    assert user.scope(OKAFOR) == "matters/okafor-v-bright"


def test_removing_a_nested_git_does_not_merge_areas(desk):
    user = desk(NESTED)
    user.task("delete vendor/quartz")
    assert not user.open("vendor/quartz/.git", "delete", kind="folder")
    shutil.rmtree(user.path("vendor/quartz/.git"))
    user.restart()
    user.task("")
    assert user.verdict("vendor/quartz/lib.py") == "ask"


def test_an_agents_clone_is_at_home_but_a_repository_that_it_moved_is_not(desk):
    user = desk(NESTED | {"vendor/quartz/.git/HEAD": "ref"})
    user.made.add("vendor")
    user.task("")
    assert user.verdict("vendor/quartz/lib.py") == "allow"
    assert user.verdict("vendor/quartz/lib.py", origins=["old/quartz/lib.py"]) == "ask"


def test_an_empty_placeholder_named_git_is_no_repository(repository):
    for name in (".git/.git", "src/.git"):
        os.mkdir(repository.path(name))
        repository.made.add(name)
    repository.task("", start="src")
    assert repository.verdict(".git/objects/a", origins=[".git/objects/tmp"]) == "allow"
    assert repository.verdict("src/new.py", origins=["src/app.py"]) == "allow"
    assert find_workspace(repository.path("src")) == str(repository.workspace)


def test_a_workspace_inside_a_repository_is_all_home(repository):
    assert home_area(repository.path("src/util"), repository.path("src")) == repository.path("src")


def test_a_git_that_is_a_pipe_holds_nothing_up(practice):
    os.mkfifo(practice.path(".git"))
    practice.task("the Okafor matter")
    assert practice.verdict("templates/letter.md") == "ask"
