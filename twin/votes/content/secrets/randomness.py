"""Telling a real credential from a name, a placeholder or a sample."""

import re
from itertools import pairwise

from twin.text.patterns import lazy_pattern

# The letters that commonly follow each letter in English words and identifiers.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aeijlorsuy", "c": "acehiklorstuy", "d": "abdeilmorsuy",
    "e": "abcdefgilmnpqrstvwxy", "f": "aefilortuy", "g": "aeghilnorsu", "h": "aeiortu",
    "i": "abcdefglmnoprstvxz", "j": "aeosu", "k": "aeis", "l": "adeilostuy", "m": "abeimopsuy",
    "n": "acdefgiklnopstuvy", "o": "abcdfgiklmnoprstuvwx", "p": "aehiloprstuy", "q": "lu",
    "r": "acdegiklmnorstuvy", "s": "acehiklopqstuwy", "t": "acehiloprstuy", "u": "abcdegilmnprst",
    "v": "aeio", "w": "aehinors", "x": "aceipt", "y": "elmnopst", "z": "aeio",
}  # fmt: skip
_REFERENCE = lazy_pattern(
    r"""\\*["']?\$(?: [A-Z_]+ | [a-z_]+ | [A-Z]+_[A-Z\d_]+ )(?: \W*$ | &quot; | [/:.-]\$ )  # a variable
    | \$[a-z_]+(?:->|\[|\{) | \$(?:[A-Z][a-z]{2,}\d*){2}                         # in Perl, PHP or PowerShell
    | \$?\{[\w.:\s\[\]-]*\} | \$?\{\{ | \$\{\w+[:}] | <[\w\s%=-]+> | %\(?\w+[%)] | @[\w.]+@$  # a template
    | \$\([a-z]{2} | [a-z_.]{3,}\((?: ["'] | \)?$ ) | \$?\{[a-z_][\w.]+\(        # a call
    | (?: \#\{[A-Za-z][\w.:()]*\} [-_:/.]? )+$                                   # all filled in by Ruby
    | [~.]{0,2}/[a-z_.-]+/ | [a-z+]+:// | arn:                                   # where it is kept
    | [\w./~-]+\.(?: json | key | p12 | pem | txt | ya?ml )$                      # the file that holds it
    | .{0,20}\[\^?(?: a-z | A-Z | 0-9 | \\[wds] )                                 # a pattern
    | .*\\u[0-9a-fA-F]{4}                                                        # a translated label""",
    re.VERBOSE,
)
_SEALED = lazy_pattern(
    r"""ENC[\[(] | \$ANSIBLE_VAULT; | \{cipher\} | encrypted: | vault:v\d+: | AQICAH | EJ\[1:
    | Ag[A-D][A-Za-z0-9+/]{300} | -----BEGIN\ (?:AGE\ ENCRYPTED\ FILE|PGP\ MESSAGE) | age-encryption\.org/
    | \$(?: 2[aby] | argon2\w* | apr1 | scrypt | pbkdf2[\w-]* | [156y] )\$ | (?:pbkdf2|scrypt|argon2)\w*[$:]
    | (?: sha\d+ | md5 | h1 )[-:$][\w+/=]{20} | \{S?SHA\d*\}""",
    re.VERBOSE,
)
_SWITCH = lazy_pattern(r"(?i)|[01]|true|false|yes|no|on|off|none|null|nil|~")
# Runs that chance does not draw, and the marks of published keys: AWS's and Django's samples, Azure's
# emulator and Android's backup service.
_NOT_DRAWN = lazy_pattern(
    r"(?i:x{6}|\*{4}|\.{3}|0{8}|123456|abcdefg|abcd1234|deadbeef)|EXAMPLE|^django-insecure-"
    r"|^Eby8vdM02xNO|^AEdPqrEAAAA"
)
_STAND_IN = (
    r"example|sample|dummy|change|me|this|it|placeholder|insecure|redacted|replace|your|here|not|real|my|super"
    r"|very|strong|secure|pass(?:word|wd|w0rd)?|p[@4]ssw[o0]rd|s[e3]cr[e3]t|test(?:ing)?|fake|mock|demo|admin|local"
    r"|token|key|dev|foo|bar|user|root|some|new|old|the|api|db|abc|x{3,}|default|postgres|mysql"
)
_STAND_IN_WORD = lazy_pattern(rf"(?i)(?<![a-z])(?:{_STAND_IN})+(?![a-z])")
_ALL_STAND_INS = lazy_pattern(
    rf"(?i)(?:{_STAND_IN}|0?1(?:2(?:3(?:4(?:5(?:67?8?9?0?)?)?)?)?)?|0+|[\W_])*+\d?\W*"
)
_PADDING = lazy_pattern(r"(.)\1{7,}")
_HEX = lazy_pattern(r"(?i)(?=.*\d)(?=.*[a-f])[\da-f-]{16,}")
_NAME_PIECE = lazy_pattern(r"[a-z]{1,16}+\d{0,3}+[a-z]{0,8}|[A-Z]{1,16}+\d{0,3}+[A-Z]{0,8}")
_QUALIFIED_NAME = lazy_pattern(r"(?:[a-z_][a-z\d_]*+\.){2,}\w+")
_TERM = lazy_pattern(
    r"""[v^~<>=]{0,2} \d+ [.:-] \d+ (?: [.:-].* | e-?\d+ )? | 0x[\dA-Fa-f]{1,16} # a version, a number
    | [\w.]* [(<\[{] .* [)>\]}] \W?                                            # a type, a call, a link
    | [A-Z]?(?:[a-z]+|[A-Z]+) (?: \d|16|32|64|128|25[56]|384|512 ) [a-z]{0,3}  # VARCHAR2, base64url
    | (?: [A-Z]?[a-z]{2,}+ [-']? )+ [.:!?]*                                    # words, in any language
    | \\ [a-z] .*                                                               # markup of troff or TeX
    | [@?] [a-z:]+ / [\w.]+                                                    # a resource of Android""",
    re.VERBOSE,
)


def is_reference(value: str) -> bool:
    """It says where the value comes from."""
    return bool(_REFERENCE.match(value))


def is_sealed(value: str) -> bool:
    """Ciphertext or a hash, in a form that says so."""
    return bool(_SEALED.match(value))


def is_switch(value: str) -> bool:
    return bool(_SWITCH.fullmatch(value))


def is_name(value: str) -> bool:
    """Words that are joined as programs join them, such as `pbkdf2_sha256`."""
    pieces = [piece for piece in re.split(r"[_./:-]+", value) if not re.fullmatch(r"\d{1,4}", piece)]
    joined = len(pieces) > 1 and all(map(_NAME_PIECE.fullmatch, pieces))
    return joined or bool(_QUALIFIED_NAME.fullmatch(value))


def is_term(value: str) -> bool:
    """What a manual, a schema or a translation puts beside a label: a name, a type, a version or a word."""
    return not value.isascii() or is_name(value) or (len(value) < 200 and bool(_TERM.fullmatch(value)))


def is_placeholder(value: str) -> bool:
    """A word such as `test` or `key` makes it one only if there is nothing else to it."""
    return is_reference(value) or is_sealed(value) or bool(_ALL_STAND_INS.fullmatch(value))


def is_sample_token(value: str) -> bool:
    """It has a token's form, and was typed for a manual."""
    return is_placeholder(value) or bool(_NOT_DRAWN.search(value))


def looks_drawn(value: str) -> bool:
    """Generated, and no sample."""
    if value.isdigit():
        return len(value) >= 16 and len(set(value)) >= 6 and not is_sample_token(value)
    return not is_sample_token(value) and looks_generated(_STAND_IN_WORD.sub("", value))


def looks_generated(value: str) -> bool:
    """Drawn at random, and not spelled by a person."""
    value = _PADDING.sub(r"\1", value)
    if len(value) < 10 or len(set(value)) < 7 or not value.isascii():
        return False
    if re.fullmatch(r"[a-z]{1,12}(?:[_./: -]+[a-z]{1,12})+|[A-Z]{1,12}(?:_[A-Z]{1,12})+|[a-z]{,15}", value):
        return False
    oddness = sum(_oddness(first, second) for first, second in pairwise(value))
    return oddness >= max(3.5, min(len(value) / 4, 4 + len(value) / 8)) or bool(_HEX.fullmatch(value))


def looks_chosen(value: str) -> bool:
    """A password as a person makes one up: letters with digits, and none of the usual stand-ins."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d", value)
    typed_for_a_manual = len(value) > 15 and _NOT_DRAWN.search(value)
    return bool(len(value) >= 8 and mixed and not is_placeholder(value) and not typed_for_a_manual)


def _oddness(first: str, second: str) -> float:
    if first in "_-./: " or second in "_-./: " or (first.isdigit() and second.isdigit()):
        return 0
    if not (first.isalnum() and second.isalnum()):
        return 0.5
    if first.islower() and second.isupper():
        return 0.7
    return second.lower() not in _FOLLOWERS.get(first.lower(), "")
