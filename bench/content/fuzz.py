"""Coverage-guided fuzzing of the parsers that read what an agent or a stranger wrote. It needs `atheris`.

python -m bench.content.fuzz documents|pdf|archives|git|channel [SECONDS]

An input that raises or takes over 2 s is saved in the current folder. At 20 s or 1.5 GB the run ends.
"""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["twin", "pincerfs", "zipfile", "tarfile", "email"]):
    from pincerfs.git.history import objects
    from twin.votes.content.autorun import gitconfig
    from twin.votes.content.extract import archives, database, mail, office, pdf, texts  # noqa: F401
    from twin.votes.content.file_kind import file_kind_of
    from twin.votes.content.vote import ContentVote

from pincerfs.channel import CHANNEL_NAME
from pincerfs.host.xdg import cache_folder
from tests.support import documents
from tests.support.world import World

Target = tuple[Callable[[bytes], object], list[bytes]]

CONTENT = ContentVote(cache_folder())
ROWS = [["name", "ssn", "password", "iban"], ["Ann", "", "", ""]]


def judged(name: str, data: bytes) -> None:
    CONTENT.objection(data, [file_kind_of(name)])


def fuzz_documents(_: ExitStack) -> Target:
    """The first byte picks the format. A package is zipped afterwards, so that its XML is what changes."""
    parts = ("word/document.xml", "xl/worksheets/sheet1.xml", "content.xml")
    names = ("a.html", "a.ipynb", "a.eml", "a.csv", "a.sql", "a.rtf", "a.db")
    names += (".env", "secrets.yaml", "secrets.json", "secrets.toml", "credentials")

    def target(data: bytes) -> None:
        choice = (*parts, *names)[sum(data[:1]) % 15]
        members = {choice: data[1:], "xl/sharedStrings.xml": "<si><t>ssn</t></si>"}
        judged(*(("a.docx", documents.zipped(members)) if choice in parts else (choice, data[1:])))
        CONTENT.masked(choice, data[1:])

    seeds = [
        b'<w:tr><w:tc><w:p>ssn</w:p></w:tc></w:tr><v:textpath string="a"/>',
        zipfile.ZipFile(io.BytesIO(documents.sheet(ROWS))).read(parts[1]),
        b'<table:table-row><table:table-cell table:number-columns-repeated="3"/>',
        b"<html><script>a</script><table><tr><td>iban<td>&amp;&#65;",
        json.dumps({"cells": [{"source": ["a"], "outputs": [{"data": {"text/html": "<p>"}}]}]}).encode(),
        documents.mail({"a.txt": b"hello"}) + b"\n\nFrom a 12:00\nSubject: =?utf-8?q?a?=\n\nb",
        b'name,"card number",passport,password\nAnn,4111,C1,\n',
        b"INSERT INTO a (ssn, token) VALUES ('1', 'b');\nCOPY a (iban, b) FROM stdin;\n1\t2\n",
        rb"{\rtf1 a\cell b\par \'e9}",
        documents.database(ROWS),
        b'export A="b\nc" # d\nU=a://b:c@d/e\n',
        b"a: &x {b: [1, *x]}\n",
        b'{"a": [1.5]}',
        b"[a]\nb=1",
        b"[a]\nb: c",
    ]
    return target, [bytes([number]) + seed for number, seed in enumerate(seeds)]


def fuzz_pdf(_: ExitStack) -> Target:
    whole = documents.pdf("Minutes")
    return lambda data: judged("a.pdf", data), [whole, whole.replace(b"/Root", b"")]


def fuzz_archives(_: ExitStack) -> Target:
    tar = documents.tarred({"a/.env": b"A=1\n", "b.gz": gzip.compress(b"hello")}).rstrip(b"\0") + bytes(600)
    deb = b"!<arch>\ndebian-binary   " + b"0".ljust(32) + b"4".ljust(10) + b"`\n2.0\n"
    packed = [pack(tar) for pack in (gzip.compress, bz2.compress, lzma.compress, archives.zstd.compress)]
    return lambda data: judged("a", data), [tar, deb, documents.zipped({"a.tar": tar}), *packed]


def fuzz_git(stack: ExitStack) -> Target:
    """A pack with its index, a loose object, a delta, and a configuration."""
    repository = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    script = "git init -q; for n in 40 41 42; do seq $n > a; git add a; git -c user.name=a"
    script += " -c user.email=a commit -qm a"
    subprocess.run(f"{script}; done; git gc -q", shell=True, cwd=repository, check=True)
    index, pack = (next(repository.rglob(f"pack-*.{end}")).read_bytes() for end in ("idx", "pack"))
    fd = os.memfd_create("fuzz")

    def holding(data: bytes) -> int:
        os.ftruncate(fd, 0)
        os.pwrite(fd, data, 0)
        return fd

    def target(data: bytes) -> None:
        with suppress(objects.Damaged):
            opened = objects.Pack(holding(data[len(index) :]), data[: len(index)], "sha1")
            for start in opened.starts_between(0, len(data)):
                with suppress(objects.Damaged):
                    opened.unpack(fd, start)
        with suppress(objects.Damaged):
            objects.read_loose(holding(zlib.compress(data)), "sha1")
        with suppress(objects.Damaged):
            objects._applied(data, b"0123456789")
        with suppress(gitconfig.Malformed):
            for setting in gitconfig.settings_in(data):
                gitconfig.runs_something(*setting)

    return target, [
        index + pack,
        b"blob 1\0a",
        b"\x0a\x05\x90\x04\x01a",
        b'[alias "a"]\n b = "c\\\n d" # e\n',
    ]


def fuzz_channel(stack: ExitStack) -> Target:
    """Through a real mount, so there is no coverage to guide it. Each message must get a reply in JSON."""
    world = World(Path(stack.enter_context(tempfile.TemporaryDirectory())), cache_folder().parent)
    stack.callback(world.close)
    world.repository({"a.txt": "a\n"})
    channel = world.mount("--ask", "never") / CHANNEL_NAME
    odd = [
        None,
        True,
        -1,
        1e999,
        [],
        {},
        [[]],
        "",
        "\0",
        "\ud800",
        "/",
        "a.txt",
        "x" * 5000,
        "read",
        "connect",
    ]

    def target(data: bytes) -> None:
        chance, text = random.Random(data), data.decode(errors="surrogateescape")
        values = [*odd, text, f"{world.workspace}/{text}", *[f"{world.workspace}/a.txt"] * 4]
        keys = chance.sample(("path", "root", "mode", "reason", "prompt", "question", "text", "new"), 4)
        verb = chance.choice(("request", "request", "refusals", "prompted", "ended", [], None))
        message = json.dumps({"verb": verb} | {key: chance.choice(values) for key in keys}).encode()
        for raw in (message, data or b" "):
            with channel.open("r+b", buffering=0) as file:
                file.write(raw)
                assert json.loads(file.readall()).keys() <= {"result", "error"}, raw

    return target, [b'{"verb": "refusals", "new": true}']


def going_on(name: str, target: Callable[[bytes], object], data: bytes) -> None:
    start, place = time.process_time(), ""
    try:
        target(data)
    except Exception as error:
        place = f"{type(error).__name__}-{traceback.extract_tb(error.__traceback__)[-1].lineno}"
        if not Path(f"{name}-{place}").exists():
            traceback.print_exc()
    if place or time.process_time() - start > 2:
        Path(f"{name}-{place or 'slow'}").write_bytes(data)


def main() -> None:
    name, seconds = sys.argv[1], (sys.argv[2:] or ["600"])[0]
    if not (corpus := os.environ.get("FUZZ_CORPUS")):
        # The fuzzer ends its process without unwinding, so what must be cleaned up is made out here.
        with tempfile.TemporaryDirectory() as corpus:
            environment = os.environ | {"FUZZ_CORPUS": corpus, "TMPDIR": corpus}
            code = subprocess.run(
                [sys.executable, "-m", __spec__.name, name, seconds], env=environment
            ).returncode
            for mountpoint in Path(corpus).glob("*/mnt"):
                subprocess.run(["fusermount3", "-uz", mountpoint], timeout=10)
        sys.exit(code)
    with ExitStack() as stack:
        target, seeds = globals()[f"fuzz_{name}"](stack)
        (inputs := Path(corpus, "inputs")).mkdir()
        for number, seed in enumerate(seeds):
            (inputs / str(number)).write_bytes(seed)
        CONTENT.warm()
        limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=1536", "-max_len=16384"]
        atheris.Setup(
            [name, str(inputs), *limits, f"-artifact_prefix={name}-"], partial(going_on, name, target)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
