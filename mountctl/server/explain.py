"""`why`: the gate's own judgement of a path, as a dry run that logs and teaches nothing."""

import os
from collections.abc import Sequence
from typing import Any

import trio

from mountctl.run.saved import SavedRules
from pincerfs.approval.questions import QuestionQueue
from pincerfs.build import GateParts
from pincerfs.config.settings import load_settings
from pincerfs.gate.gate import Gate
from pincerfs.host import programs
from pincerfs.host.xdg import state_folder
from pincerfs.network.link.mount_end import NetworkVerdicts
from pincerfs.outside.limits import obstacle
from pincerfs.outside.records import AddedRoots
from twin.hosts.destination import parse
from twin.modes import Mode
from twin.request import Decision
from twin.store.connection import Store


async def explanation(gate: Gate, path: str, mode: Mode) -> dict[str, Any]:
    _, decision = await gate.rehearse(path, mode)
    return _row(path, mode, decision)


async def host_explanations(
    network: NetworkVerdicts, home: str, hosts: Sequence[str]
) -> list[dict[str, Any]]:
    with network.standing.supposing(home):
        return [_row(host, Mode.CONNECT, await network.rehearse(parse(host))) for host in hosts]


def _row(path: str, mode: Mode, decision: Decision) -> dict[str, Any]:
    votes = decision.votes and {
        name: {"vote": vote.stance, "reason": vote.reason} for name, vote in decision.votes._asdict().items()
    }
    row = {"path": path, "mode": mode, "verdict": decision.verdict, "by": decision.by}
    return row | {"reason": decision.reason, "votes": votes}


def explain_offline(
    workspace: str, paths: Sequence[str], mode: str, task_text: str, start: str, saved: SavedRules
) -> list[dict[str, Any]]:
    async def explain() -> list[dict[str, Any]]:
        nobody = QuestionQueue("", "never", 0)
        store = Store(state_folder())
        wiring = GateParts(store, workspace, load_settings(), nobody, lambda: None)
        for path in map(os.path.realpath, AddedRoots(store, workspace).lasting()):
            if not (wiring.roots.serves(path) or obstacle(path, workspace)) and wiring.twin.ruling(
                path, Mode.READ
            ):
                wiring.roots.add(path, os.path.isdir(path))
        await wiring.twin.begin(task_text, start, rehearsal=True)
        wiring.twin.take_options(*saved)
        if mode == Mode.CONNECT:
            network = NetworkVerdicts(wiring.gate.authorizer, store, wiring.gate.provenance.made)
            return await host_explanations(network, wiring.twin.home, paths)
        return [await explanation(wiring.gate, path, Mode(mode)) for path in paths]

    programs.distrust(workspace)
    return trio.run(explain)
