"""A document's bytes as text in a message to the mount."""

import binascii
import zlib

from pincerfs.channel import MESSAGE_LIMIT
from twin.errors import Problem

TEXT_BYTES = 32 << 20


def packed(document: bytes) -> str:
    text = binascii.b2a_base64(zlib.compress(document[:TEXT_BYTES], 1)).decode()
    if len(text) > MESSAGE_LIMIT - (1 << 16):
        raise Problem("that is too large to hand over; save it in the workspace, and ask about the file")
    return text


def unpacked(text: str) -> bytes:
    try:
        return zlib.decompressobj().decompress(binascii.a2b_base64(text), TEXT_BYTES)
    except (ValueError, zlib.error):
        raise Problem("the text must be compressed with zlib, and then in Base64") from None
