"""The tagger as it is trained. twin/prompt/tagger/network.py runs the same sums in NumPy."""

from collections.abc import Mapping, Sequence

import numpy
import torch
from torch import nn
from torch.nn import functional

from twin.prompt.tagger.labels import Cue, Role

BASE = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, HEADS, MOST_PIECES = 384, 12, 160
DROPOUT = 0.1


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
        query, key, value = self.attend(state).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        scores = (query @ key.mT * (WIDTH // HEADS) ** -0.5).masked_fill(~present[:, None, None], -1e4)
        heard = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
        state = self.mixed(state + functional.dropout(self.mix(heard), DROPOUT, self.training))
        wide = functional.gelu(self.widen(state), approximate="tanh")
        return self.narrowed(state + self.narrow(wide))


class Tagger(nn.Module):
    def __init__(
        self, weights: Mapping[str, torch.Tensor], known: Sequence[int], new: int, layers: int
    ) -> None:
        """The `known` pieces keep the base model's meanings, so words that no example has still work."""
        super().__init__()
        self.known = weights["embeddings.word_embeddings.weight"][list(known)]
        places = weights["embeddings.position_embeddings.weight"][:MOST_PIECES]
        self.places = places + weights["embeddings.token_type_embeddings.weight"][0]
        self.embedded = _norm(weights, "embeddings").requires_grad_(False)
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{at}") for at in range(layers))
        self.new = nn.ModuleDict(
            {
                "pieces": nn.Embedding(new, WIDTH),
                "words": nn.Linear(WIDTH, len(Role) + 2),
                "cues": nn.Linear(WIDTH, len(Cue)),
            }
        )
        nn.init.normal_(self.new["pieces"].weight, std=0.04)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For each piece its roles, name and activity; and the cues, wherever each is strongest."""
        present, added = ids >= 0, ids - len(self.known)
        known, new = self.known[ids.clamp(0, len(self.known) - 1)], self.new["pieces"](added.clamp(min=0))
        state = self.embedded(torch.where(added[..., None] < 0, known, new) + self.places[: ids.shape[1]])
        state = functional.dropout(state, DROPOUT, self.training)
        for layer in self.layers:
            state = layer(state, present)
        cues = self.new["cues"](state).float().masked_fill(~present[..., None], -1e4).amax(1)
        return self.new["words"](state).float(), cues

    def exported(self) -> dict[str, numpy.ndarray]:
        """Each matrix as bytes, with a scale for each row."""
        weights = {name.removeprefix("new."): each for name, each in self.state_dict().items()}
        weights["pieces.weight"] = torch.cat([self.known, weights["pieces.weight"]])
        weights["places.weight"] = self.places
        arrays = {}
        for name, each in weights.items():
            if each.dim() == 2:
                scale = each.abs().amax(1, keepdim=True) / 127
                arrays[name.replace("weight", "scale")] = scale.numpy()
                each = (each / scale).round().to(torch.int8)
            arrays[name] = each.numpy()
        return arrays
