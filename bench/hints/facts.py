"""How many factual questions about mail, pages and logs the hints answer.

python -m bench.hints.facts [--misses] [SET]...

A set is a TOML file like those in questions/, which are the default, or XQuAD's xquad.en.json.
The questions about one document are one
prompt's, and only the first hint for each counts.
"""

import json
import re
import tomllib
from pathlib import Path

import click
import trio

from bench.hints.common import FOLDER, InProcess, hint, new_task, scratch_user, share, table

SETS = Path(__file__).with_name("questions")


def documents_in(file: Path) -> dict[str, dict]:
    return _articles(file) if file.suffix == ".json" else tomllib.loads(file.read_text())


def _articles(file: Path) -> dict[str, dict]:
    """Every second article of a file in SQuAD's format; the others were in view during tuning.

    A document is its first two paragraphs. Questions on its last paragraph stand for those with no answer.
    """
    documents = {}
    for article in json.loads(file.read_bytes())["data"][1::2]:
        *shown, _, _, last = article["paragraphs"]
        text = "\n\n".join([f"# {article['title'].replace('_', ' ')}", *(each["context"] for each in shown)])
        asked = {q["question"]: q["answers"][0]["text"].strip(" .") for each in shown for q in each["qas"]}
        others = [q["question"] for q in last["qas"] if q["answers"][0]["text"].lower() not in text.lower()]
        # Few enough for one prompt's budget.
        documents[article["title"]] = {
            "text": text,
            "questions": dict([*asked.items()][:7]) | dict.fromkeys(others[:3], ""),
        }
    return documents


def is_right(given: str, expected: str) -> bool:
    """A number must be whole, so that "3" is not found in "23"."""
    texts = (
        rf"(?<![\d,.]){re.escape(text)}" + r"(?!\d)" * text[-1].isdigit() for text in expected.split("|")
    )
    return any(
        re.search(rf"^{text}$" if text.endswith((")no", ")yes")) else text, given, re.I) for text in texts
    )


async def measure(helpers: InProcess, file: Path, show_misses: bool) -> list[str]:
    right, wrong, silent, lengths = [], [], [], []
    for document in documents_in(file).values():
        task = await new_task(helpers)
        for question, expected in document["questions"].items():
            given = await hint(task, document["text"], question)
            good = is_right(given, expected) if expected else not given
            (right if expected else silent).append(good)
            if expected:
                wrong.append(bool(given) and not good)
                lengths += [len(given)] * good
            if show_misses and not good:
                click.echo(f"{question} {given!r}, not {expected!r}")
    return [file.stem, share(right), share(wrong), share(silent), str(sorted(lengths)[len(lengths) // 2])]


@click.command()
@click.argument("sets", nargs=-1, type=FOLDER)
@click.option("--misses", is_flag=True)
def main(sets: tuple[Path, ...], misses: bool) -> None:
    with scratch_user() as workspace, InProcess(str(workspace)) as helpers:
        rows = [trio.run(measure, helpers, file, misses) for file in sets or sorted(SETS.glob("*.toml"))]
    table(["Set", "answered", "wrong answer", "no answer, and none given", "median length"], *rows)


if __name__ == "__main__":
    main()
