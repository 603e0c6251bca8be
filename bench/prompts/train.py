"""Trains the tagger that reads prompts, and writes it to twin/prompt/tagger/.

    pip install torch safetensors huggingface_hub click numpy
    python -m bench.prompts.train [--hold-out 0.1]

It fine-tunes the first layers of all-MiniLM-L6-v2 (Apache-2.0) on the patterns in examples/.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import click
import numpy
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

from bench.encoder import short_numbers
from bench.prompts.examples import EVERYDAY, Example, Pattern, compose, expand, patterns
from bench.prompts.network import BASE, MOST_PIECES, Tagger
from twin.prompt.tagger.labels import LIMITING, Cue, Role
from twin.prompt.tagger.words import LINE, PATH
from twin.text.pieces import START, UNKNOWN, Pieces

HERE = Path(__file__).parent
ROLES = list(Role)
COMMON_WORDS, COMMON_ENDINGS = 7000, 1200
BATCH = 24


def choose_vocabulary(base: Sequence[str], written: Sequence[Pattern]) -> tuple[list[str], list[str]]:
    """The base model's commonest pieces and the examples' words; then the words that it lacks."""
    chance = Random(0)
    used = {
        token.text for each in written for _ in range(60) for token in expand(each, chance) if not token.role
    }
    whole = [piece for piece in base if piece.isascii() and piece.isalpha()][:COMMON_WORDS]
    endings = [piece for piece in base if piece.startswith("##") and piece.isascii()][:COMMON_ENDINGS]
    letters = [piece for piece in base if piece.isascii() and len(piece.removeprefix("##")) == 1]
    kept = {START, UNKNOWN, *whole, *endings, *letters, *(word for word in used if word.isascii())}
    return [piece for piece in base if piece in kept], [
        PATH,
        LINE,
        *sorted(w for w in used if not w.isascii()),
    ]


def tensors(examples: Sequence[Example], pieces: Pieces) -> dict[str, torch.Tensor]:
    encoded = [pieces.encode([token.text for token in each.tokens]) for each in examples]
    longest = max(len(ids) for ids, _ in encoded)
    shape = len(examples), min(longest + -longest % 4, MOST_PIECES)  # Each new shape costs a compilation.
    ids = numpy.full(shape, -1)
    roles = numpy.ones((*shape, len(ROLES)), bool)
    weight, name, name_weight, activity, activity_weight = numpy.zeros((5, *shape), numpy.float32)
    harmless = [role not in LIMITING for role in ROLES]
    for row, (example, (found, firsts)) in enumerate(zip(examples, encoded, strict=True)):
        ids[row, : len(found)] = found[:MOST_PIECES]
        for token, at in zip(example.tokens, firsts, strict=True):
            if at < MOST_PIECES:
                labelled = token.role not in ("", EVERYDAY)
                roles[row, at] = [role == token.role for role in ROLES] if labelled else harmless
                weight[row, at] = 1 if labelled else 0.4
                name[row, at] = labelled
                name_weight[row, at] = 3 if token.role == EVERYDAY else 1 if labelled else 0.15
                activity[row, at], activity_weight[row, at] = bool(token.activity), token.activity is not None
    cues = numpy.array([[cue in each.cues for cue in Cue] for each in examples], numpy.float32)
    arrays = {"ids": ids, "roles": roles, "weight": weight, "name": name, "name_weight": name_weight}
    arrays |= {"activity": activity, "activity_weight": activity_weight, "cues": cues}
    return {key: torch.from_numpy(array) for key, array in arrays.items()}


def loss_of(model: Tagger, batch: dict[str, torch.Tensor]) -> torch.Tensor:
    words, cues = model(batch["ids"])
    chances = words[..., : len(ROLES)].log_softmax(-1)
    # An unlabelled word may have any role that limits nothing.
    role = -chances.masked_fill(~batch["roles"], -1e4).logsumexp(-1)
    smoothing = -0.02 * chances.mean(-1) * (batch["weight"] == 1)
    binary = functional.binary_cross_entropy_with_logits
    return (
        ((role + smoothing) * batch["weight"]).sum()
        + binary(words[..., -2], batch["name"], batch["name_weight"], reduction="sum")
        + binary(words[..., -1], batch["activity"], batch["activity_weight"], reduction="sum")
        + 1.5 * binary(cues, batch["cues"] * 0.99 + 0.003, reduction="sum")
    ) / len(cues)


def batches(written: Sequence[Pattern], count: int, chance: Random) -> Iterator[list[Example]]:
    """Each of like lengths. A pattern with more choices is drawn more often."""
    weights = [min(1 + each.text.count("|") / 8, 4) * (1 + (Cue.READ_ONLY in each.cues)) for each in written]
    for done in range(0, count, 20):
        drawn = [compose(each, written, chance) for each in chance.choices(written, weights, k=20 * BATCH)]
        drawn.sort(key=lambda each: len(each.tokens))
        starts = chance.sample(range(0, len(drawn), BATCH), min(20, count - done))
        yield from (drawn[start : start + BATCH] for start in starts)


def fit(model: Tagger, written: Sequence[Pattern], pieces: Pieces, steps: int) -> None:
    groups = [
        {"params": model.layers.parameters(), "lr": 2.5e-4},
        {"params": model.new.parameters(), "lr": 2e-3},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min((at + 1) / 60, 1 - at / steps))
    for step, examples in enumerate(batches(written, steps, Random(1))):
        with short_numbers():
            loss = loss_of(model, tensors(examples, pieces))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 200 == 0:
            print(f"step {step}, loss {loss.item():.2f}, {time.process_time():.0f} s of CPU", flush=True)
    model.eval()


@torch.no_grad()
def report(model: Tagger, held_out: Sequence[Pattern], pieces: Pieces) -> None:
    chance, right, mistakes = Random(2), Counter[bool](), Counter[str]()
    for pattern in held_out:
        batch = tensors([Example(expand(pattern, chance), pattern.cues) for _ in range(5)], pieces)
        words, cues = model(batch["ids"])
        labelled = batch["weight"] == 1
        pairs = zip(
            batch["roles"][labelled].int().argmax(-1), words[labelled][:, :-2].argmax(-1), strict=True
        )
        for wanted, got in pairs:
            same = wanted == got or {ROLES[wanted], ROLES[got]} <= {Role.TOPIC, Role.READ, Role.CHANGE}
            right[bool(same)] += 1
            mistakes[f"{ROLES[wanted]}>{ROLES[got]}"] += not same
        for row, cue in ((cues > 0) != (batch["cues"] > 0)).nonzero():
            mistakes[f"{list(Cue)[cue]}{'-' if batch['cues'][row, cue] else '+'}"] += 1
    print(f"{right[True] / right.total():.1%} of {right.total()} held-out words;", mistakes.most_common(16))


def limiting_words(written: Sequence[Pattern], vocabulary: Sequence[str]) -> numpy.ndarray:
    """For each piece, how strongly it suggests a limit. That picks the lines to read in a huge prompt."""
    chance, counts = Random(3), {True: Counter[str](), False: Counter[str]()}
    for pattern in written * 10:
        tokens = expand(pattern, chance)
        limits = Cue.READ_ONLY in pattern.cues or any(token.role in LIMITING for token in tokens)
        counts[limits].update({token.text for token in tokens if not token.role})
    odds = [math.log((counts[True][piece] + 5) / (counts[False][piece] + 5)) for piece in vocabulary]
    return numpy.maximum(odds, 0).astype(numpy.float16)


@click.command(help=__doc__)
@click.option("--layers", default=6)
@click.option("--steps", default=6000)
@click.option("--hold-out", default=0.0, help="Leave out this share of the patterns, and score them.")
@click.option("--output", type=click.Path(path_type=Path), default=HERE.parents[1] / "twin/prompt/tagger")
def main(layers: int, steps: int, hold_out: float, output: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    written = list(patterns(sorted(HERE.glob("examples/*.txt"))))
    Random(0).shuffle(written)
    held_out, written = written[: int(hold_out * len(written))], written[int(hold_out * len(written)) :]
    base = Path(hf_hub_download(BASE, "vocab.txt")).read_text().split("\n")
    known, new = choose_vocabulary(base, written)
    ids = {piece: id for id, piece in enumerate(base)}
    weights = load_file(hf_hub_download(BASE, "model.safetensors"))
    model = Tagger(weights, [ids[piece] for piece in known], len(new), layers)
    pieces = Pieces(known + new)
    fit(model, written, pieces, steps)
    if held_out:
        report(model, held_out, pieces)
    output.mkdir(exist_ok=True)
    (output / "vocabulary.txt").write_text("\n".join(known + new))
    numpy.savez(output / "weights.npz", limiting=limiting_words(written, known + new), **model.exported())


if __name__ == "__main__":
    main()
