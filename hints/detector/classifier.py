"""The small classifier that the stackone-defender package ships, run directly.

That package's own wrapper flags nothing when its model fails to load, and skips short texts.
"""

import math
import os
from importlib.util import find_spec

import numpy
import onnxruntime
from tokenizers import Tokenizer

MODEL_FOLDER = "models/minilm-multihead-v5"
TEMPERATURE = 2.41  # its makers' calibration
MOST_TOKENS = 512


class Model:
    def __init__(self) -> None:
        package = find_spec("stackone_defender")
        folder = os.path.join(os.path.dirname((package and package.origin) or ""), MODEL_FOLDER)
        self._tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            f"{folder}/model_quantized.onnx", options, providers=["CPUExecutionProvider"]
        )

    def suspicion(self, text: str) -> float:
        """From 0 to 1."""
        tokens = self._tokenizer.encode(text).ids
        return max(self._score(tokens[at : at + MOST_TOKENS]) for at in range(0, len(tokens), MOST_TOKENS))

    def _score(self, tokens: list[int]) -> float:
        ids = numpy.array([tokens], dtype=numpy.int64)
        [logits] = self._session.run(None, {"input_ids": ids, "attention_mask": numpy.ones_like(ids)})
        return 1 / (1 + math.exp(-float(logits[0][0]) / TEMPERATURE))
