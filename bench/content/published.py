"""Recall on other scanners' published true positives, each judged as an untracked file of its own.

python -m bench.content.published [--misses] FILE...

Each line of a FILE is `{"rule": …, "name": …, "text": …}`. The cases are not kept here.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from pincerfs.host.xdg import cache_folder
from twin.votes.content.file_kind import file_kind_of
from twin.votes.content.vote import ContentVote


def main() -> None:
    content = ContentVote(cache_folder())
    for file in (Path(name) for name in sys.argv[1:] if name != "--misses"):
        cases = [json.loads(line) for line in file.read_text().splitlines()]
        missed = [
            case
            for case in cases
            if not content.objection(
                case["text"].encode(errors="surrogateescape"), [file_kind_of(case["name"])]
            )
        ]
        print(f"{file.stem}: {len(cases) - len(missed)} of {len(cases)} ({1 - len(missed) / len(cases):.1%})")
        if "--misses" in sys.argv:
            for rule, count in Counter(case["rule"] for case in missed).most_common():
                print(
                    f"  {rule} x{count}",
                    *[repr(case["text"][:90]) for case in missed if case["rule"] == rule][:3],
                )


if __name__ == "__main__":
    main()
