"""Getting a document's bytes: from a file, standard input, an address or a command."""

import os
import signal
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from hints.limits import DOCUMENT_BYTES
from pincerfs.host import disk
from twin.errors import Problem

FETCH_SECONDS = 30
EDGE_BYTES = 1 << 20
"""Of a longer output, this much of the start and of the end is kept."""


def from_file(path: str, shown: str) -> bytes:
    try:
        with disk.opened(path, disk.READING) as fd:
            status = os.fstat(fd)
            if not stat.S_ISREG(status.st_mode):
                raise Problem(f"{shown} is not a regular file; ask about one file at a time")
            if status.st_size > DOCUMENT_BYTES:
                raise too_large(shown)
            return os.read(fd, status.st_size)
    except OSError as error:
        raise Problem(f"cannot read {shown}: {error.strerror}") from error


def from_stream(stream: IO[bytes], shown: str) -> bytes:
    document = stream.read(DOCUMENT_BYTES + 1)
    if len(document) > DOCUMENT_BYTES:
        raise too_large(shown)
    return document


def from_address(url: str) -> bytes:
    """With the caller's own network. What the server says of a failure is its text too, and is not shown."""
    import http.client
    import urllib.error
    import urllib.parse
    import urllib.request

    try:
        plain = urllib.parse.quote(url, safe="%/:?#[]@!$&'()*+,;=")
        request = urllib.request.Request(plain, headers={"User-Agent": "pincerfs"})
        with urllib.request.urlopen(request, timeout=FETCH_SECONDS) as response:
            return from_stream(response, url)
    except urllib.error.HTTPError as error:
        cause = f"the server answered with status {error.code}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        inner = getattr(error, "reason", error) if isinstance(error, urllib.error.URLError) else error
        number = inner.errno if isinstance(inner, ConnectionError) else None
        cause = os.strerror(number) if number else f"the request failed ({type(inner).__name__})"
    raise Problem(f"cannot fetch {url}: {cause}")


def from_command(command: Sequence[str], seconds: float | None) -> tuple[bytes, int]:
    """Its output and its exit status."""
    from hints.readers.capture import output_of
    from pincerfs.host import programs

    try:
        # In a session of its own it has no terminal to write to.
        process = programs.start_for_caller(
            command,
            stdin=programs.DEVNULL,
            stdout=programs.PIPE,
            stderr=programs.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise Problem(f"cannot run {command[0]}: {error.strerror}") from error
    output = bytearray()
    with process:
        try:
            with suppress(TimeoutError):
                for _, chunk in output_of(process, seconds):
                    output += chunk
                    del output[EDGE_BYTES:-EDGE_BYTES]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return bytes(output), 128 - process.returncode if process.returncode < 0 else process.returncode


def too_large(shown: str) -> Problem:
    return Problem(f"{shown} is larger than the limit of {DOCUMENT_BYTES >> 20} MB; cut it down or split it")
