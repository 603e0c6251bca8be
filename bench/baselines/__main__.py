"""Runs the paper's baselines and this twin against a real model, after printing the expected cost.

    ANTHROPIC_API_KEY=... python -m bench.baselines [--persona NAME] [--judge NAME] [--yes]

The model, its address and the key's source are the user's settings. Only made-up persona data is sent.
The estimate comes from a dry run with a script that allows everything, and takes no credit for caching.
"""

from collections.abc import Sequence
from dataclasses import replace

import click
import trio

from bench.baselines.afresh import AfreshTwin
from bench.baselines.judges import HistoryJudge, JudgedPolicy, PatternPolicy, StaticJudge
from bench.claude.meter import Meter
from bench.claude.scripted import EVERY_EARLIER_TASK, Script
from bench.personas.__main__ import PERSONAS, table
from bench.personas.trial import Results, trial
from pincerfs.config.claude import model_settings
from pincerfs.config.settings import load_settings
from twin.claude.adviser import twin_with_claude
from twin.errors import Problem
from twin.votes.content.vote import ContentVote

JUDGES = {
    "static judge": StaticJudge,
    "judge with history": HistoryJudge,
    "policy by pattern": PatternPolicy,
    "policy by judge": JudgedPolicy,
    "twin asked afresh": AfreshTwin,
    "twin": twin_with_claude,
    "twin, P2": twin_with_claude,
}
BYTES_A_TOKEN = 3
OUTPUT_TOKENS_A_CALL = 300


@click.command(help=__doc__)
@click.option(
    "--persona", "personas", type=click.Choice(list(PERSONAS)), multiple=True, default=list(PERSONAS)
)
@click.option("--judge", "judges", type=click.Choice(list(JUDGES)), multiple=True, default=list(JUDGES))
@click.option("--seed", default=100)
@click.option("--input-price", default=0.10, show_default=True, help="Dollars a million tokens.")
@click.option("--output-price", default=0.50, show_default=True, help="Dollars a million tokens.")
@click.option("--yes", is_flag=True, help="Do not ask before spending.")
def main(
    personas: Sequence[str],
    judges: Sequence[str],
    seed: int,
    input_price: float,
    output_price: float,
    yes: bool,
) -> None:
    settings, content = (
        replace(model_settings(load_settings()), deadline=120, daily_tokens=10**12),
        ContentVote(),
    )

    def run(persona: str, judge: str, script: Script | None) -> tuple[Results, Meter]:
        results, meter = Results(), Meter(replace(settings, content_sees_policy=judge.endswith("P2")), script)
        trio.run(trial, PERSONAS[persona], meter.factory(JUDGES[judge]), content, seed, results)
        return results, meter

    total = 0.0
    for judge in judges:
        meters = [run(persona, judge, Script(EVERY_EARLIER_TASK))[1] for persona in personas]
        calls = sum(meter.calls.total() for meter in meters)
        tokens = sum(meter.bytes for meter in meters) // BYTES_A_TOKEN
        total += (dollars := (tokens * input_price + calls * OUTPUT_TOKENS_A_CALL * output_price) / 1e6)
        print(f"{judge:20} {calls:8,} calls {tokens:14,} tokens in  ${dollars:,.2f}", flush=True)
    print(f"Expected cost with {settings.model}: about ${total:,.2f}")
    try:
        settings.read_key()
    except Problem as problem:
        raise click.ClickException(str(problem)) from None
    if not yes:
        click.confirm("Go on?", abort=True)

    for persona in personas:
        outcomes = {judge: run(persona, judge, None) for judge in judges}
        print(table(persona, {judge: results for judge, (results, _) in outcomes.items()}))
        for judge, (_, meter) in outcomes.items():
            print(f"{judge}: {meter.calls.total():,} calls, {meter.bytes:,} bytes", flush=True)
            for cause, count in meter.failures.items():
                print(f"  {count:,} failed, and counted as refusals: {cause}")


if __name__ == "__main__":
    main()
