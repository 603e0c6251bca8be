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

from twin.votes.content.effort import TooMuch, Unscanned
from twin.votes.content.secrets.detectors import ANY_TOKEN, DETECTORS, counts
from twin.votes.content.secrets.hit import Hit

if TYPE_CHECKING:
    import kingfisher_sdk

_LARGE_BINARY = 256 << 10
_SIEVE_FIELDS = ("id", "name", "pattern", "confidence", "visible")
# Without `path`: a key is a secret in any file.
_RULE_FIELDS = (
    *_SIEVE_FIELDS,
    *("min_entropy", "pattern_requirements", "depends_on_rule"),
    *("betterleaks_filter", "betterleaks_secret_group"),
)
# kingfisher reports these only beside their account's name, which it needs to try them. Their form is enough.
_KNOWN_ALONE = (
    *("aws-access-token", "azure-ad-client-secret", "azure-storage-account-key", "artifactory-api-key"),
    *("artifactory-reference-token", "mongodb-atlas-service-account-secret", "planetscale-api-token"),
)
_OWN_RULES = [{"id": rule, "name": rule, "pattern": one.pattern} for rule, one in DETECTORS.items()]


class Scanner:
    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._lock = threading.Lock()
        self._catalog: _Catalog | None = None
        self._failure = ""

    def warm(self) -> None:
        with suppress(Unscanned):
            self._loaded()

    def hits(self, text: bytes, binary: bool, seconds: float, waits: bool) -> Iterator[Hit]:
        """Without `waits`, it raises `TooMuch` where something would have to be loaded first."""
        if not (self._catalog or waits):
            raise TooMuch
        catalog = self._catalog or self._loaded()
        try:
            yield from catalog.hits(text, binary, seconds, waits)
        except (TimeoutError, TooMuch):
            raise TooMuch from None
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
        from kingfisher_sdk import Scanner

        self._folder = folder
        self._sieve = self._load("sieve")
        # Looking for Base64 takes two thirds of a scan, and a large binary file has no use for it.
        self._quick_sieve = Scanner(self._sieve.rules, base64=False)
        self._rules: dict[str, kingfisher_sdk.Scanner] = {}

    def hits(self, text: bytes, binary: bool, seconds: float, waits: bool) -> Iterator[Hit]:
        sieve = self._quick_sieve if binary and len(text) > _LARGE_BINARY else self._sieve
        suspected, unnamed = set(), []
        for finding in sieve.scan(text, timeout=seconds):
            if finding.rule_id == ANY_TOKEN:
                unnamed.append(finding)
            elif finding.rule_id in DETECTORS:
                yield _hit(finding, text)
            elif finding.visible and counts(finding.rule_id):
                suspected.add(finding.rule_id)
        for rule in sorted(suspected):
            if rule not in self._rules:
                if not waits:
                    raise TooMuch
                self._rules[rule] = self._load(rule)
            findings = self._rules[rule].scan(text, timeout=seconds)
            yield from (_hit(finding, text) for finding in findings if finding.rule_id == rule)
        # Last, since a provider's own rule can say whose token it is.
        yield from (_hit(finding, text) for finding in unnamed)

    def _load(self, name: str) -> kingfisher_sdk.Scanner:
        from kingfisher_sdk import Rules, Scanner

        file = _rule_file(self._folder, name)
        if not file.exists():  # A cache may be emptied at any time, also under a running mount.
            _unpack(self._folder)
        return Scanner(Rules([file], builtins=False, cache_dir=self._folder))


def _open_catalog(cache: Path | None) -> _Catalog:
    from kingfisher_sdk import __version__

    if cache:
        recipe = zlib.crc32(repr((_OWN_RULES, _RULE_FIELDS, _KNOWN_ALONE)).encode())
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
    rules = {listed["id"]: catalog.detail(listed["id"]) for listed in catalog.metadata()}
    for id, rule in rules.items():
        if id.endswith(_KNOWN_ALONE):
            rule["depends_on_rule"] = []
    for id in filter(counts, rules):
        needed = [id]
        for each in needed:
            companions = (companion["rule_id"] for companion in rules[each]["depends_on_rule"])
            needed += [companion for companion in companions if companion not in needed]
        _write(folder, id, [_only(_RULE_FIELDS, rules[each]) for each in needed])
    _write(folder, "sieve", [_only(_SIEVE_FIELDS, rule) for rule in rules.values()])


def _only(fields: tuple[str, ...], rule: dict[str, Any]) -> dict[str, Any]:
    return {field: rule[field] for field in fields if field in rule}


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
