"""JSON, YAML and CSV as Markdown: a field is a `name: value` line, and a record is a paragraph or a row."""

import ast
import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

TITLES = ("title", "subject", "summary")
DEEPEST = 30
LONGEST_FIELD = 200
LONGEST_LITERAL = 200_000
MOST_TITLE_LINES = 6

_NAME = re.compile(r"(?:[^\W\d][\w#%()/-]*(?: [\w#%()/-]+){0,2} ?)?")
_YAML_RECORDS = re.compile(r"- \w+:.*\n(?:(?:    .*|  - .*)?\n)*+  \w+:")
_YAML_FIELD = re.compile(r"^(- |  )(\w+):(.*(?:\n(?:    .*|  - .*|(?=\n)))*+)", re.MULTILINE)


def from_json(text: str) -> str | None:
    """JSON or JSON lines. None if it is neither."""
    try:
        try:
            value = json.loads(text, strict=False)
        except json.JSONDecodeError:
            if text.startswith(("{'", "[{'", "['")) and len(text) < LONGEST_LITERAL:
                # As Python prints it.
                return "\n".join(_lines(ast.literal_eval(text), ()))
            return "\n".join(_as_line(json.loads(line)) for line in text.splitlines() if line.strip())
    except (ValueError, RecursionError, SyntaxError, TypeError, MemoryError):
        return None
    lines = [*_lines(value, ())]
    # An API wraps its record in others. The first title still leads.
    title = [line for line in lines if line.startswith("\n#")][:1]
    return "\n".join(title + [line for line in lines if line not in title])


def from_yaml(text: str) -> str | None:
    """A list of records. Any other YAML reads well enough as lines of fields."""
    if not _YAML_RECORDS.match(text):
        return None
    lines = []
    for start, name, value in _YAML_FIELD.findall(text):
        plain = re.sub(r"\\\n +\\?|\\n", " ", value.strip().removeprefix("- ").replace("\n  - ", ", "))
        words = " ".join(plain.split()).replace("''", "'").strip("'\"")
        lines += [""] * (start == "- ") + [f"- {name}: {words}"] * bool(words)
    return "\n".join(lines)


def from_csv(text: str) -> str | None:
    """None unless, near the top, a row of short names heads rows with as many fields."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("```")]
    with suppress(csv.Error):
        for separator, start in product(",;", range(MOST_TITLE_LINES)):
            rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            header, *first = [*islice(rows, 5)] or [[]]
            are_names = all(map(_NAME.fullmatch, header)) and sum(map(bool, header)) > 1
            if are_names and len(first) > (len(header) < 3) and {*map(len, first)} == {len(header)}:
                table = [f"| {' | '.join(row)} |" for row in (header, *first, *rows)]
                return "\n".join([*lines[:start], "", table[0], "|---|", *table[1:]])
    return None


def _as_line(record: object) -> str:
    """A structured log's record, as the line that a plain log would have."""
    if not isinstance(record, dict):
        return str(record)
    front = ("time", "timestamp", "ts", "level", "severity", "message", "msg")
    rest = (f"{key}={value}" for key, value in record.items() if key not in front)
    return " ".join([*(str(record[key]) for key in front if key in record), *rest])


def _lines(value: object, names: tuple[str, ...]) -> Iterator[str]:
    name = " ".join(names[-2:])
    if len(names) > DEEPEST or value is None:
        return
    if isinstance(value, dict):
        title = next((value[key] for key in TITLES if isinstance(value.get(key), str)), None)
        if title:
            yield f"\n{'#' * min(len(names) + 1, 6)} {title}"
        # A record's own fields stay together, before the records within it.
        for key in sorted(value, key=lambda key: _stands_apart(value[key])):
            if value[key] is not title:
                yield from _lines(value[key], (*names, str(key)))
        yield ""
    elif isinstance(value, list) and any(map(_stands_apart, value)):
        for item in value:
            yield from _lines(item, (*names, "") if isinstance(item, list) else names)
    elif isinstance(value, list):
        yield f"- {name}: {', '.join(map(str, value))}"
    elif _stands_apart(value) or names[-1:] in (("body",), ("text",), ()):
        # A name of several words, such as a hotel's, says what the text is about.
        yield f"\n### {name}\n" * (" " in "".join(names[-1:])) + f"\n{value}\n"
    else:
        yield f"- {name}: {json.dumps(value) if isinstance(value, bool) else value}"


def _stands_apart(value: object) -> bool:
    if isinstance(value, str):
        return "\n" in value or len(value) > LONGEST_FIELD
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_stands_apart, value)))
