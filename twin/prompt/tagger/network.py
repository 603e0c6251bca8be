"""Runs the trained tagger, a four-layer transformer.

bench/prompts/train.py makes its weights from sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0).
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from twin.prompt.tagger.labels import Role

# The matrices are small, and a pool of threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Our commands hide NumPy from sqlite-utils, which would load it at every start.
if sys.modules.get("numpy") is None:
    sys.modules.pop("numpy", None)

import numpy
from numpy.typing import NDArray

Floats = NDArray[numpy.float32]
_HEADS = 12


class TaggerNetwork:
    def __init__(self, file: Path) -> None:
        with numpy.load(file) as stored:
            self._arrays = dict(stored)
        self._matrices = {
            name.removesuffix(".scale"): self._rows(name.removesuffix(".scale"), slice(None))
            for name in self._arrays
            if name.endswith(".scale") and name != "pieces.scale"
        }
        self._layers = sum(name.endswith(".attend") for name in self._matrices)
        self.limiting: list[float] = self._arrays["limiting"].tolist()
        """For each piece, how strongly it suggests that its line limits something."""

    def run(self, ids: Sequence[int], firsts: Sequence[int]) -> tuple[list[list[float]], list[float]]:
        """The chances of each role, of a name and of an activity at `firsts`; and of each cue."""
        state = self._norm("embedded", self._rows("pieces", list(ids)) + self._matrices["places"][: len(ids)])
        for number in range(self._layers):
            state = self._layer(f"layers.{number}", state)
        words = self._linear("words", state[list(firsts)])
        chances = numpy.hstack([_softmax(words[:, : len(Role)]), _sigmoid(words[:, len(Role) :])])
        return chances.tolist(), _sigmoid(self._linear("cues", state).max(0)).tolist()

    def _layer(self, at: str, state: Floats) -> Floats:
        attended = self._linear(f"{at}.attend", state).reshape(len(state), 3, _HEADS, -1)
        query, key, value = attended.transpose(1, 2, 0, 3)
        heard = _softmax(query @ key.swapaxes(1, 2) * key.shape[-1] ** -0.5) @ value
        mixed = self._linear(f"{at}.mix", heard.swapaxes(0, 1).reshape(state.shape))
        state = self._norm(f"{at}.mixed", state + mixed)
        wide = self._linear(f"{at}.widen", state)
        wide *= 0.5 + 0.5 * numpy.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
        return self._norm(f"{at}.narrowed", state + self._linear(f"{at}.narrow", wide))

    def _rows(self, name: str, rows: slice | list[int]) -> Floats:
        scaled: Floats = self._arrays[f"{name}.weight"][rows] * self._arrays[f"{name}.scale"][rows]
        return scaled

    def _linear(self, name: str, state: Floats) -> Floats:
        result: Floats = state @ self._matrices[name].T + self._arrays[f"{name}.bias"]
        return result

    def _norm(self, name: str, state: Floats) -> Floats:
        centred = state - state.mean(1, keepdims=True)
        spread = numpy.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5)
        result: Floats = centred / spread * self._arrays[f"{name}.weight"] + self._arrays[f"{name}.bias"]
        return result


def _softmax(scores: Floats) -> Floats:
    raised: Floats = numpy.exp(scores - scores.max(-1, keepdims=True))
    raised /= raised.sum(-1, keepdims=True)
    return raised


def _sigmoid(scores: Floats) -> Floats:
    chances: Floats = (1 + numpy.tanh(scores / 2)) / 2
    return chances
