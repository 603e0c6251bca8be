"""An installer fills a new dependency folder on the disk itself, and every promise still holds."""

import os
import stat
import subprocess
import tarfile

import pytest

from tests.support.world import eventually, made_up_secret

# It goes by the name of an installer, reads commands, and answers each with one line.
INSTALLER = """
import os, sys
os.listdir("node_modules")
def direct(): return os.stat("node_modules").st_dev != os.stat(".").st_dev
for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except OSError as error:
        print(type(error).__name__, error.errno, flush=True)
"""


@pytest.fixture
def project(world):
    world.repository(
        {".gitignore": "node_modules\n", "npm": INSTALLER, "mine.txt": "mine"}, {"id.txt": made_up_secret()}
    )
    return world


def installer(world, before="mkdir node_modules"):
    script = f"{before}; python3 npm install; sleep 100"
    process = world.start("mountctl", "run", "--", "sh", "-c", script, stdin=subprocess.PIPE)

    def ask(line):
        process.stdin.write(f"{line}\n")
        process.stdin.flush()
        return process.stdout.readline().strip()

    return ask


def test_an_unpack_can_be_removed_repeated_shown_and_undone(project):
    source = project.root / "package"
    source.mkdir()
    for number in range(200):
        (source / f"{number}.js").write_text(f"module.exports = {number}\n")
    (source / "0.js").chmod(0o4755)
    with tarfile.open(project.workspace / "package.tar", "w") as archive:
        archive.add(source, "package")
    unpack = "mkdir node_modules && tar xpf package.tar --no-same-owner -C node_modules"
    # On an overloaded machine the bind outlasts the installer by a moment.
    remove = "timeout 5 sh -c 'until rm -rf node_modules; do sleep 0.1; done'"
    done = project.run(f"{unpack} && {remove} && {unpack} && cat node_modules/package/7.js", check=True)

    assert done.stdout == "module.exports = 7\n"
    assert not any("8.js" in row["path"] for row in project.rows("log", "--mode", "write")), (
        "it went through the mount"
    )
    assert stat.S_IMODE(os.stat(project.workspace / "node_modules/package/0.js").st_mode) == 0o755
    assert "node_modules" in project.mountctl("diff").stdout
    (project.workspace / "node_modules/later.txt").write_text("the user's")
    undone = project.mountctl("undo", "--yes", check=False)
    assert os.listdir(project.workspace / "node_modules") == ["later.txt"], undone
    assert not list(project.workspace.glob(".pincerfs-*"))


def test_nothing_crosses_the_edge_and_a_kept_descriptor_dies_with_the_grant(project):
    ask = installer(project)
    assert ask("direct()") == "True"
    assert ask("os.rename('id.txt', 'node_modules/id.txt')") == "OSError 18"
    assert ask("open('node_modules/../id.txt').read()") == "PermissionError 13"
    ask("os.mkdir('node_modules/sub'), open('node_modules/sub/a.js', 'w').write('a')")
    kept = ask("os.open('node_modules/sub', os.O_RDONLY)")
    assert ask(f"os.listdir({kept})") == "['a.js']"

    project.mountctl("deny", "node_modules/sub/notes.txt")
    project.write({"node_modules/sub/notes.txt": "private"})
    assert ask("direct()") == "False"
    assert ask(f"os.open('notes.txt', os.O_RDONLY, dir_fd={kept})") == "FileNotFoundError 2"
    assert ask("open('node_modules/sub/notes.txt').read()") == "PermissionError 13"
    assert ask("open('node_modules/sub/a.js').read()") == "a"


def test_a_process_that_outlives_the_installer_loses_what_it_kept(project):
    ask = installer(project)
    ask("os.mkdir('node_modules/sub')")
    kept = ask("os.open('node_modules/sub', os.O_RDONLY)")
    before = os.stat(project.workspace / "node_modules/sub").st_ino
    assert ask("os.fork() and os._exit(0)") == "0"
    eventually(lambda: os.stat(project.workspace / "node_modules/sub").st_ino != before, 40)
    project.write({"node_modules/sub/notes.txt": "private"})
    assert ask(f"os.open('notes.txt', os.O_RDONLY, dir_fd={kept})") == "FileNotFoundError 2"


@pytest.mark.parametrize(
    "before",
    [
        "mkdir node_modules; mv mine.txt node_modules",
        "mkdir node_modules; ln mine.txt node_modules/link",
        ":",
    ],
)
def test_a_folder_with_anything_of_the_users_stays_behind_the_gate(project, before):
    if before == ":":
        (project.workspace / "node_modules").mkdir()
    assert installer(project, before)("direct()") == "False"


def test_a_folder_that_holds_a_submodule_stays_behind_the_gate(project):
    add = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),node_modules/x"
    assert installer(project, f"mkdir node_modules; {add}")("direct()") == "False"


def test_a_repository_planted_there_is_never_a_submodule(project):
    add = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),node_modules/x"
    ask = installer(project)
    assert ask("os.makedirs('node_modules/x/.git')") == "None"
    assert ask(f"os.system('{add}') != 0") == "True"
    assert ask("os.system('touch new; git add new')") == "0"
    ask("os.fork() and os._exit(0)")
    eventually(lambda: not (project.workspace / "node_modules/x/.git").exists())


def test_a_secret_touched_during_an_install_and_moved_in_later_stays_closed(project):
    secret = made_up_secret()
    project.write({"private/id.txt": secret})
    install = "echo \"os.chmod('private/id.txt', 0o600), direct()\" | python3 npm install"
    move = "until python3 -c \"import os; os.rename('private', 'node_modules/private')\"; do sleep 0.1; done"
    done = project.run(f"mkdir node_modules; {install}; {move}; echo moved; cat node_modules/private/id.txt")
    assert done.stdout == "(None, True)\nmoved\n"
