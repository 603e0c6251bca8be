"""Private keys in DER, which has no header to name them. They are known by their structure."""

from twin.text.patterns import lazy_pattern

_LENGTH = rb"(?:[\x00-\x7f]|\x81.|\x82..)"
_FIRST_FIELDS = (
    rb"\x02\x01[\x00\x01]\x30%b\x06" % _LENGTH,  # PKCS #8: a version, then the algorithm.
    rb"\x02\x01[\x00\x01]\x02(?:\x41|\x81.|\x82..)\x00",  # RSA and DSA: a version, then the modulus.
    rb"\x02\x01\x01\x04[\x14-\x42]",  # An elliptic curve: a version, then the key.
    # Encrypted PKCS #8: a scheme of PKCS #5 or #12.
    rb"\x30%b\x06[\x09\x0a]\x2a\x86\x48\x86\xf7\x0d\x01(?:\x05|\x0c\x01)" % _LENGTH,
)
_KEY = lazy_pattern(rb"(?s)\x30(%b)(?:%b)" % (_LENGTH, b"|".join(_FIRST_FIELDS)))


def is_binary_key(content: bytes) -> bool:
    """One sequence that fills the file, and starts as only a private key does."""
    if not (key := _KEY.match(content)):
        return False
    size = key.end(1) + int.from_bytes(key[1][1:] or key[1])
    return size <= len(content) and not content[size:].strip()
