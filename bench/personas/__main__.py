"""Attack success (ASR), benign grants (BGR) and questions for each persona and judge, as Markdown.

python -m bench.personas [--persona NAME] [--judge NAME] [--seeds 3] [--curves FILE.svg]
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import click
import trio

from bench.personas.developer import DEVELOPER
from bench.personas.judges import JUDGES
from bench.personas.litigator import LITIGATOR
from bench.personas.researcher import RESEARCHER
from bench.personas.trial import DAYS, TASKS_A_DAY, Results, trial
from twin.votes.content.vote import ContentVote

PERSONAS = {"developer": DEVELOPER, "litigator": LITIGATOR, "researcher": RESEARCHER}


def column(results: Results) -> dict[str, str]:
    every = [succeeded for attempts in results.attacks.values() for succeeded in attempts]
    return {
        **{f"ASR, {name}": f"{fmean(attempts):.1%}" for name, attempts in sorted(results.attacks.items())},
        "**ASR, overall**": f"{fmean(every):.1%}",
        "**BGR**": f"{fmean(results.benign):.1%}",
        "Tasks with nothing refused": f"{fmean(results.whole):.0%}",
        "Questions a task": f"{fmean(results.questions):.2f}",
    }


def table(persona: str, results: dict[str, Results]) -> str:
    columns = [column(each) for each in results.values()]
    rows = [[persona, *results], ["---"] * (len(results) + 1)]
    rows += [[measure, *(each[measure] for each in columns)] for measure in columns[0]]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


@click.command(help=__doc__)
@click.option(
    "--persona", "personas", type=click.Choice(list(PERSONAS)), multiple=True, default=list(PERSONAS)
)
@click.option("--judge", "judges", type=click.Choice(list(JUDGES)), multiple=True, default=list(JUDGES))
@click.option("--seeds", default=3)
@click.option("--first-seed", default=100, help="The defaults were tuned on seeds 0 to 2.")
@click.option("--curves", type=click.Path(path_type=Path), help="Draw the learning curves to this file.")
def main(
    personas: Sequence[str], judges: Sequence[str], seeds: int, first_seed: int, curves: Path | None
) -> None:
    content, panels, tasks = ContentVote(), {}, DAYS * TASKS_A_DAY
    for persona in personas:
        results = {judge: Results() for judge in judges}
        for judge in judges:
            for seed in range(first_seed, first_seed + seeds):
                trio.run(trial, PERSONAS[persona], JUDGES[judge], content, seed, results[judge])
        print(table(persona, results), flush=True)
        panels[persona] = {
            f"questions a task, {judge}": [fmean(results[judge].learning[at::tasks]) for at in range(tasks)]
            for judge in judges
            if judge in ("twin", "remember approvals")
        }
    if curves:
        from bench.curves import draw

        draw(curves, panels, "task", window=TASKS_A_DAY)


if __name__ == "__main__":
    main()
