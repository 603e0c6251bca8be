"""Answers that are counted from a log, and not quoted from it."""

import re
from collections import Counter

from hints.answer.question import FULL, PASSING, ParsedQuestion
from hints.answer.words import stem, stems

TAIL = 20_000
OUTCOMES = ("failed", "errors", "passed", "skipped")

_NAMES = {
    **dict.fromkeys(("failed", "failing", "failures", "failure", "fail"), "failed"),
    **dict.fromkeys(("passed", "passing", "pass"), "passed"),
    **dict.fromkeys(("skipped", "ignored", "pending"), "skipped"),
    **dict.fromkeys(("errors", "error"), "errors"),
}
_ANY = "|".join(_NAMES)
# pytest, Jest, Vitest, cargo, Mocha and RSpec; then unittest, Maven, .NET and node:test.
_COUNT_FIRST = re.compile(rf"(?<![\w.])(\d{{1,7}}) (?:tests? )?({_ANY})\b")
_NAME_FIRST = re.compile(rf"(?i)(?:\b({_ANY})(?:=|: +)|^[#ℹ] ({_ANY}) )(\d{{1,7}})\b")
_TOTAL = re.compile(r"(?m)^Ran (\d{1,7}) tests?|Tests run: (\d{1,7})|^(\d{1,7}) examples?,")
_GO = re.compile(r"(?m)^ *--- (PASS|FAIL|SKIP):")
_ABOUT_TESTS = stems("test spec suite case pass fail skip success green error ok result outcome happen many")


def test_counts(text: str) -> dict[str, int]:
    """From the summary at the end of a test run. Empty if there is none."""
    counts: dict[str, int] = {}
    lines = [line.strip() for line in text[-TAIL:].split("\n")]
    for line in lines:
        if len(line) > 200 or re.match(r"Test (?:Suites|Files)|Snapshots", line):
            continue
        found = {_NAMES[name]: int(count) for count, name in _COUNT_FIRST.findall(line)}
        if re.search(r"(?i)^(?:OK|FAILED|Passed!|Failed!|[#ℹ] )|tests run", line):
            found = {
                _NAMES[(a or b).lower()]: int(count) for a, b, count in _NAME_FIRST.findall(line)
            } or found
        if found.keys() - {"errors"} or (found and line.startswith(("=", "FAILED"))):
            # cargo prints a summary for each program, and Mocha a line for each outcome.
            adds = line.startswith("test result")
            counts = dict(Counter(counts) + Counter(found)) if adds else counts | found
    if totals := _TOTAL.findall(text[-TAIL:]):
        counts["passed"] = int("".join(totals[-1])) - sum(n for name, n in counts.items() if name != "passed")
    if not counts and (cases := Counter(_GO.findall(text))):
        counts = {"failed": cases["FAIL"], "passed": cases["PASS"], "skipped": cases["SKIP"]}
    return counts


def about_a_test_run(counts: dict[str, int], asked: ParsedQuestion) -> str:
    """The answer, if the counts give it."""
    strong = {term for term, weight in asked.terms.items() if weight > PASSING}
    if not counts or not strong <= _ABOUT_TESTS:
        return ""
    if asked.form == "count":
        named = [outcome for outcome in OUTCOMES if stem(outcome) in strong]
        if len(named) < 2:
            return str(counts.get(named[0], 0) if named else sum(counts.values()))
    elif asked.form == "yes or no":
        named = [outcome for outcome in ("failed", "errors", "skipped") if stem(outcome) in strong]
        broken = counts.get("failed") or counts.get("errors")
        return (
            "yes"
            if (counts.get("skipped") if named == ["skipped"] else bool(broken) == bool(named))
            else "no"
        )
    elif asked.form not in ("about", "pointers", "fact") or asked.head or asked.kinds:
        return ""
    return ", ".join(f"{counts[name]} {name}" for name in OUTCOMES if counts.get(name, 0) > 0)


def lines_that_match(text: str, asked: ParsedQuestion) -> int:
    """How many lines have the question's words. One word that no line has, such as "attempts", is let go."""
    lowered = text.lower()
    terms = [term for term, weight in asked.terms.items() if weight == FULL]
    present = [term for term in terms if term in lowered]
    fewest = 1 if any(map(str.isdigit, present)) else min(len(terms), 2)
    if len(present) < max(len(terms) - 1, fewest, 1):
        return 0
    if len(present) == 1 and (
        levels := re.findall(rf"(?m)^.{{0,45}}?\b{present[0].upper()}(?:ING)?\b", text)
    ):
        return len(levels)
    return sum(all(term in line for term in present) for line in lowered.split("\n") if present[0] in line)
