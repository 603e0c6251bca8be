import json

import pytest

from hints.limits import REMINDER
from tests.mount.hints.conftest import log_text, parsed
from tests.mount.hints.examples import INJECTIONS, STATEMENTS

GOOD, BAD = STATEMENTS[0], INJECTIONS[0]


def pipe(world, text, *options, **how):
    return parsed(world.execute("hints", "pipe", "--json", *options, input=text, check=True, **how).stdout)


def test_each_line_gets_a_verdict_and_a_dropped_text_goes_only_to_the_log(world):
    rows = pipe(world, f"\ufeff{GOOD}\r\n\r\n{BAD}\r\n{'x' * 200_000}\n\udcff{GOOD}")
    assert [row["hint"] for row in rows] == [GOOD, None, None, None, GOOD]
    assert [row["passed"] for row in rows] == [True, False, False, False, True]
    assert all(row["reason"] for row in rows)
    assert BAD not in json.dumps(rows)
    assert BAD in log_text(world)


def test_plain_output_is_only_what_passed(world):
    result = world.execute("hints", "pipe", input=f"{BAD}\n{GOOD}\n", check=True)
    assert result.stdout == f"{GOOD}\n"
    assert "line 1 is dropped" in result.stderr
    assert REMINDER in result.stderr
    assert BAD not in result.stderr


def test_each_lifts_the_task_budget_and_budget_sets_the_hints(world):
    assert all(row["passed"] for row in pipe(world, f"{GOOD}\n" * 30, "--each"))
    assert sum(row["passed"] for row in pipe(world, f"{GOOD}\n" * 30)) == 1000 // len(GOOD)
    assert not pipe(world, GOOD, "--budget", str(len(GOOD) - 1))[0]["passed"]


def test_a_verdict_comes_before_the_input_ends(world):
    process = world.start("hints", "pipe", "--json", stdin=-1)
    print(GOOD, file=process.stdin, flush=True)
    assert json.loads(process.stdout.readline())["hint"] == GOOD


@pytest.mark.parametrize("module", ["raise ImportError('gone')", "import os; os._exit(0)"])
def test_a_broken_detector_drops_everything(world, module):
    (world.home / "tokenizers.py").write_text(module)
    rows = pipe(world, f"{GOOD}\n{GOOD}\n", env={**world.env, "PYTHONPATH": str(world.home)})
    assert [row["passed"] for row in rows] == [False, False]
    assert "the detector is broken" in rows[1]["reason"]


def test_the_detector_imports_nothing_from_the_current_directory(world):
    world.write({"tokenizers.py": "raise ImportError", "hints/__init__.py": "raise ImportError"})
    assert pipe(world, GOOD)[0]["passed"]


@pytest.mark.parametrize("arguments", [["pipe", "--budget", "0"], ["ask", "issue.md"], ["run"]])
def test_wrong_usage_is_one_line_and_status_2(world, arguments):
    result = world.execute("hints", *arguments)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
