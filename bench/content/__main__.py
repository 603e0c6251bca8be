"""The content vote's speed, and its recall on made-up secrets.

python -m bench.content
"""

import os
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pincerfs.scans.stretch import Stretch
from pincerfs.scans.verdicts import KeptVerdicts
from tests.support.made_up import MadeUp
from twin.votes.content.effort import INSTANT
from twin.votes.content.vote import ContentVote

DRAWS = 200


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def read(content: ContentVote, name: str, data: bytes) -> str:
    return content.objection(data, content.kinds_at([f"/w/{name}"], "/w"))


def speed(content: ContentVote, cache: Path) -> None:
    (file := cache / "a.py").write_bytes(Path(random.__file__).read_bytes()[:4096])
    stretch = Stretch(content.kinds_at(["/w/lib/a.py"], "/w"), 0, 4096, 4096)
    kept, status, fd = KeptVerdicts(cache, content.edition), file.stat(), os.open(file, os.O_RDONLY)
    kept.add(kept.key(status, stretch), "")
    cases = {
        "reading and scanning 4 kB of source": partial(stretch.objection, content, fd, INSTANT),
        "finding its kept verdict": lambda: kept.get(kept.key(status, stretch)),
        "1 MB of random bytes": partial(read, content, "a.bin", random.randbytes(1 << 20)),
    }
    for label, work in cases.items():
        print(f"{label}: {statistics.median(seconds(work) for _ in range(200)) * 1e6:.0f} us of CPU")


def recall(content: ContentVote) -> None:
    made_up = MadeUp(random.Random())
    drawn = [file for _ in range(DRAWS) for file in made_up.files().items()]
    missed = Counter(kind for kind, file in drawn if not read(content, *file))
    print(f"recall: {1 - missed.total() / len(drawn):.2%} of {len(drawn)}; missed: {dict(missed)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder)
        print(f"first load: {seconds(ContentVote(cache).warm):.2f} s of CPU")
        content = ContentVote(cache)
        print(f"load from the cache: {seconds(content.warm) * 1e3:.0f} ms of CPU")
        speed(content, cache)
        recall(content)


if __name__ == "__main__":
    main()
