"""Hints with no mount. The current directory is the workspace, and each call is a task of its own."""

from collections.abc import Mapping
from functools import partial

import trio

from hints.opening import open_for_user
from hints.processes.helpers import Helpers
from hints.service import Reply
from hints.verbs import HintVerbs
from pincerfs.approval.questions import QuestionQueue
from pincerfs.build import GateParts
from pincerfs.config.settings import load_settings
from pincerfs.host import programs
from pincerfs.host.xdg import state_folder
from twin.modes import Mode
from twin.store.connection import Store


def consult(helpers: Helpers, message: Mapping[str, str]) -> Reply:
    programs.distrust(helpers.workspace)
    return trio.run(_consult, helpers, message)


async def verbs_without_a_mount(helpers: Helpers) -> HintVerbs:
    workspace, store, settings = helpers.workspace, Store(state_folder()), load_settings()
    parts = GateParts(store, workspace, settings, QuestionQueue("", "never", 0), lambda: None)
    await parts.twin.begin("", workspace, rehearsal=True)
    if not parts.twin.ruling(workspace, Mode.READ):
        # Running the command here stands for `run --allow .`. Refusing rules and the content vote still hold.
        parts.twin.teaching.add_rule(workspace, "allow", [Mode.READ], "task")
    return HintVerbs(parts.gate, parts.twin, store, settings, helpers)


async def _consult(helpers: Helpers, message: Mapping[str, str]) -> Reply:
    verbs = await verbs_without_a_mount(helpers)
    return await verbs.answer(message, lambda: message["path"], partial(open_for_user, verbs.gate))
