"""A dry run of the gate, by the live mount if there is one."""

from typing import Any

from mountctl.client.locate import Target
from mountctl.client.protocol import ExplainPaths
from mountctl.output.text import progress
from twin.errors import Problem


def rehearse(place: Target, paths: list[str], mode: str, task: str | None = None) -> list[dict[str, Any]]:
    """With `task`, a fresh task of that text is judged, and no mount is asked."""
    rows = _rows(place, paths, mode, task)
    for row in rows:
        if row["reason"] == "it is outside the workspace":
            raise Problem(f"{row['path']} is outside the workspace {place.workspace}; name another with -w")
    return rows


def _rows(place: Target, paths: list[str], mode: str, task: str | None) -> list[dict[str, Any]]:
    mount = place.optional_mount() if task is None else None
    with progress("Asking the twin"):
        if mount:
            return list(mount.call(ExplainPaths(paths=paths, mode=mode)))
        from mountctl.run.saved import saved_file_rules
        from mountctl.server.explain import explain_offline

        return explain_offline(place.workspace, paths, mode, task or "", place.start, saved_file_rules(place))
