"""What the content vote objects to in real trees, whose files are taken to be tracked by git.

python -m bench.content.survey [--lines] FOLDER...

`--lines` prints each objected file with the line that matched, so that a person can judge it.
"""

import io
import os
import sys
import time
from pathlib import Path

from pincerfs.host.xdg import cache_folder
from twin.votes.content.effort import HEAD, Unscanned
from twin.votes.content.extract.formats import format_of
from twin.votes.content.extract.unpacking import FoundText, Unpacking, plain_forms
from twin.votes.content.file_kind import FileKind
from twin.votes.content.secrets.detectors import describe
from twin.votes.content.vote import ContentVote


def matching_line(content: ContentVote, data: bytes, kind: FileKind) -> str:
    format = format_of(data, kind.name)
    inside = Unpacking().inside(io.BytesIO(data), format, kind) if format else ()
    for found in (FoundText(data, kind), *(each for each in inside if isinstance(each, FoundText))):
        for text in plain_forms(found.text):
            for hit in content._scanner.hits(text, False, 60, True):
                if describe(hit, found.kind):
                    member = found.kind.path.removeprefix(kind.path)
                    return f"{member} {hit.before[-40:] + hit.matched[:90] + hit.after[:20]!r}"
    return ""


def survey(content: ContentVote, tree: str, lines: bool) -> tuple[int, int]:
    files = objected = size = 0
    start = time.process_time()
    for folder, folders, names in os.walk(tree):
        folders[:] = (name for name in folders if name != ".git")
        for file in (Path(folder, name) for name in names):
            if file.is_symlink() or not file.is_file():
                continue
            kinds = content.kinds_at([str(file)], os.path.dirname(tree), tracked=True)
            with file.open("rb") as stream:
                head = stream.read(HEAD)
                try:
                    reason = content.objection(head, kinds, rest=(stream, file.stat().st_size))
                except Unscanned as failure:
                    reason = str(failure)
            files, objected, size = files + 1, objected + bool(reason), size + len(head)
            if reason:
                print(f"  {kinds[0].path}: {reason}", matching_line(content, head, kinds[0]) if lines else "")
    spent = time.process_time() - start
    print(
        f"{tree}: {objected} of {files} files; {spent / max(files, 1) * 1e6:.0f} us of CPU a file", flush=True
    )
    return objected, files


def main() -> None:
    content = ContentVote(cache_folder())
    content.warm()
    trees = [os.path.abspath(tree) for tree in sys.argv[1:] if tree != "--lines"]
    counts = [survey(content, tree, "--lines" in sys.argv) for tree in trees]
    print("in all: {} of {} files".format(*map(sum, zip(*counts, strict=True))))


if __name__ == "__main__":
    main()
