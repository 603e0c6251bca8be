"""DistilBERT with a head for question answering, in NumPy. The weights are mapped from their file."""

import json
import mmap
import os

import numpy
from numpy.typing import NDArray
from tokenizers import Tokenizer

LAYERS, HEADS = 6, 12
MOST_TOKENS = 192
LONGEST_ANSWER = 24

Matrix = NDArray[numpy.float32]


class SpanModel:
    def __init__(self, folder: str) -> None:
        self._tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._weights = _mapped(os.path.join(folder, "model.safetensors"))

    def span(self, question: str, text: str) -> tuple[int, int, float]:
        """Where in the text the answer starts and ends, and the sum of the two logits for that."""
        encoded = self._tokenizer.encode(question, text)
        inside = [at for at, part in enumerate(encoded.sequence_ids) if part == 1]
        starts, ends = self._linear("qa_outputs", self._encoded(encoded.ids))[inside].T
        lengths = numpy.arange(len(inside))[None, :] - numpy.arange(len(inside))[:, None]
        scores = numpy.where((lengths >= 0) & (lengths < LONGEST_ANSWER), starts[:, None] + ends, -numpy.inf)
        first, last = numpy.unravel_index(scores.argmax(), scores.shape)
        return encoded.offsets[inside[first]][0], encoded.offsets[inside[last]][1], float(scores.max())

    def _encoded(self, ids: list[int]) -> Matrix:
        words = self._weights["embeddings.word_embeddings.weight"][ids]
        places = self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        states = self._normal("embeddings.LayerNorm", words + places)
        for layer in (f"transformer.layer.{number}" for number in range(LAYERS)):
            states = self._normal(
                f"{layer}.sa_layer_norm", states + self._attended(f"{layer}.attention", states)
            )
            wide = self._linear(f"{layer}.ffn.lin1", states)
            wide *= 0.5 + 0.5 * numpy.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
            states = self._normal(
                f"{layer}.output_layer_norm", states + self._linear(f"{layer}.ffn.lin2", wide)
            )
        return states

    def _attended(self, name: str, states: Matrix) -> Matrix:
        queries, keys, values = (
            self._linear(f"{name}.{part}_lin", states).reshape(len(states), HEADS, -1).transpose(1, 0, 2)
            for part in "qkv"
        )
        scores = queries @ keys.transpose(0, 2, 1) / keys.shape[-1] ** 0.5
        shares = numpy.exp(scores - scores.max(-1, keepdims=True))
        mixed = shares / shares.sum(-1, keepdims=True) @ values
        return self._linear(f"{name}.out_lin", mixed.transpose(1, 0, 2).reshape(states.shape))

    def _linear(self, name: str, states: Matrix) -> Matrix:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normal(self, name: str, states: Matrix) -> Matrix:
        centred = states - states.mean(-1, keepdims=True)
        scaled: Matrix = centred / numpy.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-12)
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _mapped(path: str) -> dict[str, Matrix]:
    """A safetensors file is the length of a JSON table, the table, and the numbers."""
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name.removeprefix("distilbert."): numpy.ndarray(
            entry["shape"], numpy.float32, data, start + entry["data_offsets"][0]
        )
        for name, entry in json.loads(data[8:start]).items()
        if "shape" in entry
    }
