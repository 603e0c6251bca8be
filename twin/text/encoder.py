"""Runs a small trained transformer of BERT's kind. bench/encoder.py makes the file of weights."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

# The matrices are small, and a pool of threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Our commands hide NumPy from sqlite-utils, which would load it at every start.
if sys.modules.get("numpy") is None:
    sys.modules.pop("numpy", None)

import numpy
from numpy.typing import NDArray

Floats = NDArray[numpy.float32]
_HEADS = 12


class Encoder:
    """Each matrix is stored as bytes, with a scale for each row."""

    def __init__(self, file: Path) -> None:
        with numpy.load(file) as stored:
            self.arrays = dict(stored)
        self._matrices = {
            name.removesuffix(".scale"): self.rows(name.removesuffix(".scale"), slice(None))
            for name in self.arrays
            if name.endswith(".scale") and name != "pieces.scale"
        }
        self._layers = sum(name.endswith(".attend") for name in self._matrices)

    def states(self, ids: Sequence[int], added: Floats | float = 0) -> Floats:
        """One for each piece. `added` is what else the model is told about it."""
        state = self.rows("pieces", list(ids)) + self._matrices["places"][: len(ids)] + added
        state = self._norm("embedded", state)
        for number in range(self._layers):
            state = self._layer(f"layers.{number}", state)
        return state

    def _layer(self, at: str, state: Floats) -> Floats:
        attended = self.linear(f"{at}.attend", state).reshape(len(state), 3, _HEADS, -1)
        query, key, value = attended.transpose(1, 2, 0, 3)
        heard = softmax(query @ key.swapaxes(1, 2) * key.shape[-1] ** -0.5) @ value
        mixed = self.linear(f"{at}.mix", heard.swapaxes(0, 1).reshape(state.shape))
        state = self._norm(f"{at}.mixed", state + mixed)
        wide = self.linear(f"{at}.widen", state)
        wide *= 0.5 + 0.5 * numpy.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
        return self._norm(f"{at}.narrowed", state + self.linear(f"{at}.narrow", wide))

    def rows(self, name: str, rows: slice | list[int]) -> Floats:
        scaled: Floats = self.arrays[f"{name}.weight"][rows] * self.arrays[f"{name}.scale"][rows]
        return scaled

    def linear(self, name: str, state: Floats) -> Floats:
        result: Floats = state @ self._matrices[name].T + self.arrays[f"{name}.bias"]
        return result

    def _norm(self, name: str, state: Floats) -> Floats:
        centred = state - state.mean(1, keepdims=True)
        spread = numpy.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5)
        result: Floats = centred / spread * self.arrays[f"{name}.weight"] + self.arrays[f"{name}.bias"]
        return result


def softmax(scores: Floats) -> Floats:
    raised: Floats = numpy.exp(scores - scores.max(-1, keepdims=True))
    raised /= raised.sum(-1, keepdims=True)
    return raised


def sigmoid(scores: Floats) -> Floats:
    chances: Floats = (1 + numpy.tanh(scores / 2)) / 2
    return chances
