"""The tagger as it is trained."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn

from bench.encoder import WIDTH, TrainedEncoder
from twin.prompt.tagger.labels import Cue, Role

BASE = "sentence-transformers/all-MiniLM-L6-v2"
MOST_PIECES = 160


class Tagger(TrainedEncoder):
    def __init__(
        self, weights: Mapping[str, torch.Tensor], known: Sequence[int], new: int, layers: int
    ) -> None:
        super().__init__(weights, known, layers, MOST_PIECES)
        self.new["pieces"] = nn.Embedding(new, WIDTH)
        self.new["words"] = nn.Linear(WIDTH, len(Role) + 2)
        self.new["cues"] = nn.Linear(WIDTH, len(Cue))
        nn.init.normal_(self.new["pieces"].weight, std=0.04)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For each piece its roles, name and activity; and the cues, wherever each is strongest."""
        present, added = ids >= 0, ids - len(self.known)
        known, new = self.known[ids.clamp(0, len(self.known) - 1)], self.new["pieces"](added.clamp(min=0))
        state = self.states(torch.where(added[..., None] < 0, known, new), present)
        cues = self.new["cues"](state).float().masked_fill(~present[..., None], -1e4).amax(1)
        return self.new["words"](state).float(), cues
