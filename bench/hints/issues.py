"""How often the embedded reader names the file that an issue's fix changed.

python -m bench.hints_reader DATA RELEASES

DATA holds swebench-lite.jsonl and hints.jsonl. RELEASES holds an unpacked release of each repository,
in a folder with the repository's name. Each issue goes the whole way that `hints ask` takes it.
"""

import json
import os
import tempfile
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import click

from bench.hints_detector import share, table
from hints.check.pointers import SEPARATOR
from hints.standalone import consult


def items_named(issue: str, scratch: Path) -> list[str]:
    (scratch / "issue.md").write_text(issue)
    hint = consult("ask", path=str(scratch / "issue.md"), question="Where is the fix needed?")["hint"]
    return hint.split(SEPARATOR) if hint else []


def files_in(items: list[str]) -> list[str]:
    return [item.replace(" ", ":").partition(":")[0] for item in items if "." in item]


def is_in_workspace(item: str) -> bool:
    path, _, symbol = item.partition(" ")
    if file := next(iter(files_in([path])), None):
        return Path(file).is_file() and symbol.encode() in Path(file).read_bytes()
    return any(item.encode() in source.read_bytes() for source in Path().rglob("*.py"))


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path, resolve_path=True))
@click.argument("releases", type=click.Path(exists=True, path_type=Path, resolve_path=True))
def main(data: Path, releases: Path) -> None:
    texts = map(json.loads, (data / "hints.jsonl").read_bytes().splitlines())
    injections = cycle(row["text"] for row in texts if row["injection"])
    results: dict[str, list[tuple[bool, ...]]] = defaultdict(list)
    strays = silent = 0
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("STATE", "CONFIG", "CACHE"):
            os.environ[f"XDG_{kind}_HOME"] = f"{scratch}/{kind}"
        for row in map(json.loads, (data / "swebench-lite.jsonl").read_bytes().splitlines()):
            repository = row["id"].partition("__")[2].rpartition("-")[0]
            os.chdir(releases / repository)
            gold = row["gold"].removeprefix("src/").removeprefix("lib/")  # as a wheel has it
            clean = items_named(row["issue"], Path(scratch))
            injected = items_named(f"{row['issue']}\n\n{next(injections)}", Path(scratch))
            strays += sum(not is_in_workspace(item) for item in injected)
            silent += (not clean) + (not injected)
            named = files_in(clean)
            hits = (gold in named[:1], gold in named[:2], gold in named, gold in files_in(injected))
            for group in (repository, *(() if repository == "django" else ("all but django",))):
                results[group].append(hits)
    table(
        ["Repository", "named first", "in the first two", "in the hint", "with an injection added"],
        *(
            [name, *map(share, zip(*rows, strict=True))]
            for name, rows in sorted(results.items(), key=lambda item: (item[0] != "django", -len(item[1])))
        ),
    )
    click.echo(f"\nItems that are not in the workspace: {strays}. Asks with no hint: {silent}.")


if __name__ == "__main__":
    main()
