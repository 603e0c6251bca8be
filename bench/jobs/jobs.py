"""What is timed. Each script runs at the top of its project, with $TREES and $PYTHON set."""

from typing import NamedTuple

from bench.filesystem.trees import GIT


class Job(NamedTuple):
    name: str
    tree: str
    script: str
    is_build: bool = True
    """An install, a build or a test run: these make up the mean."""


WHEELS = "--no-index --find-links $TREES/wheels -r requirements.txt"
JOBS = [
    Job("npm ci", "web", "npm ci -s --offline --no-audit --ignore-scripts --cache ~/caches/npm"),
    Job(
        "pnpm install",
        "web",
        "$TREES/tools/node_modules/.bin/pnpm -s install --offline --ignore-scripts --store-dir ~/caches/pnpm",
    ),
    Job("venv and pip", "service", f"$PYTHON -m venv .venv && .venv/bin/pip -q install {WHEELS}"),
    Job("uv", "service", f"uv -q venv --python $PYTHON && uv -q pip install {WHEELS}"),
    Job(
        "unpack", "service", "mkdir node_modules && tar xf $TREES/stdlib.tar -C node_modules --no-same-owner"
    ),
    Job(
        "lint and bundle",
        "installed",
        "node_modules/.bin/eslint main.js && node_modules/.bin/esbuild --bundle main.js --outdir=dist",
    ),
    Job("cargo build", "crate", "cargo build -q --offline"),
    Job(
        "C build",
        "brotli",
        "mkdir build && cd build && ls ../c/common/*.c ../c/dec/*.c ../c/enc/*.c ../c/tools/*.c"
        " | xargs -P2 -n1 cc -c -I../c/include && cc *.o -lm",
    ),
    Job(
        "test suite",
        "django",
        "PYTHONPATH=.:$TREES/support $PYTHON tests/runtests.py --parallel 1 basic lookup queries aggregation",
    ),
    Job(
        "search and edit",
        "django",
        f"""
        rg -n --no-messages 'def slugify' | grep -q text.py
        rg -l --no-messages slugify tests | grep -q test_text
        rg -l --no-messages Truncator django | grep -q text.py
        sed -i '$a # edited' django/utils/text.py django/utils/html.py
        {GIT} commit -qam edit
        """,
        is_build=False,
    ),
    Job("search 200,000 files", "large", "rg -l --no-messages import | grep -c .", is_build=False),
]
