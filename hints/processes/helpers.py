"""The two processes behind an ask. This module is light, so that they can be started before all else."""

from typing import Self

from hints.detector.process import DetectorProcess
from hints.readers.run import embedded_reader


class Helpers:
    def __init__(self, workspace: str) -> None:
        self.workspace = workspace
        self.detector = DetectorProcess()
        self.reader = embedded_reader(workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.detector.start()
        self.reader.start()

    def stop(self) -> None:
        self.detector.stop()
        self.reader.stop()
