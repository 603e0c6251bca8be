"""The detector runs in a process of its own. It loads while the reader works, and a mount stays light."""

import sys
from collections.abc import Sequence

from hints.check.draft import Draft
from hints.processes.worker import Worker, WorkerFailure

MOST_REPLY_BYTES = 4096


class DetectorProcess(Worker):
    """Whatever goes wrong with it is an objection."""

    def __init__(self) -> None:
        # -P, because the current directory may be the agent's, and nothing may be imported from there.
        super().__init__(
            lambda: [sys.executable, "-P", "-m", "hints.detector"], {"OPENBLAS_NUM_THREADS": "1"}
        )
        self.fault = ""

    async def objection(
        self, readings: Sequence[str], earlier: Sequence[str], draft: Draft | None = None
    ) -> str:
        origin = (draft.kind, draft.source) if draft else ()
        try:
            return str(await self.call([*readings], [*earlier], *origin, most_bytes=MOST_REPLY_BYTES))
        except WorkerFailure as failure:
            self.fault = str(failure)
            return f"the detector is broken ({self.fault}); install pincerfs again"
