"""Which settings in a git configuration make git run something."""

import re
from collections.abc import Iterator

from twin.text.patterns import lazy_pattern

Setting = tuple[str, str]

# git's own grammar: a setting may follow its section on one line, and a backslash continues a value.
_TOKEN = lazy_pattern(
    r"""\s+ | [#;][^\n]*
      | \[ (?P<section>[A-Za-z0-9.-]*) (?:\s+"(?P<subsection>(?:\\[^\n]|[^"\\\n])*+)")? \]
      | (?P<key>[A-Za-z][A-Za-z0-9-]*) [ \t\r]*
        (?: = (?P<value>(?:\\.|"(?:\\.|[^"\\\n])*+"|[^"\\\n#;])*+) | (?=\n|\Z) )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_ANY = r".*"
_NOT_A_SWITCH = r"(?!(?:true|false|yes|no|on|off|0|1|)\Z).*"
_STOCK_PROGRAM = r"(?!(?:true|false|:|cat|less|more|vim?|nvim|nano|emacs|code --wait|)\Z).*"
# Each key, and the values with which it runs a program, or loads a file that could name one.
_RUNS = {
    r"include(?:if\..*)?\.path|core\.hookspath|init\.templatedir|hook\..*": r"(?!/dev/null\Z).*",
    r"core\.fsmonitor": _NOT_A_SWITCH,
    r"core\.(?:editor|pager)|sequence\.editor|pager\..*": _STOCK_PROGRAM,
    r"core\.(?:askpass|gitproxy)|interactive\.difffilter|imap\.tunnel|instaweb\..*|diff\.external": _ANY,
    r"filter\..*\.(?:clean|smudge|process)": r"(?!git-lfs (?:clean -- %f|smudge -- %f|filter-process)\Z).*",
    r".*\.(?:[\w-]*(?:command|cmd|program|hook)|textconv|driver|uploadpack|receivepack|vcs)": _ANY,
    r"(?:difftool|mergetool|browser|man|lfs\.customtransfer)\..*\.(?:path|args)|lfs\.extension\..*": _ANY,
    r"sendemail\.(?:.*\.)?smtpserver": r"/.*",
    r"credential\.(?:.*\.)?helper": r"(?!(?:cache|store|)\Z).*",
    r"submodule\..*\.update": r"!.*",
    # Without `!`, an alias can still pass git a setting or a command to run.
    r"alias\..*": r"[\s'\"]*[!-].*|.*(?:--exec|-pack|--ext|--open-files|--output|\s-[xO]).*"
    r"|.*(?:foreach|for-each-repo|bisect|config|filter-|merge-index).*",
    r"protocol\.(?:ext\.)?allow": r"(?!never\Z).*",
    r".*\.(?:url|pushurl)": r"(?:ext::|-).*",
    r"url\.ext::.*": _ANY,
}


class Malformed(Exception):
    """git would stop reading here."""


def settings_in(content: bytes) -> Iterator[Setting]:
    return (setting for _, setting in statements_in(content) if setting)


def statements_in(content: bytes) -> Iterator[tuple[str, Setting | None]]:
    """The text of each setting, and of each section's heading."""
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    section, position = "", 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token:
            raise Malformed
        position = token.end()
        if token["section"] is not None:
            subsection = token["subsection"]
            section = token["section"].lower() + ("" if subsection is None else f".{_unquoted(subsection)}")
            yield token[0], None
        elif token["key"]:
            value = "true" if token["value"] is None else _unquoted(token["value"].strip())
            yield token[0], (f"{section}.{token['key'].lower()}", value)


def runs_something(key: str, value: str) -> bool:
    return any(
        re.fullmatch(keys, key, re.DOTALL) and re.fullmatch(values, value, re.DOTALL)
        for keys, values in _RUNS.items()
    )


def _unquoted(text: str) -> str:
    return re.sub(r'\\\n|\\(.)|"', r"\1", text)
