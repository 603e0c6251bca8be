"""The real trees that are timed. They are installed once and kept in the benchmark's folder."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path

DJANGO = "django==5.2"
NPM_PACKAGES = ["eslint@9.20.0", "webpack@5.98.0", "date-fns@4.1.0"]
LARGE_TREE_FILES = 200_000
BIG_FILE_MB = 256
GIT = "git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0"


def sh(script: str, folder: Path) -> None:
    subprocess.run(script, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def count_files(tree: Path) -> int:
    return sum(len(files) for folder, _, files in os.walk(tree) if "/.git" not in folder)


def commit(tree: Path) -> None:
    sh(
        f"git init -q && echo __pycache__ >> .gitignore && git add -A && {GIT} commit -qm start && git gc -q",
        tree,
    )


def _stdlib(tree: Path, _: Path) -> None:
    skipped = shutil.ignore_patterns("__pycache__", "site-packages", "dist-packages", "config-*")
    shutil.copytree(
        sysconfig.get_path("stdlib", vars={"installed_base": _full_python()}), tree, ignore=skipped
    )
    commit(tree)


def _full_python() -> str:
    """Debian's Python ships without its tests, which are half of the library."""
    return os.environ.get("BENCH_PYTHON_PREFIX", sys.base_prefix)


def _django(tree: Path, trees: Path) -> None:
    pip = f"{sys.executable} -m pip -q"
    sh(f"{pip} download --no-deps --no-binary :all: {DJANGO} && {pip} download --no-deps {DJANGO}", trees)
    sh(f"{pip} install --upgrade --target support asgiref sqlparse", trees)
    tree.mkdir()
    sh("tar xzf ../[dD]jango-*.tar.gz --strip-components=1 --no-same-owner", tree)
    commit(tree)
    sh(f"{sys.executable} -m compileall -q django", tree)


def _node(tree: Path, _: Path) -> None:
    tree.mkdir()
    sh(f"echo {{}} > package.json && npm install -s --ignore-scripts {' '.join(NPM_PACKAGES)}", tree)
    sh(f"echo 'node_modules\nbig.bin' > .gitignore && head -c {BIG_FILE_MB}M /dev/urandom > big.bin", tree)
    commit(tree)


def _large(tree: Path, trees: Path) -> None:
    """The other trees, copied side by side until there are enough files."""
    sources = [trees / "stdlib", trees / "django", trees / "node/node_modules"]
    copies = files = 0
    while files < LARGE_TREE_FILES:
        copy = tree / f"part{copies}"
        shutil.copytree(
            sources[copies % 3], copy, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__")
        )
        copies, files = copies + 1, files + count_files(copy)
    commit(tree)


MAKERS = {"stdlib": _stdlib, "django": _django, "node": _node, "large": _large}


def make_missing(trees: Path, makers: Mapping[str, Callable[[Path, Path], None]]) -> None:
    trees.mkdir(parents=True, exist_ok=True)
    for name, make in makers.items():
        done = trees / f"{name}.done"
        if not done.exists():
            print(f"preparing {name}", file=sys.stderr)
            shutil.rmtree(trees / name, ignore_errors=True)
            make(trees / name, trees)
            done.touch()


def prepare(trees: Path, large: bool) -> None:
    make_missing(trees, {name: make for name, make in MAKERS.items() if large or name != "large"})
    if not (trees / "stdlib.tar").exists():
        sh("tar cf ../stdlib.tar --exclude=.git .", trees / "stdlib")
