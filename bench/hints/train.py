"""Trains the embedded reader's span model, and writes it to hints/model/.

    pip install torch safetensors huggingface_hub click numpy
    python -m bench.hints.train

It fine-tunes ms-marco-MiniLM-L6-v2 (Apache-2.0) on the model-labelled questions in examples/.
"""

import re
import time
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import click
import numpy
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

from bench.encoder import WIDTH, TrainedEncoder, short_numbers
from hints.formats.markdown import as_markdown
from hints.formats.passages import Passage, passages_of
from hints.model.layout import END_OF_QUESTION, MARKS, MOST_PIECES, Layout, Layouts, text_of, words_in
from twin.text.pieces import START, UNKNOWN

HERE = Path(__file__).parent
BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
LAYERS, BATCH = 6, 12
COMMON_WORDS, COMMON_ENDINGS = 12_000, 2500


class Example(NamedTuple):
    question: str
    passages: list[Passage]
    answer: str
    """Empty if the passages do not tell."""


class SpanFinder(TrainedEncoder):
    def __init__(self, weights: Mapping[str, torch.Tensor], known: Sequence[int]) -> None:
        super().__init__(weights, known, LAYERS, MOST_PIECES)
        types = weights["embeddings.token_type_embeddings.weight"]
        marks = torch.cat([types[1:] - types[:1], torch.zeros(len(MARKS) - 1, WIDTH)])
        self.new["marks"] = nn.Embedding.from_pretrained(marks, freeze=False)
        self.new["edges"] = nn.Linear(WIDTH, 2)

    def forward(self, ids: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        """For each piece, how well an answer starts and ends there. The first stands for no answer."""
        marked = (marks[..., None] & torch.tensor(MARKS) > 0).float() @ self.new["marks"].weight
        state = self.states(self.known[ids.clamp(min=0)] + marked, ids >= 0)
        return self.new["edges"](state).float()


def examples() -> Iterator[Example]:
    for file in sorted(HERE.glob("examples/*.toml")):
        for document in tomllib.loads(file.read_text())["document"]:
            passages = passages_of(as_markdown(document["text"].encode()))
            for line in document["questions"].strip().splitlines():
                question, _, answer = map(str.strip, line.partition("=>"))
                if question and (not answer or any(places_of(answer, each) for each in passages)):
                    yield Example(question, passages, answer)


def places_of(answer: str, passage: Passage) -> list[tuple[int, int]]:
    """Where its first and its last word start. -1 stands for the time of a log line."""
    if ":" in answer and passage.stamp and (answer in passage.stamp or passage.stamp in answer):
        return [(-1, -1)]
    wanted = [word for word, _, _ in words_in(answer.replace("**", "").rstrip("."))]
    words = words_in(text_of(passage))
    runs = (words[at : at + len(wanted)] for at in range(len(words) if wanted else 0))
    return [(run[0][1], run[-1][1]) for run in runs if [word for word, _, _ in run] == wanted]


def varied(example: Example, others: Sequence[Example], chance: Random) -> Example:
    """Part of the document, as the reader sees of a long one; at times without the answer, or with more."""
    question, passages, answer = example
    holding = [each for each in passages if answer and places_of(answer, each)]
    kept = chance.choice([0.3, 0.45, 0.6, 1, 1])
    passages = [each for each in passages if each in holding or chance.random() < kept] or passages
    if chance.random() < 0.1 and len(holding) < len(passages):
        passages, answer = [each for each in passages if each not in holding], ""
    if chance.random() < 0.12:
        foreign = [each for each in chance.choice(others).passages if chance.random() < 0.7]
        foreign = [each for each in foreign if not (example.answer and places_of(example.answer, each))]
        passages = chance.choice([foreign + passages, passages + foreign])
    return Example(question.rstrip("?") if chance.random() < 0.15 else question, passages, answer)


def edges(example: Example, layout: Layout) -> list[list[int]]:
    """The pieces at which an answer starts, and those at which one ends."""
    pieces = {(word.passage, word.start if word.end else -1): word.piece for word in layout.words}
    spans = [
        (pieces[at, first], pieces[at, last])
        for at, passage in enumerate(example.passages if example.answer else ())
        for first, last in places_of(example.answer, passage)
        if (at, last) in pieces
    ]
    return [list(each) for each in zip(*(spans or [(0, 0)]), strict=True)]


def loss_of(model: SpanFinder, batch: Sequence[tuple[Example, Layout]]) -> torch.Tensor:
    longest = max(len(layout.ids) for _, layout in batch)
    shape = len(batch), min(longest + -longest % 16, MOST_PIECES)  # Each new shape costs a compilation.
    ids, marks = torch.full(shape, -1), torch.zeros(shape, dtype=torch.long)
    possible, right = torch.zeros(shape, dtype=torch.bool), torch.zeros((*shape, 2), dtype=torch.bool)
    for row, (example, layout) in enumerate(batch):
        ids[row, : len(layout.ids)], marks[row, : len(layout.ids)] = map(torch.tensor, layout[:2])
        possible[row, [0, *(word.piece for word in layout.words)]] = True
        for edge, pieces in enumerate(edges(example, layout)):
            right[row, pieces, edge] = True
    chances = model(ids, marks).masked_fill(~possible[..., None], -1e4).log_softmax(1)
    return -chances.masked_fill(~right, -1e4).logsumexp(1).mean()


def batches(written: list[Example], layouts: Layouts, rounds: int) -> list[list[tuple[Example, Layout]]]:
    """Each of like lengths."""
    chance, found = Random(1), []
    for _ in range(rounds):
        drawn = [varied(each, written, chance) for each in written]
        laid = [(each, layouts.of(each.question, each.passages)) for each in drawn]
        laid.sort(key=lambda pair: len(pair[1].ids) + chance.uniform(0, 8))
        some = [laid[start : start + BATCH] for start in range(0, len(laid), BATCH)]
        found += chance.sample(some, len(some))
    return found


def choose_vocabulary(base: Sequence[str], written: Sequence[Example]) -> list[str]:
    texts = {text for each in written for text in (each.question, *map(text_of, each.passages))}
    used = {word for text in texts for word, _, _ in words_in(text)}
    whole = [piece for piece in base if re.fullmatch(r"[a-z\d]+", piece)][:COMMON_WORDS]
    endings = [piece for piece in base if piece.startswith("##") and piece.isascii()][:COMMON_ENDINGS]
    letters = [piece for piece in base if piece.isascii() and len(piece.removeprefix("##")) == 1]
    kept = {START, UNKNOWN, END_OF_QUESTION, *whole, *endings, *letters, *used}
    return [piece for piece in base if piece in kept]


@click.command(help=__doc__)
@click.option("--rounds", default=4, help="Over all the examples.")
@click.option("--threads", default=1)
@click.option("--output", type=click.Path(path_type=Path), default=HERE.parents[1] / "hints/model")
def main(rounds: int, threads: int, output: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(threads)
    written = list(examples())
    base = Path(hf_hub_download(BASE, "vocab.txt")).read_text().split("\n")
    vocabulary, ids = choose_vocabulary(base, written), {piece: id for id, piece in enumerate(base)}
    weights = load_file(hf_hub_download(BASE, "model.safetensors"))
    weights = {name.removeprefix("bert."): each for name, each in weights.items()}
    model = SpanFinder(weights, [ids[piece] for piece in vocabulary])
    work = batches(written, Layouts(vocabulary), rounds)
    print(f"{len(written)} questions, {len(work)} steps", flush=True)
    groups = [
        {"params": model.layers.parameters(), "lr": 1.2e-4},
        {"params": model.new.parameters(), "lr": 1e-3},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min((at + 1) / 60, 1 - at / len(work)))
    losses = []
    for step, batch in enumerate(work, 1):
        with short_numbers():
            loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"step {step}, loss {sum(losses[-50:]) / 50:.2f}, {time.process_time():.0f} s", flush=True)
    output.mkdir(exist_ok=True)
    (output / "vocabulary.txt").write_text("\n".join(vocabulary))
    numpy.savez(output / "weights.npz", **model.exported())


if __name__ == "__main__":
    main()
