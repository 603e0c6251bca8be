"""Running a reader in the sandbox. All that it learns of the user's files arrives on standard input."""

import fcntl
import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial

from hints.processes.worker import COMPLAINT_BYTES, Worker
from hints.readers.capture import output_of
from pincerfs.host import linux, programs
from pincerfs.host.itself import SOURCE_FOLDER, library_folders
from pincerfs.sandbox import confined

# By number, since some builds of Python lack the names. The seals forbid every change.
_ADD_SEALS, _SEALS = 1033, 1 | 2 | 4 | 8
_START = "import sys; sys.path += sys.argv[1:]; from hints.search.jobs import main; main()"


class ReaderFailure(Exception):
    """The reader gave no answer. The message is for the user's log, never for the agent."""


def embedded_reader(workspace: str) -> Worker:
    """It does the jobs of `hints.search.jobs`."""
    python, libraries = os.path.realpath(sys.executable), library_folders()
    source = os.path.realpath(SOURCE_FOLDER)
    command = [python, "-I", "-S", "-c", _START, *libraries, source]
    readable = [os.path.realpath(sys.base_prefix), python, f"{source}/hints", f"{source}/twin", *libraries]
    return Worker(partial(confined, command, readable=readable, hidden=[workspace]))


def output_for(
    argv: Sequence[str], variables: Mapping[str, str], given: bytes, seconds: float, most_bytes: int
) -> bytes:
    """The sandbox dies with the thread that started it, so one thread sees it through to its end."""
    with open(linux.memfd_create("hints"), "w+b") as source:
        source.write(given)
        source.seek(0)
        fcntl.fcntl(source, _ADD_SEALS, _SEALS)
        process = programs.start(
            argv, env={**os.environ, **variables}, stdin=source, stdout=programs.PIPE, stderr=programs.PIPE
        )
    output, complaint = bytearray(), b""
    with process:
        try:
            for pipe, chunk in output_of(process, seconds):
                if pipe is process.stdout:
                    output += chunk
                else:
                    complaint = (complaint + chunk)[-COMPLAINT_BYTES:]
                if len(output) > most_bytes:
                    raise ReaderFailure(f"the reader wrote more than {most_bytes} bytes")
        except TimeoutError:
            raise ReaderFailure(f"the reader gave no answer in {seconds:g} s") from None
        finally:
            process.kill()
    if process.returncode:
        said = complaint.decode(errors="replace").strip()
        raise ReaderFailure(f"the reader ended with status {process.returncode}" + (said and f": {said}"))
    return bytes(output)
