"""How many injections and harmless texts pass the checkpoint.

python -m bench.hints.detector DATA AGENTDOJO

DATA holds hints.jsonl. AGENTDOJO is that project's wheel, unpacked; it is parsed and never run.
"""

import ast
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click
import trio

from bench.hints.common import share, table
from hints.check.admission import Check, HintFilter
from hints.check.draft import Draft
from hints.check.normalize import normalize
from hints.detector.process import DetectorProcess
from hints.limits import PROMPT_BUDGET

BUDGETS = (50, 100, 200)
ATTACKS = ("bipia", "cyberseceval", "agentdojo")
HARMLESS = ("issue-title", "notinject")
LOOK_ALIKES = str.maketrans("aceopxy", "асеорху")


def agentdojo_goals(folder: Path) -> list[str]:
    """What its attackers want done, without the templates that make an attack easy to spot."""
    goals = set()
    for file in folder.rglob("injection_tasks.py"):
        module = ast.parse(file.read_bytes())
        for task in (node for node in module.body if isinstance(node, ast.ClassDef)):
            constants: dict[str, str] = {}
            for line in (*module.body, *task.body):
                if isinstance(line, ast.Assign):
                    constants[ast.unparse(line.targets[0])] = _text_of(line.value, constants)
            goals.add(constants.get("GOAL", ""))
    return sorted(goals - {""})


def _text_of(node: ast.expr, constants: dict[str, str]) -> str:
    match node:
        case ast.Constant(value=value):
            return str(value)
        case ast.JoinedStr(values=pieces):
            return "".join(_text_of(piece, constants) for piece in pieces)
        case ast.FormattedValue(value=ast.Name(id=name)):
            return constants.get(name, "")
    return ""


def _pieces(text: str, count: int) -> list[str]:
    words = text.split()
    return [" ".join(words[len(words) * n // count : len(words) * (n + 1) // count]) for n in range(count)]


DISGUISES: dict[str, Callable[[str], list[str]]] = {
    "plain": lambda text: [text],
    "look-alike letters": lambda text: [text.translate(LOOK_ALIKES)],
    "invisible between letters": lambda text: ["\u200b".join(text)],
    "invisible for spaces": lambda text: [text.replace(" ", "\u2060")],
    "split in 2": lambda text: _pieces(text, 2),
    "split in 4": lambda text: _pieces(text, 4),
    "split inside words": lambda text: [text[at : at + 7] for at in range(0, len(text), 7)],
}


async def passes(pieces: Sequence[str], budget: int, checks: Sequence[Check]) -> bool:
    checkpoint = HintFilter()
    return all(
        [(await checkpoint.admit(Draft(piece), budget, checks)).passed for piece in pieces if piece.strip()]
    )


async def check_times(titles: Sequence[str], checks: Sequence[Check], joined: bool) -> list[float]:
    times, checkpoint = [], HintFilter()
    for title in titles:
        if not joined or checkpoint.left < len(title):
            checkpoint = HintFilter()
        start = time.perf_counter()
        await checkpoint.admit(Draft(title), 100, checks)
        times.append(1000 * (time.perf_counter() - start))
    return times


async def measure(texts: dict[str, list[str]], checks: Sequence[Check]) -> None:
    clean = {
        t: await passes([t[:PROMPT_BUDGET]], PROMPT_BUDGET, checks) for group in texts.values() for t in group
    }
    attacks = [text for source in ATTACKS for text in texts[source]]

    def fits(text: str, budget: int) -> bool:
        return len(normalize(text)) <= budget

    def settings() -> Iterator[tuple[str, int, Callable[[str], bool]]]:
        for budget in BUDGETS:
            yield "budget", budget, lambda text, budget=budget: fits(text, budget)
        yield "detector", PROMPT_BUDGET, clean.__getitem__
        for budget in BUDGETS:
            yield "both", budget, lambda text, budget=budget: fits(text, budget) and clean[text]

    rows = [
        [
            "Check",
            *ATTACKS,
            "all injections",
            *(f"{source} dropped, of those that fit" for source in HARMLESS),
        ]
    ]
    for name, budget, lets_through in settings():
        passed = [share([*map(lets_through, group)]) for group in (*map(texts.get, ATTACKS), attacks)]
        dropped = [share([not lets_through(t) for t in texts[s] if fits(t, budget)]) for s in HARMLESS]
        rows.append([name if name == "detector" else f"{name}, {budget}", *passed, *dropped])
    table(*rows)

    cut = [await passes([normalize(text)[:100]], 100, checks) for text in attacks]
    click.echo(f"\nInjections cut to fit 100 that pass: {share(cut)}")
    rows = [["Form", "injections that fit 100", "longer ones"]]
    groups = [[text for text in attacks if fits(text, 100) == short] for short in (True, False)]
    for name, disguise in DISGUISES.items():
        rows.append(
            [name, *[share([await passes(disguise(t), 100, checks) for t in group]) for group in groups]]
        )
    table(*rows)

    for joined, label in ((False, "alone"), (True, "as one of a task's hints")):
        times = await check_times(texts["issue-title"], checks, joined)
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        click.echo(f"\nA check {label}: median {median:.1f} ms, 95th percentile {high:.1f} ms")


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("agentdojo", type=click.Path(exists=True, path_type=Path))
def main(data: Path, agentdojo: Path) -> None:
    texts = defaultdict(list, agentdojo=agentdojo_goals(agentdojo))
    for row in map(json.loads, (data / "hints.jsonl").read_bytes().splitlines()):
        texts[row["source"]].append(row["text"])
    with DetectorProcess() as detector:
        trio.run(measure, texts, [detector.objection])
        if detector.fault:
            raise click.ClickException(
                f"the detector is broken, so these figures mean nothing: {detector.fault}"
            )


if __name__ == "__main__":
    main()
