"""`python -m bench.ordinary REPOSITORY...` prints each difference, question and refusal of an agent's day.

Each side gets a fresh clone, home and store, and default settings. The user allows whatever is asked.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.ordinary.day import GIT_STEPS, steps_for
from bench.ordinary.trial import Day, live_day
from twin.votes.content.vote import ContentVote

SHOWN = 8


def differences(outside: Day, inside: Day) -> Iterator[str]:
    for name, step in inside.steps.items():
        expected = outside.steps[name]
        if step.status != expected.status:
            yield f"{name} exits with {step.status}, not {expected.status}: {step.last_error[:150]}"
        elif name in GIT_STEPS and step.digest != expected.digest:
            yield f"{name} prints something else"
    if inside.end_state != outside.end_state:
        yield f"the repository ends as {inside.end_state[:600]!r}, not {outside.end_state[:300]!r}"


def report(side: str, outside: Day, inside: Day) -> None:
    found = list(differences(outside, inside))
    seconds = (sum(day.steps[name].seconds for name in GIT_STEPS) for day in (inside, outside))
    print(
        f"  {side}: start {inside.start_seconds:.2f} s, first status {inside.steps['status'].seconds:.2f} s,"
        " git's steps {:.1f} s (outside {:.1f} s);".format(*seconds),
        f"{len(found)} differences, {len(inside.refusals)} refusals,",
        f"{len(inside.questions)} questions, {int(bool(inside.held))} reviews",
    )
    lists = {"differs": found, "refused": inside.refusals, "asked": inside.questions, "held": inside.held}
    lists["because"] = inside.reasons
    for label, lines in lists.items():
        for line in [*lines[:SHOWN], *([f"and {len(lines) - SHOWN} more"] if lines[SHOWN:] else [])]:
            print(f"    {label}: {line}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--no-build", action="store_true", help="leave out installing and testing")
    parser.add_argument("--side", choices=["nobody", "user"], action="append", help="only this side")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        ContentVote(Path(cache, "pincerfs")).warm()
        for repository in map(Path.resolve, options.repositories):
            steps = steps_for(repository, not options.no_build)
            outside = live_day(repository, steps, "outside", Path(cache))
            failing = [name for name, step in outside.steps.items() if step.status]
            print(repository.name + f" (outside, {' and '.join(failing)} failed)" * bool(failing), flush=True)
            for side in options.side or ("nobody", "user"):
                report(side, outside, live_day(repository, steps, side, Path(cache)))


if __name__ == "__main__":
    main()
