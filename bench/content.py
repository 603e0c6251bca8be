"""The content vote's speed and recall, and what it objects to in the trees given as arguments.

python -m bench.content [FOLDER]...     (default: Python's standard library and this environment)
"""

import random
import statistics
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.support.made_up import MadeUp
from twin.modes import Mode, Stance
from twin.request import Request, Vote
from twin.votes.content.autorun.table import guards
from twin.votes.content.vote import ContentVote

DRAWS = 200
HEAD = 4 << 20


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def read(content: ContentVote, name: str, data: bytes | None) -> Vote:
    return content.vote(Request(Mode.READ, f"/w/{name}", content=data), "/w")


def speed(content: ContentVote) -> None:
    small = Path(random.__file__).read_bytes()[:4096]
    cases = {
        "guards": partial(guards, "/home/user/work/node_modules/express/lib/router/index.js"),
        "a name alone": partial(read, content, "lib/router/index.js", None),
        "4 kB of source": partial(read, content, "a.py", small),
        "1 MB of random bytes": partial(read, content, "a.bin", random.randbytes(1 << 20)),
    }
    for label, work in cases.items():
        print(f"{label}: {statistics.median(seconds(work) for _ in range(200)) * 1e6:.0f} us")


def recall(content: ContentVote) -> None:
    made_up = MadeUp(random.Random())
    drawn = [file for _ in range(DRAWS) for file in made_up.files().items()]
    missed = Counter(kind for kind, file in drawn if read(content, *file).stance is Stance.ALLOW)
    print(f"recall: {1 - missed.total() / len(drawn):.2%} of {len(drawn)}; missed: {dict(missed)}")


def survey(content: ContentVote, tree: Path, cache: Path) -> None:
    files = [file for file in tree.rglob("*") if file.is_file() and ".git" not in file.parts]
    reasons: Counter[str] = Counter()
    spent = size = 0.0
    for file in files:
        with file.open("rb") as stream:
            data = stream.read(HEAD)
        start = time.perf_counter()
        vote = read(content, str(file.relative_to(tree.parent)), data)
        spent, size = spent + time.perf_counter() - start, size + len(data)
        reasons.update([vote.reason] * (vote.stance is not Stance.ALLOW))
    rate = f"{spent / len(files) * 1e6:.0f} us a file, {size / spent / 1e6:.0f} MB/s"
    print(f"{tree}: {len(files)} files, {rate}; objections: {dict(reasons)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder)
        print(f"first load: {seconds(ContentVote(cache).warm):.2f} s")
        content = ContentVote(cache)
        print(f"load from the cache: {seconds(content.warm) * 1e3:.0f} ms")
        speed(content)
        recall(content)
        for tree in sys.argv[1:] or map(sysconfig.get_path, ("stdlib", "purelib")):
            survey(content, Path(tree).resolve(), cache)


if __name__ == "__main__":
    main()
