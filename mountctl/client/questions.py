"""A waiting question, as `pending`, `watch` and `answer` show and settle it."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

from mountctl.client.connection import LiveMount, MountGone
from mountctl.client.protocol import AnswerQuestion, ListPending
from mountctl.output.text import Cell, Span, verdict
from twin.paths import relative

LIFETIMES = {"once": "once", "task": "for this task", "always": "always"}


class PendingQuestion(NamedTuple):
    mount: LiveMount
    facts: dict[str, Any]
    """As the mount sent them, with absolute paths."""

    @property
    def id(self) -> str:
        return str(self.facts["id"])

    def row(self) -> dict[str, Any]:
        paths = {key: relative(self.facts[key], self.mount.workspace) for key in ("path", "scope")}
        also = [relative(path, self.mount.workspace) for path in self.facts.get("also", ())]
        return {
            **self.facts,
            **paths,
            "also": also,
            "mount": self.mount.id,
            "workspace": self.mount.workspace,
        }

    def lines(self) -> list[list[Cell]]:
        row = self.row()
        others = f" and {row['waiting'] - 1:,} more" if row["waiting"] > 1 else ""
        seconds_left = max(0, round(row["deadline"] - time.time()))
        details = {
            "in": self.mount.workspace,
            "why ask": row["reason"],
            "covers": row["scope"] if row["scope"] != row["path"] else "",
            "agent says": row["agent_reason"] and f'"{row["agent_reason"]}" (unverified)',
        }
        headline: list[Cell] = [
            Span(self.id, "name"),
            f"  {row['program'] or 'the agent'} wants to ",
            Span(row["mode"], "doubt"),
            " ",
            Span(row["path"], "strong"),
            others,
            Span(f"  ({seconds_left} s left)", "faint"),
        ]
        return [
            headline,
            *([Span(f"  {label:>10}  ", "faint"), text] for label, text in details.items() if text),
            *([Span(f"  {'also':>10}  ", "faint"), path] for path in row["also"]),
            *([line.expandtabs()] for line in row.get("patch", "").split("\n")[:-1]),
        ]

    def answer(self, allow: bool, lifetime: str) -> list[Cell]:
        """Settle it, and return a line that says what was done."""
        self.mount.call(AnswerQuestion(id=self.id, allow=allow, lifetime=lifetime))
        row = self.row()
        if row.get("patch"):
            return [verdict("allow"), " the patch"] if allow else ["It stays held; see `mountctl review`."]
        subject = row["path" if lifetime == "once" else "scope"]
        subject += f" and {len(row['also'])} more" if row["also"] and lifetime != "once" else ""
        return [verdict("allow" if allow else "deny"), f" {row['mode']} {subject}, {LIFETIMES[lifetime]}"]


def waiting_on(mounts: list[LiveMount]) -> list[PendingQuestion]:
    questions: list[PendingQuestion] = []
    for mount in mounts:
        with suppress(MountGone):
            questions += (PendingQuestion(mount, facts) for facts in mount.call(ListPending()))
    return questions
