"""The trained tagger. bench/prompts/train.py makes it from all-MiniLM-L6-v2 (Apache-2.0)."""

from collections.abc import Sequence
from pathlib import Path

from twin.prompt.tagger.labels import Role
from twin.text.encoder import Encoder, sigmoid, softmax


class TaggerNetwork:
    def __init__(self, file: Path) -> None:
        self._encoder = Encoder(file)
        self.limiting: list[float] = self._encoder.arrays["limiting"].tolist()
        """For each piece, how strongly it suggests that its line limits something."""

    def run(self, ids: Sequence[int], firsts: Sequence[int]) -> tuple[list[list[float]], list[float]]:
        """The chances of each role, of a name and of an activity at `firsts`; and of each cue."""
        state = self._encoder.states(ids)
        words = self._encoder.linear("words", state[list(firsts)])
        roles, others = softmax(words[:, : len(Role)]).tolist(), sigmoid(words[:, len(Role) :]).tolist()
        cues = sigmoid(self._encoder.linear("cues", state).max(0)).tolist()
        return [first + rest for first, rest in zip(roles, others, strict=True)], cues
