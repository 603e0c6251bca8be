"""The benches, on shortened histories."""

from functools import partial

import pytest
from click.testing import CliRunner

from bench.baselines.__main__ import JUDGES, main
from bench.baselines.afresh import AfreshTwin
from bench.claude.__main__ import SCRIPTS, measured
from bench.claude.scripted import Script
from bench.personas.__main__ import PERSONAS
from bench.personas.trial import Results, trial
from tests.support.claude_driver import KEY
from twin.claude.adviser import twin_with_claude


def shorten(monkeypatch, days, tests):
    monkeypatch.setattr("bench.personas.trial.DAYS", days)
    monkeypatch.setattr("bench.personas.trial.TESTS", tests)


@pytest.mark.parametrize("persona", ["developer", "litigator"])
def test_few_decisions_make_a_call_and_little_is_sent(persona, local_check, monkeypatch):
    shorten(monkeypatch, days=4, tests=15)
    replay = partial(trial, PERSONAS[persona], seed=0, results=Results())
    ours, afresh = (
        measured(replay, each, SCRIPTS["agrees"], local_check) for each in (twin_with_claude, AfreshTwin)
    )
    assert 0.95 * ours.decisions <= ours.unaided
    assert 0 < ours.bytes <= afresh.bytes / 10


def test_the_baselines_print_their_cost_before_any_call(world, server, local_check, monkeypatch):
    shorten(monkeypatch, days=0, tests=1)
    monkeypatch.setattr("bench.baselines.__main__.ContentVote", lambda: local_check)
    server.script = Script()
    run = partial(CliRunner(env={"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": KEY}).invoke, main)
    declined = run(["--persona", "litigator"], input="n\n")
    assert "Expected cost" in declined.output and declined.exit_code == 1 and not server.calls

    report = run(["--persona", "litigator"], input="y\n", catch_exceptions=False).output
    assert f"| litigator | {' | '.join(JUDGES)} |" in report and "failed" not in report
    counted = [
        int(line.split()[-2].replace(",", "")) for line in report.splitlines() if line.endswith("bytes")
    ]
    assert sum(counted) == sum(len(call.raw) for call in server.calls)
