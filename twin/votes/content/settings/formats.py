"""Which files are settings, by their name, and in which syntax."""

from enum import Enum, auto

from twin.text.patterns import lazy_pattern

LARGEST = 256 << 10
"""A longer file is not taken apart, so it has no masked copy."""


class Syntax(Enum):
    LINES = auto()
    """`NAME=value` or `name: value`, perhaps in sections: dotenv, INI and Java's properties."""
    JSON = auto()
    TOML = auto()
    YAML = auto()


_COPY = lazy_pattern(r"(?:~|#| - copy| ?\((?:\w+ )?\w+\)|[ ._-](?:backup|bak|copy|old|orig|save|\d+))+\Z")
_ENVIRONMENT = lazy_pattern(
    r"\.?\.env(?:[ ._(-].*)?|.+\.env(?:\.\w+)?|env\.(?:dev|local|prod)\w*|\.(?:dev\.vars|flaskenv|envrc)\b.*"
)
_TEMPLATE = lazy_pattern(
    r"(?:^|[._-])(?:defaults?|demo|dist|examples?|j2|samples?|schema|skel|template|te?m?pl)(?:\.|\Z)"
)
_PROGRAMS = (".c", ".cjs", ".go", ".h", ".js", ".md", ".mjs", ".php", ".py", ".rb", ".rs", ".ts")
_LINES = lazy_pattern(
    r".+\.(?:cfg|cnf|conf|ini|properties|tfvars)|\.(?:npmrc|pypirc|s3cfg|secrets)|credentials|secrets"
)
_STRUCTURED = {"json": Syntax.JSON, "jsonc": Syntax.JSON, "toml": Syntax.TOML} | dict.fromkeys(
    ("yaml", "yml"), Syntax.YAML
)
# JSON and YAML hold records as often as settings, and the keys of a record may be as private as its values.
_SAYS_SETTINGS = lazy_pattern(
    r"^\.|(?<![a-z])(?:application|compose|conf|credentials|database|env|local|secrets|values)(?![a-z])"
    r"|config|settings"
)


def original_name(name: str) -> str:
    """Without what a file manager or an editor adds to the name of a copy."""
    stem, dot, extension = (name := _COPY.sub("", name)).rpartition(".")
    return _COPY.sub("", stem) + dot + extension if stem else name


def is_environment_file(name: str) -> bool:
    """`name` is in lower case."""
    return bool(_ENVIRONMENT.fullmatch(original_name(name))) and not name.endswith(_PROGRAMS)


def is_template(name: str) -> bool:
    """A file such as `.env.example`, to be copied and filled in."""
    return bool(_TEMPLATE.search(name))


def syntax_of(path: str) -> Syntax | None:
    """None for a file that is not one of settings."""
    folder, _, name = path.casefold().rpartition("/")
    name = original_name(name)
    if syntax := _STRUCTURED.get(name.rpartition(".")[2]):
        says_so = _SAYS_SETTINGS.search(name) or folder.endswith(("config", "conf", "settings"))
        return syntax if says_so or syntax is Syntax.TOML else None
    return Syntax.LINES if is_environment_file(name) or _LINES.fullmatch(name) else None


def is_settings_file(path: str) -> bool:
    return syntax_of(path) is not None
