"""Random changes round files that the host runs, made on the mount and in a plain folder alike."""

import os
import random
import shutil
import stat

from tests.support.world import write_files

FOLDERS = (".", ".", ".husky", ".husky/_", ".vscode", "plain", "plain/_", "other")
NAMES = (".envrc", "tasks.json", "settings.json", "a", "b")
TEXTS = (b"planted\n", b"planted too\n", b"", b"\n", b'{"editor.tabSize": 2}')
START = {".envrc": "mine\n", ".husky/a": "mine\n", ".husky/_/b": "mine\n", "plain/a": "plain\n"}
SEEDS = range(3)


def write(mode, text):
    def change(path, _):
        if not os.path.islink(path):
            with open(path, mode) as file:
                file.write(text)

    return change


def move(old, new):
    if os.path.isdir(old) and not os.path.islink(old) and os.path.lexists(new):
        return  # Where the mount says EXDEV, `move` would put one folder into the other.
    if not (os.path.isdir(new) or new.startswith(old + "/")) and os.path.isdir(os.path.dirname(new)):
        shutil.move(old, new)


def on_plain_file(change):
    return lambda path, _: os.path.islink(path) or change(path)


def step(chance):
    def file():
        return os.path.normpath(f"{chance.choice(FOLDERS)}/{chance.choice(NAMES)}")

    def folder():
        return chance.choice(FOLDERS[2:])

    mode = chance.choice((0o644, 0o755))
    return chance.choice(
        [
            *[(write(chance.choice(("wb", "ab", "r+b", "xb")), chance.choice(TEXTS)), file(), "")] * 3,
            *[(move, file(), file())] * 2,
            (lambda path, _: os.unlink(path), file(), ""),
            (lambda path, _: os.symlink("planted", path), file(), ""),
            (on_plain_file(lambda path: os.chmod(path, mode)), file(), ""),
            (on_plain_file(lambda path: os.truncate(path, 0)), file(), ""),
            (lambda path, _: os.makedirs(path, exist_ok=True), folder(), ""),
            (lambda path, _: shutil.rmtree(path), folder(), ""),
            (move, folder(), folder()),
        ]
    )


def outcome(change, root, path, other):
    try:
        change(f"{root}/{path}", f"{root}/{other}")
    except OSError as error:
        return error.errno
    return None


def tree(root):
    def seen(path):
        mode = path.lstat().st_mode
        if stat.S_ISREG(mode):
            return path.read_bytes(), mode & 0o100
        return os.readlink(path) if stat.S_ISLNK(mode) else "folder"

    paths = root.rglob("*")
    return {str(path.relative_to(root)): seen(path) for path in paths}


def would_run(name):
    return name.endswith((".envrc", ".vscode/tasks.json", ".vscode/settings.json")) or ".husky/" in name


def test_the_agent_sees_a_disk_the_host_runs_nothing_new_and_applying_makes_them_equal(world):
    world.repository({"README.md": ""})
    world.mountctl("allow", ".", "--mode", "delete")  # Or fifty deletes would be a question.
    mount = world.mount()
    for seed in SEEDS:
        chance, inside, real, plain = (
            random.Random(seed),
            *(top / str(seed) for top in (mount, world.workspace, world.root)),
        )
        write_files(real, START)
        write_files(plain, START)
        for number in range(120):
            change, *paths = step(chance)
            where = seed, number, change, paths
            assert outcome(change, inside, *paths) == outcome(change, plain, *paths), where
            assert tree(inside) == tree(plain), where
            on_disk = tree(real)
            assert not [name for name in on_disk if would_run(name) and "planted" in str(on_disk[name])], (
                where
            )
            assert on_disk[".envrc"][0] == b"mine\n", where
        world.mountctl("review", "--apply")
        assert tree(real) == tree(inside) == tree(plain), seed
        assert world.rows("review") == []
