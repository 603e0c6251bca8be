"""A small transformer as it is trained. twin/text/encoder.py runs the same sums in NumPy."""

from collections.abc import Mapping, Sequence

import numpy
import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS = 384, 12
DROPOUT = 0.1


def short_numbers() -> torch.autocast:
    """Three times as fast where the processor has them, and fifty times as slow where it has not."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def _linear(weights: Mapping[str, torch.Tensor], *names: str) -> nn.Linear:
    weight, bias = (torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear


def _norm(weights: Mapping[str, torch.Tensor], name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(WIDTH)
    norm.load_state_dict({part: weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")})
    return norm


class Layer(nn.Module):
    def __init__(self, weights: Mapping[str, torch.Tensor], at: str) -> None:
        super().__init__()
        self.attend = _linear(weights, *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        self.mix = _linear(weights, f"{at}.attention.output.dense")
        self.mixed = _norm(weights, f"{at}.attention.output")
        self.widen = _linear(weights, f"{at}.intermediate.dense")
        self.narrow = _linear(weights, f"{at}.output.dense")
        self.narrowed = _norm(weights, f"{at}.output")

    def forward(self, state: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        query, key, value = self.attend(state).float().unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        with torch.autocast("cpu", enabled=False):  # Here the shorter numbers are the slower.
            heard = functional.scaled_dot_product_attention(query, key, value, present[:, None, None])
        heard = heard.transpose(1, 2).flatten(2)
        state = self.mixed(state + functional.dropout(self.mix(heard), DROPOUT, self.training))
        wide = functional.gelu(self.widen(state), approximate="tanh")
        return self.narrowed(state + self.narrow(wide))


class TrainedEncoder(nn.Module):
    def __init__(
        self, weights: Mapping[str, torch.Tensor], known: Sequence[int], layers: int, most_pieces: int
    ) -> None:
        """The `known` pieces keep the base model's meanings, so words that no example has still work."""
        super().__init__()
        self.known = weights["embeddings.word_embeddings.weight"][list(known)]
        places = weights["embeddings.position_embeddings.weight"][:most_pieces]
        self.places = places + weights["embeddings.token_type_embeddings.weight"][0]
        self.embedded = _norm(weights, "embeddings").requires_grad_(False)
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{at}") for at in range(layers))
        self.new = nn.ModuleDict()

    def states(self, pieces: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        state = self.embedded(pieces + self.places[: pieces.shape[1]])
        state = functional.dropout(state, DROPOUT, self.training)
        for layer in self.layers:
            state = layer(state, present)
        return state

    def exported(self) -> dict[str, numpy.ndarray]:
        """Each matrix as bytes, with a scale for each row."""
        weights = {name.removeprefix("new."): each for name, each in self.state_dict().items()}
        weights["pieces.weight"] = torch.cat([self.known, weights.get("pieces.weight", self.known[:0])])
        weights["places.weight"] = self.places
        arrays = {}
        for name, each in weights.items():
            if each.dim() == 2:
                scale = each.abs().amax(1, keepdim=True) / 127
                arrays[name.replace("weight", "scale")] = scale.numpy()
                each = (each / scale).round().to(torch.int8)
            arrays[name] = each.numpy()
        return arrays
