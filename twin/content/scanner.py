"""One pass of kingfisher over some bytes, with its own rules and those of `detectors`.

kingfisher spends four fifths of its loading time on filters that matter only once a pattern has matched.
So its catalog is unpacked once into the cache: a *sieve* of the bare patterns, which every file goes
through, and one file a rule, loaded when that rule first matches.

It is given bytes and no path, since it skips some paths; no `DetectionPolicy`, which would let a comment
silence it; and no `Validator`, which would use the network. It releases the GIL to load and to scan.
"""

from __future__ import annotations

import json
import os
import shutil
import threading
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twin.content.detectors import DETECTORS
from twin.content.hit import Hit

if TYPE_CHECKING:
    import kingfisher_sdk

SCAN_SECONDS = 5
_SIEVE_FIELDS = ("id", "name", "pattern", "confidence", "visible")
# Without `path` and `depends_on_rule`: a key is a secret in any file, and without its account's name nearby.
_RULE_FIELDS = (
    *_SIEVE_FIELDS,
    *("min_entropy", "pattern_requirements", "betterleaks_filter", "betterleaks_secret_group"),
)
_OWN_RULES = [{"id": rule, "name": rule, "pattern": one.pattern} for rule, one in DETECTORS.items()]


class Unscanned(Exception):
    """The bytes were not checked. The message says why."""


class Scanner:
    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._lock = threading.Lock()
        self._catalog: _Catalog | None = None
        self._failure = ""

    def warm(self) -> None:
        with suppress(Unscanned):
            self._loaded()

    def hits(self, text: bytes) -> Iterator[Hit]:
        catalog = self._catalog or self._loaded()
        try:
            yield from catalog.hits(text)
        except Exception as error:
            raise Unscanned(f"the scanner failed ({type(error).__name__})") from error

    def _loaded(self) -> _Catalog:
        with self._lock:
            if not self._catalog and not self._failure:
                try:
                    self._catalog = _open_catalog(self._cache)
                except Exception as error:
                    self._failure = f"the scanner did not load ({error}); reinstall pincerfs"
            if not self._catalog:
                raise Unscanned(self._failure)
            return self._catalog


class _Catalog:
    """The sieve, and the rules that have matched so far."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sieve = self._load("sieve")
        self._rules: dict[str, kingfisher_sdk.Scanner] = {}

    def hits(self, text: bytes) -> Iterator[Hit]:
        suspected = set()
        for finding in self._sieve.scan(text, timeout=SCAN_SECONDS):
            if finding.rule_id in DETECTORS:
                yield _hit(finding, text)
            elif finding.visible:
                suspected.add(finding.rule_id)
        for rule in sorted(suspected):
            if rule not in self._rules:
                self._rules[rule] = self._load(rule)
            yield from (_hit(finding, text) for finding in self._rules[rule].scan(text, timeout=SCAN_SECONDS))

    def _load(self, name: str) -> kingfisher_sdk.Scanner:
        from kingfisher_sdk import Rules, Scanner

        file = _rule_file(self._folder, name)
        if not file.exists():  # A cache may be emptied at any time, also under a running mount.
            _unpack(self._folder)
        return Scanner(Rules([file], builtins=False, cache_dir=self._folder))


def _open_catalog(cache: Path | None) -> _Catalog:
    from kingfisher_sdk import __version__

    if cache:
        recipe = zlib.crc32(repr((_OWN_RULES, _RULE_FIELDS)).encode())
        folder = cache / f"scanner-{__version__}-{recipe:08x}"
        for _attempt in range(2):
            with suppress(OSError, ValueError, RuntimeError):
                return _Catalog(folder)
            shutil.rmtree(folder, ignore_errors=True)
    import tempfile
    import weakref

    folder = Path(tempfile.mkdtemp(prefix="pincerfs-scanner-"))
    catalog = _Catalog(folder)
    weakref.finalize(catalog, shutil.rmtree, folder, ignore_errors=True)
    return catalog


def _unpack(folder: Path) -> None:
    """Takes seconds. The sieve keeps every pattern, so that it reuses the database compiled here."""
    from kingfisher_sdk import Rules

    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    catalog = Rules([_write(folder, "own", _OWN_RULES)], cache_dir=folder)
    sieve = []
    for listed in catalog.metadata():
        rule = catalog.detail(listed["id"])
        sieve.append({field: rule[field] for field in _SIEVE_FIELDS})
        _write(folder, rule["id"], [{field: rule[field] for field in _RULE_FIELDS if field in rule}])
    _write(folder, "sieve", sieve)


def _write(folder: Path, name: str, rules: list[dict[str, Any]]) -> Path:
    draft = folder / f"draft-{threading.get_native_id()}"
    draft.write_text(json.dumps({"rules": rules}))
    return draft.replace(_rule_file(folder, name))


def _rule_file(folder: Path, name: str) -> Path:
    return folder / f"{name.replace(os.sep, '.')}.yml"


def _hit(finding: kingfisher_sdk.Finding, text: bytes) -> Hit:
    if finding.is_base64_encoded:
        decoded = finding.secret.encode()
        return Hit(finding.rule_id, decoded, 0, len(decoded), encoded=True)
    place = finding.location
    return Hit(finding.rule_id, text, place["start_offset"], place["end_offset"])
