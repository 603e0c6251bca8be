"""What is timed. Each script runs at the top of its tree, with $TREES and $PYTHON set."""

from typing import NamedTuple

from bench.filesystem.trees import BIG_FILE_MB, GIT


class Workload(NamedTuple):
    name: str
    tree: str
    script: str


# A closed file makes rg exit with 2; the match that is looked for shows that the search ran.
SEARCH = "rg -l --no-messages import | grep -c ."
STATUS = "git --no-optional-locks status --porcelain"
FIND = "find . -size +20k"
AGENT_JOB = f"""
    rg -n --no-messages 'def slugify' | grep -q text.py
    rg -l --no-messages slugify tests | grep -q test_text
    git status --short && git log --oneline -5 && cat django/utils/text.py tests/utils_tests/test_text.py
    sed -i '$a # edited' django/utils/text.py django/utils/html.py
    $PYTHON -m compileall -q django/utils
    PYTHONPATH=.:$TREES/support $PYTHON tests/runtests.py --parallel 1 basic utils_tests.test_text 2>&1
    git diff && {GIT} commit -qam edit
"""

WORKLOADS = [
    Workload("git status", "stdlib", STATUS),
    Workload("rg", "stdlib", SEARCH),
    Workload("find", "stdlib", FIND),
    Workload("git status, Django", "django", STATUS),
    Workload("rg, Django", "django", SEARCH),
    Workload(
        "load Django",
        "django",
        "PYTHONPATH=$TREES/support $PYTHON -c 'import django.test, django.contrib.admin.options'",
    ),
    Workload(
        "load ESLint and webpack", "node", """node -e 'require("eslint"); require("webpack").Compiler'"""
    ),
    Workload(
        "unpack and delete",
        "stdlib",
        "mkdir new && tar xf $TREES/stdlib.tar -C new --no-same-owner && rm -r new",
    ),
    Workload(f"read {BIG_FILE_MB} MB", "node", "dd if=big.bin of=/dev/null bs=1M status=none"),
    Workload(
        f"write {BIG_FILE_MB} MB",
        "node",
        f"dd if=/dev/zero of=new bs=1M count={BIG_FILE_MB} status=none && rm new",
    ),
    Workload(
        "pip install",
        "stdlib",
        "mkdir new && TMPDIR=$PWD/new $PYTHON -I -m pip -q install --no-deps --no-index --no-compile"
        " --root-user-action ignore --target new/site $TREES/[dD]jango-*.whl && rm -r new",
    ),
    Workload("agent-like job", "django", AGENT_JOB),
    Workload("git status, 200,000 files", "large", STATUS),
    Workload("find, 200,000 files", "large", FIND),
    Workload("rg, 200,000 files", "large", SEARCH),
]
