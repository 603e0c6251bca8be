"""`why`: the gate's own judgement of a path, as a dry run that logs and teaches nothing."""

from collections.abc import Sequence
from typing import Any

import trio

from pincerfs.approval.questions import QuestionQueue
from pincerfs.build import GateParts
from pincerfs.config.settings import load_settings
from pincerfs.gate.gate import Gate
from pincerfs.host import programs
from pincerfs.host.xdg import state_folder
from twin.modes import Mode
from twin.store.connection import Store


async def explanation(gate: Gate, path: str, mode: Mode) -> dict[str, Any]:
    _, decision = await gate.rehearse(path, mode)
    votes = decision.votes and {
        name: {"vote": vote.stance, "reason": vote.reason} for name, vote in decision.votes._asdict().items()
    }
    row = {"path": path, "mode": mode, "verdict": decision.verdict, "by": decision.by}
    return row | {"reason": decision.reason, "votes": votes}


def explain_offline(
    workspace: str, paths: Sequence[str], mode: str, task_text: str, start: str | None = None
) -> list[dict[str, Any]]:
    async def explain() -> list[dict[str, Any]]:
        nobody = QuestionQueue("", "never", 0)
        wiring = GateParts(Store(state_folder()), workspace, load_settings(), nobody, lambda: None)
        await wiring.twin.begin(task_text, start or workspace, rehearsal=True)
        return [await explanation(wiring.gate, path, Mode(mode)) for path in paths]

    programs.distrust(workspace)
    return trio.run(explain)
