"""Writing a settings file anew from its keys, with each value passed through a function.

No other text is carried over, so what is not understood cannot get into the result.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from twin.text.patterns import lazy_pattern
from twin.votes.content.secrets.randomness import looks_generated
from twin.votes.content.settings.formats import LARGEST, Syntax

Keys = tuple[str, ...]
"""A value's key, after those of the sections around it."""
Replace = Callable[[Keys, str], str]

MASK = "masked"
MASKED_COMMENT = f"# {MASK}"
_DEEPEST = 50
_LINE = lazy_pattern(
    r"""(?P<blank> [ \t]*+ \n )
      | [ \t]* \[ (?P<section> [\w .:@/"-]{1,80} ) \] [ \t]* \n
      | (?P<lead> [ \t]* (?:export[ \t]+)? (?P<key> [\w.@-]{1,100} | (?://|@)[\w./:@-]{1,200}(?==) )
          [ \t]* (?: = | :(?=[ \t]) ) [ \t]* )
        (?: (?P<quote> \"{3} | ["'`] ) (?P<quoted> (?: \\. | (?!(?P=quote))[^\\] )* ) (?P=quote) [^\n]* \n
          | (?P<bare> -----BEGIN .*? (?: -----END[^\n]* | \Z ) | ["'`].* | (?: \\\n | [^\n] )* ) \n? )
      | -----BEGIN .*? (?: -----END[^\n]*\n | \Z )
      | [^\n]* \n""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT = lazy_pattern(r'(?s)("(?:\\.|[^"\\])*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)')
_LAST_COMMA = lazy_pattern(r'(?s)("(?:\\.|[^"\\])*+"?)|,(?=\s*+[}\]])')


class NotSettings(Exception):
    """The bytes are not in the syntax that their name promises."""


def rewrite(syntax: Syntax, content: bytes, replace: Replace) -> str:
    if len(content) > LARGEST:
        raise NotSettings
    try:
        text = content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"
        )
        if "\0" in text:
            raise NotSettings
        text = re.sub(r"\r\n?", "\n", text)
        # A program that appends looks at the end of the copy, and writes to the real file.
        return _WRITERS[syntax](text, replace).removesuffix("" if text.endswith("\n") else "\n")
    except (ValueError, RecursionError) as error:
        raise NotSettings from error


def entries(syntax: Syntax, content: bytes) -> list[tuple[Keys, str]]:
    found: list[tuple[Keys, str]] = []

    def note(keys: Keys, value: str) -> str:
        found.append((keys, value))
        return value

    rewrite(syntax, content, note)
    return found


def parse_loose_json(text: str) -> Any:
    """With comments and trailing commas, as editors write it."""
    return json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))


def _lines(text: str, replace: Replace) -> str:
    written = []
    section: Keys = ()
    indent = None  # Of the last key in a section, where a deeper line goes on with its value.
    for line in _LINE.finditer(text.removesuffix("\n") + "\n"):
        depth = len(line[0]) - len(line[0].lstrip(" \t"))
        if line["blank"]:
            written.append("")
        elif line["section"] and _is_name(line["section"]):
            section, indent = (line["section"],), None
            written.append(f"[{line['section']}]")
        elif line["key"] and _is_name(line["key"]) and (indent is None or depth <= indent):
            quote, indent = line["quote"] or "", depth if section else None
            value = line["quoted"] if quote else re.sub(r"(?<=[ \t])#.*", "", line["bare"]).strip()
            written.append(f"{line['lead']}{quote}{replace((*section, line['key']), value)}{quote}")
        else:
            written.append(MASKED_COMMENT)
        written += [MASKED_COMMENT] * (line[0].count("\n") - 1)  # Each line keeps its number.
    return "\n".join(written) + "\n"


def _is_name(key: str) -> bool:
    """The last line of some Base64 also ends in `=`."""
    return not any(map(looks_generated, re.split(r"[\W_]+", key)))


def _json(text: str, replace: Replace) -> str:
    return json.dumps(_replaced(parse_loose_json(text), (), replace), indent=2) + "\n"


def _toml(text: str, replace: Replace) -> str:
    import tomllib

    import tomlkit

    return tomlkit.dumps(_replaced(tomllib.loads(text), (), replace))


def _replaced(value: Any, keys: Keys, replace: Replace) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(inner, (*keys, key), replace) for key, inner in value.items()}
    if isinstance(value, list):
        return [_replaced(inner, keys, replace) for inner in value]
    if value is None or (new := replace(keys, str(value))) == str(value):
        return value
    return type(value)(0) if isinstance(value, int | float) else new


def _yaml(text: str, replace: Replace) -> str:
    """Event by event, so that no tag is acted on and no alias is expanded."""
    import yaml

    def events() -> Iterator[yaml.Event]:
        # For each open mapping, its key in force and whether a key comes next. None stands for a list.
        levels: list[tuple[str, bool] | None] = [None]
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            level = levels[-1]
            if isinstance(event, yaml.CollectionEndEvent):
                levels.pop()
            elif isinstance(event, yaml.NodeEvent):
                if level:
                    levels[-1] = (getattr(event, "value", "") if level[1] else level[0], not level[1])
                if level and level[1]:
                    if isinstance(event, yaml.CollectionStartEvent):
                        raise NotSettings
                elif isinstance(event, yaml.ScalarEvent):
                    event.value = replace(tuple(each[0] for each in levels if each), event.value)
                if isinstance(event, yaml.CollectionStartEvent):
                    levels.append(("", True) if isinstance(event, yaml.MappingStartEvent) else None)
                    if len(levels) > _DEEPEST:
                        raise NotSettings
            yield event

    try:
        return str(yaml.emit(events(), allow_unicode=True))
    except yaml.YAMLError as error:
        raise NotSettings from error


_WRITERS = {Syntax.LINES: _lines, Syntax.JSON: _json, Syntax.TOML: _toml, Syntax.YAML: _yaml}
