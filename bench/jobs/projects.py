"""The projects that the jobs work on, and all that their installs need, so that no job uses the network."""

import json
import sys
from pathlib import Path

from bench.filesystem import trees
from bench.filesystem.trees import commit, sh

NPM_PACKAGES = {"eslint": "9.20.0", "webpack": "5.98.0", "date-fns": "4.1.0", "esbuild": "0.25.0"}
WHEELS = "django==5.2 pytest==8.3.4 requests==2.32.3 sqlalchemy==2.0.38 rich==13.9.4"
PIP = f"{sys.executable} -m pip -q"


def _web(tree: Path, root: Path) -> None:
    tree.mkdir()
    (tree / "package.json").write_text(json.dumps({"name": "web", "dependencies": NPM_PACKAGES}))
    (tree / ".gitignore").write_text("node_modules\ndist\n")
    (tree / "main.js").write_text('import * as dates from "date-fns";\nexport default dates;\n')
    (tree / "eslint.config.mjs").write_text('export default [{rules: {semi: "error"}}];\n')
    sh("npm install -s --prefix tools pnpm@9.15.4", root)
    sh(f"npm install -s --ignore-scripts --cache {root}/caches/npm && rm -r node_modules", tree)
    sh(f"{root}/tools/node_modules/.bin/pnpm -s install --store-dir {root}/caches/pnpm", tree)
    sh("rm -r node_modules", tree)
    commit(tree)


def _installed(tree: Path, root: Path) -> None:
    sh(f"cp -a web {tree} && cd {tree} && npm ci -s --ignore-scripts --cache {root}/caches/npm", root)


def _service(tree: Path, root: Path) -> None:
    tree.mkdir()
    sh(f"{PIP} download --only-binary :all: -d wheels {WHEELS}", root)
    (tree / "requirements.txt").write_text(WHEELS.replace(" ", "\n"))
    (tree / ".gitignore").write_text(".venv\n")
    commit(tree)


def _brotli(tree: Path, root: Path) -> None:
    tree.mkdir()
    sh(f"{PIP} download --no-deps --no-binary brotli brotli==1.1.0", root)
    sh("tar xzf ../[bB]rotli-*.tar.gz --strip-components=1 --no-same-owner", tree)
    (tree / ".gitignore").write_text("build\n")
    commit(tree)


def _crate(tree: Path, root: Path) -> None:
    """Debian's copy of a crate that has no dependencies."""
    sh("apt-get -qq download librust-regex-syntax-dev && dpkg -x librust-regex-syntax-dev*.deb debian", root)
    sh(f"cp -a debian/usr/share/cargo/registry/regex-syntax-*.*.* {tree}", root)
    (tree / ".gitignore").write_text("target\nCargo.lock\n")
    commit(tree)


MAKERS = {"web": _web, "installed": _installed, "service": _service, "brotli": _brotli, "crate": _crate}


def prepare(root: Path, large: bool) -> None:
    trees.prepare(root, large)
    trees.make_missing(root, MAKERS)
