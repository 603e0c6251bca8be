"""Archives and compressed files. Each member is handed on as a stream, and nothing is written to disk."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
from typing import IO, Any, cast

from twin.votes.content.extract import office
from twin.votes.content.extract.parts import LARGEST_PART, Member, Parts, UnpacksTooFar, Unseen

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ENCRYPTED = 1


class _ToItsEnd(io.RawIOBase):
    """A stream that is cut short, such as a log still being written, holds no more than can be read of it."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto1(buffer))
        except EOFError:
            return 0


def _decompressed(stream: Any) -> Parts:
    with stream:
        yield Member("", cast(IO[bytes], io.BufferedReader(_ToItsEnd(stream), 1 << 18)))


def read_gzip(file: IO[bytes]) -> Parts:
    return _decompressed(gzip.GzipFile(fileobj=file, mode="rb"))


def read_bzip2(file: IO[bytes]) -> Parts:
    return _decompressed(bz2.BZ2File(file))


def read_xz(file: IO[bytes]) -> Parts:
    return _decompressed(lzma.LZMAFile(file))


def read_zstd(file: IO[bytes]) -> Parts:
    return _decompressed(zstd.ZstdFile(file))


def read_tar(file: IO[bytes]) -> Parts:
    # Archives that were joined with `cat` have zeros between them.
    with tarfile.open(fileobj=file, mode="r|", ignore_zeros=True, bufsize=1 << 16) as archive:
        for entry in archive:
            if entry.isreg() and (stream := archive.extractfile(entry)):
                yield Member(entry.name or "file", stream)


def read_zip(file: IO[bytes]) -> Parts:
    with zipfile.ZipFile(file) as archive:
        is_document = office.is_document(archive)
        for entry in archive.infolist():
            if entry.flag_bits & _ENCRYPTED:
                yield Unseen("it is encrypted")
            elif is_document and entry.filename.endswith(".xml"):
                if not office.is_sheet(entry.filename):
                    yield from office.read_part(archive, entry)
            elif entry.compress_size:
                with archive.open(entry) as stream:
                    yield Member(entry.filename or "file", stream)
        if is_document:
            yield from office.read_sheets(archive)


def read_deb(file: IO[bytes]) -> Parts:
    file.read(len(b"!<arch>\n"))
    while header := file.read(60):
        size = int(header[48:58])
        if not 0 <= size <= LARGEST_PART:
            raise UnpacksTooFar
        yield Member(
            header[:16].decode("latin-1").strip(" /") or "file", io.BytesIO(file.read(size + size % 2)[:size])
        )
