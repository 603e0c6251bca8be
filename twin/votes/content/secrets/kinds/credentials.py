"""Credentials that have no provider's prefix to know them by."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.labelled import is_comment, is_secret, is_secret_beside, whole_name
from twin.votes.content.secrets.labels import LABEL, SECRET_WORD
from twin.votes.content.secrets.randomness import is_placeholder, looks_chosen, looks_drawn

# From the end of a name to its value: a quote, a type, and any language's way to assign or compare.
_GETS = (
    r"""\\?["']?\]?(?::? +&?(?:'static )?str(?:ing)?\??)?"""
    r"""(?:[ \t]*(?:=>|(?:[:.?!=|]{1,3})?=|:)[ \t]*|(?:\.(?:assign|equals))?\()"""
)
_VALUE = r"""[b@\\]?"[^\s"]{8,}"|b?'[^\s']{8,}'|`[^\s`]{8,}`|[^\s"'`(),;<\[{][^\s"'(),;:]{7,}(?:[\s;"']|$)"""
ASSIGNMENT = rf"(?i)({LABEL}{_GETS}(?:{_VALUE}))"
VARIABLE = r"((?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|TOKEN|_KEY|_KEY_BASE)=[^\s]{8,}(?:\s|$))"
URL = r"""(://[^\s:/@"']*:[^\s/"']{6,}@[\w.-]+(?:[^\w.-]|$))"""
BEARER = r"""(?i)(authorization["']?[:=]\s*["']?(?:[a-z-]{3,12} +)?[\w.+/=~-]{16,}(?:[^\w.+/=~-]|$))"""
DEFAULT = (
    rf"""(?i)((?:{SECRET_WORD}|_key)\w{{0,16}}(?:["']\s*,\s*(?:default\s*=\s*)?|["']?[)\]]?\s*(?:\|\||\?\?|\?:|or)\s*)"""
    r"""["'][^\s"']{8,}["'])"""
)
OPTION = r"""(?i)(--[a-z-]{0,20}(?:password|passwd|secret|token|api-key) +["']?[^\s"']{8,}(?:[\s"']|$))"""
KEY_FILE = (
    r"(PuTTY-User-Key-File-\d: |PRIVATE KEY(?: BLOCK)?-----|client-key-data: +[A-Za-z0-9+/]{40}"
    r"|BEGIN OpenVPN [\w -]{1,30}-----)"
)

_PARTS = lazy_pattern(rf"""(?i)(?P<name>[\w.-]+?){_GETS}(?:[b@\\]?(?P<quote>["'`]))?(?P<value>.*)""")
_LOOKS_UP = lazy_pattern(r"(?i)(?<![a-z])(?:get|find|read|load|fetch|has|lookup)\w*\Z")
_KEY_MATERIAL = lazy_pattern(rb"(?s).{0,200}?[A-Za-z0-9+/]{40}|(?:\s++[\da-f]{32}){8}")
_WHOLE_KEY = lazy_pattern(rb"(?s).{0,200}?(?:[A-Za-z0-9+/]{60}.{0,40}?){3}|(?:\s++[\da-f]{32}){16}")
_NOWHERE = lazy_pattern(r"(?:.*\.)?(?:example(?:\.\w+)?|test|invalid)|host(?:name)?")


def is_assigned(hit: Hit, context: FileKind) -> bool:
    """`password = "…"`, in any language or configuration format."""
    parts = _PARTS.match(hit.matched)
    if not parts or context.is_sample:
        return False
    between = hit.matched[parts.end("name") : parts.start("value")]
    if not parts["quote"] and (context.is_program or "(" in between):
        return False
    if "(" in between and _LOOKS_UP.search(hit.before[-40:]):
        return False  # What is passed is the secret's name.
    if (context.teaches and (parts["quote"] or context.tracked)) or (
        "(" in between and is_comment(hit, context)
    ):
        return False
    if context.tracked and _is_docstring(hit, context):
        return False
    if hit.before.endswith(":") and between.startswith(":"):
        return False  # One field of several, as in an ARN.
    name, value = whole_name(hit, parts["name"]), parts["value"].rstrip(";\"'`\\ \t\r\n")
    if re.search(r"(?i)(?<![_.])pass\Z", name):
        return is_secret_beside(name, value, hit, context)
    return is_secret(name, value, context)


def is_variable(hit: Hit, context: FileKind) -> bool:
    """`DB_PASSWORD=…` as a shell writes it. At the start of a line it counts wherever the file lies."""
    if context.is_sample and hit.before.removeprefix("export ").strip("ABCDEFGHIJKLMNOPQRSTUVWXYZ_"):
        return False
    if re.search(r"\$\w*\Z", hit.before) and context.genre is Genre.CODE:
        return False  # Its value is being used here, not set.
    name, _, value = hit.matched.strip().partition("=")
    if context.genre is Genre.CODE and re.match(r"[a-z_.]+[(\[.]", value):
        return False
    if context.teaches and value.removeprefix("b").startswith(("'", '"')):
        return False
    return is_secret(re.split(r"\W", hit.before)[-1] + name, value.strip("\"'`,;"), context)


def is_default(hit: Hit, context: FileKind) -> bool:
    """`getenv("API_TOKEN", "…")`, and `env.API_TOKEN || "…"`."""
    name = re.split(r"\W", hit.before)[-1] + re.split(r"[^\w.-]", hit.matched)[0]
    # In a list, the word after `"password",` is no value of it.
    listed = "," in hit.matched and not re.search(r"""[(]\s*["'][\w.-]*$""", hit.before)
    value = re.split(r"""["']""", hit.matched)[-2]
    return not (context.is_sample or context.teaches or listed) and is_secret(name, value, context)


def is_option(hit: Hit, context: FileKind) -> bool:
    """`--password …` on a command line."""
    name, _, value = hit.matched.partition(" ")
    return not (context.is_sample or context.teaches) and is_secret(name, value.strip("\"'` \t\r\n"), context)


def is_url_password(hit: Hit, context: FileKind) -> bool:
    login, _, host = hit.matched.rpartition("@")
    password = re.sub(r"%[\dA-Fa-f]{2}", "%", login.split(":", 2)[2])
    if context.is_sample or is_placeholder(password):
        return False
    if _NOWHERE.fullmatch(re.sub(r"[^\w.-]$", "", host)) or (context.tracked and is_comment(hit, context)):
        return looks_drawn(password) or (context.is_user_data and looks_chosen(password))
    return is_secret("password", password, context)


def is_bearer(hit: Hit, context: FileKind) -> bool:
    value = re.findall(r"[\w.+/=~-]{16,}", hit.matched[len("authorization=") :])[-1:]
    bare_name = context.genre is Genre.CODE and not re.search(r"""["' ]""", hit.matched[14:].strip())
    return not (context.is_sample or context.teaches or bare_name) and any(map(looks_drawn, value))


def is_key_file(hit: Hit, context: FileKind) -> bool:
    """A header with key material behind it. Programs that parse keys have the header alone."""
    if context.teaches and context.tracked and re.search(r"""["']-----BEGIN""", hit.before):
        return False
    if hit.encoded or hit.matched.startswith("client"):
        return context.genre is not Genre.CODE
    material = _WHOLE_KEY if context.is_sample else _KEY_MATERIAL
    return "END" not in hit.before and bool(material.match(hit.text, hit.end))


def _is_docstring(hit: Hit, context: FileKind) -> bool:
    """A function's manual, whose listings show made-up values. Other long strings may be settings."""
    opening = hit.text.rfind(b'"""', 0, hit.start) if context.name.endswith(".py") else -1
    return opening > 0 and bool(re.search(rb"\):\r?\n +r?\Z", hit.text[max(opening - 40, 0) : opening]))
