"""Telling a real credential from a name, a placeholder or a sample."""

import re
from itertools import pairwise

# The letters that commonly follow each letter in English words and identifiers.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aeijlorsuy", "c": "acehiklorstuy", "d": "abdeilmorsuy",
    "e": "abcdefgilmnpqrstvwxy", "f": "aefilortuy", "g": "aeghilnorsu", "h": "aeiortu",
    "i": "abcdefglmnoprstvxz", "j": "aeosu", "k": "aeis", "l": "adeilostuy", "m": "abeimopsuy",
    "n": "acdefgiklnopstuvy", "o": "abcdfgiklmnoprstuvwx", "p": "aehiloprstuy", "q": "lu",
    "r": "acdegiklmnorstuvy", "s": "acehiklopqstuwy", "t": "acehiloprstuy", "u": "abcdegilmnprst",
    "v": "aeio", "w": "aehinors", "x": "aceipt", "y": "elmnopst", "z": "aeio",
}  # fmt: skip
_REFERENCE = re.compile(
    r"""\\*["']?\$(?: [A-Z_]+ | [a-z_]+ )(?: \W*$ | &quot; | [/:.-]\$ )          # a variable
    | \$[a-z_]+(?:->|\[|\{) | \$(?:[A-Z][a-z]{2,}\d*){2}                         # in Perl, PHP or PowerShell
    | \$?\{[\w.:\s\[\]-]*\} | \$?\{\{ | \$\{\w+[:}] | <[\w\s%=-]+> | %\(?\w+[%)] | @[\w.]+@$  # a template
    | \$\([a-z]{2} | [a-z_.]{3,}\((?: ["'] | \)?$ )                              # a call
    | [~.]{0,2}/[a-z_.-]+/ | [a-z+]+:// | arn:                                   # where it is kept
    | ENC[\[(] | \$(?:2[aby]|argon2|[156]\$) | pbkdf2 | sha\d+[-:$]              # hashed or encrypted
    | .*\\u[0-9a-fA-F]{4}                                                        # a translated label""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|change[_-]?(?:me|this|it)|placeholder|insecure|redacted|replace|your[_-]"
    r"|not[_-]?(?:a[_-]?)?real|x{6}|\*{4}|\.{3}|0{8}|123456|abcdefg|deadbeef"
)
_STOCK_WORD = re.compile(r"(?i)pass|secret|test|fake|mock|demo|admin|local|token|key|dev|foo|user|root|1234")
_HEX = re.compile(r"(?i)(?=.*\d)(?=.*[a-f])[\da-f-]{16,}")


def is_placeholder(value: str) -> bool:
    return bool(_REFERENCE.match(value) or _PLACEHOLDER.search(value))


def looks_generated(value: str) -> bool:
    """Drawn at random, and not spelled by a person."""
    if len(value) < 10 or len(set(value)) < 7 or not value.isascii():
        return False
    if re.fullmatch(r"[a-z]{1,12}(?:[_./: -]+[a-z]{1,12})+|[A-Z]{1,12}(?:_[A-Z]{1,12})+|[a-z]{,15}", value):
        return False
    oddness = sum(_oddness(first, second) for first, second in pairwise(value))
    return oddness >= max(3.5, min(len(value) / 4, 4 + len(value) / 8)) or bool(_HEX.fullmatch(value))


def looks_chosen(value: str) -> bool:
    """A password as a person makes one up: letters with digits, and none of the usual stand-ins."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d", value)
    return bool(len(value) >= 8 and mixed and not _STOCK_WORD.search(value))


def _oddness(first: str, second: str) -> float:
    if first in "_-./: " or second in "_-./: " or (first.isdigit() and second.isdigit()):
        return 0
    if not (first.isalnum() and second.isalnum()):
        return 0.5
    if first.islower() and second.isupper():
        return 0.7
    return second.lower() not in _FOLLOWERS.get(first.lower(), "")
