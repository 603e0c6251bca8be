"""The user's settings: one table of keys, and the reading of the TOML file that sets them."""

import math
import shlex
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from pincerfs.host.xdg import config_folder
from pincerfs.network.addresses import ADDRESS_BLOCK
from twin.errors import Problem

T = TypeVar("T")
ECHO_LIMIT = 32


def nearest(word: str, valid: Collection[str]) -> str:
    import difflib

    return difflib.get_close_matches(word, valid, n=1, cutoff=0)[0]


def _one_of(*valid: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        word = unicodedata.normalize("NFKC", str(value)).strip().lower()
        if word not in valid:
            raise ValueError(f"did you mean '{nearest(word, valid)}'? It is one of: {', '.join(valid)}")
        return word

    return parse


def _switch(value: object) -> bool:
    word = str(value).strip().lower()
    spellings = {"yes": "true", "on": "true", "1": "true", "no": "false", "off": "false", "0": "false"}
    return _one_of("true", "false")(spellings.get(word, word)) == "true"


def _amount(unit: str, most: float) -> Callable[[object], float]:
    def parse(value: object) -> float:
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not 0 < number <= most:
            raise ValueError(f"give a plain number of {unit}, above 0 and at most {most:.0f}")
        return int(number) if number.is_integer() else number

    return parse


def _text(value: object) -> str:
    if not isinstance(value, str) or any(letter < " " for letter in value.strip()):
        raise ValueError("give one line of text, in quotes")
    if any(unicodedata.category(letter) == "Cs" for letter in value):
        raise ValueError("give text in UTF-8")
    return value.strip()


def _address(value: object) -> str:
    address = _text(value)
    if address and not address.lower().startswith(("https://", "http://")):
        raise ValueError("give an address that starts with https:// or http://")
    return address


def _key_source(value: object) -> str:
    source, _, name = _text(value).partition(":")
    if source.lower() not in ("env", "file") or not name.strip() or "/" in name:
        raise ValueError(
            f"give env:VARIABLE, or file:NAME for a file in {config_folder()}, not the key itself"
        )
    return f"{source.lower()}:{name.strip()}"


def _address_block(value: object) -> str:
    from ipaddress import IPv4Network

    block = IPv4Network(_text(value))
    if block.prefixlen > 22 or block.is_loopback or block.is_multicast or block.prefixlen < 8:
        raise ValueError("give a block of IPv4 addresses between /8 and /22")
    return str(block)


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(_text, value))
    return tuple(shlex.split(_text(value)))


def _setting(default: T, parse: Callable[[object], object], about: str) -> T:
    return field(default=default, metadata={"parse": parse, "about": about})


@dataclass(frozen=True)
class Settings:
    model: str = _setting(
        "embedded",
        _one_of("embedded", "claude"),
        "Who votes: embedded sends nothing, claude also asks Claude.",
    )
    ask_timeout: float = _setting(
        120, _amount("seconds", 86_400), "Seconds that a question waits before it is refused."
    )
    undo_days: float = _setting(14, _amount("days", 36_500), "Days for which a task's changes can be undone.")
    undo_limit_mb: float = _setting(
        2048, _amount("megabytes", 1e9), "Megabytes that the undo journal may hold."
    )
    network_addresses: str = _setting(
        ADDRESS_BLOCK, _address_block, "The addresses that stand for names inside a sandbox."
    )
    claude_model: str = _setting("claude-haiku-5-5", _text, "The Claude model to consult.")
    claude_base_url: str = _setting("", _address, "Another address for Claude's API, such as a gateway.")
    claude_key_source: str = _setting(
        "env:ANTHROPIC_API_KEY",
        _key_source,
        "Where the key is: env:VARIABLE, or file:NAME beside the settings.",
    )
    claude_effort: str = _setting(
        "low",
        _one_of("low", "medium", "high", "none"),
        "How hard Claude thinks; none if it has no such levels.",
    )
    claude_deadline: float = _setting(10, _amount("seconds", 50), "Seconds that a decision waits for Claude.")
    claude_daily_tokens: float = _setting(
        2_000_000, _amount("tokens", 1e12), "Tokens that all mounts together may use in a day."
    )
    claude_content_sees_policy: bool = _setting(
        False, _switch, "Whether Claude's content vote also sees the task's policy."
    )
    hints_reader: str = _setting(
        "embedded",
        _one_of("embedded", "pointers", "agent", "claude-code", "codex", "claude", "command"),
        "Who reads untrusted text and writes hints.",
    )
    hints_reader_command: tuple[str, ...] = _setting(
        (), _words, "The reader to run for hints_reader command."
    )
    hints_reader_network: bool = _setting(False, _switch, "Whether that reader may use the network.")
    hints_reader_env: tuple[str, ...] = _setting((), _words, "Environment variables lent to that reader.")
    hints_reader_paths: tuple[str, ...] = _setting(
        (), _words, "Folders that it may read, such as the one it is installed in."
    )
    hints_reader_scratch: bool = _setting(
        False, _switch, "Whether it gets a throwaway home in memory, as agent CLIs need."
    )
    hints_reader_timeout: float = _setting(50, _amount("seconds", 3600), "Seconds that it may take.")


KEYS: Mapping[str, Mapping[str, Any]] = {key.name: key.metadata for key in fields(Settings)}


def settings_file() -> Path:
    return config_folder() / "config.toml"


def plain_key(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def known_key(typed: str) -> str:
    key = plain_key(typed)
    if key not in KEYS:
        raise Problem(f"there is no setting '{typed}'; did you mean '{nearest(key, KEYS)}'?")
    return key


def parse_value(key: str, value: object) -> Any:
    try:
        return KEYS[key]["parse"](value)
    except ValueError as error:
        # A long value may be a pasted API key, and this line may end up in a log.
        shown = repr(value) if len(repr(value)) <= ECHO_LIMIT else "that"
        raise Problem(f"{key} cannot be {shown}; {error}") from None


def read_settings_text() -> str:
    file = settings_file()
    try:
        return file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeError:
        raise Problem(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Problem(f"cannot read {file}: {error.strerror}; fix that, or remove it") from None


def load_settings() -> Settings:
    text = read_settings_text()
    values: dict[str, Any] = {}
    try:
        for typed, value in tomllib.loads(text).items():
            key = known_key(typed)
            if key in values:
                raise Problem(f"{key} is set twice; remove one")
            values[key] = parse_value(key, value)
    except tomllib.TOMLDecodeError as error:
        raise Problem(f'{settings_file()}: {error}; write each setting as key = "value"') from None
    except RecursionError:
        raise Problem(
            f'{settings_file()}: it is nested too deeply; write each setting as key = "value"'
        ) from None
    except Problem as problem:
        raise Problem(f"{settings_file()}: {problem}") from None
    return Settings(**values)
