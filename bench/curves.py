"""Draws learning curves: one panel for each history, one line for each measure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from matplotlib import rc_context
from matplotlib.figure import Figure


def draw(file: Path, panels: Mapping[str, Mapping[str, Sequence[float]]], step: str, window: int) -> None:
    """Each point is the mean of the `window` values up to it."""
    figure = Figure(figsize=(3.8 * len(panels), 2.8), layout="constrained")
    for axes, (title, lines) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for label, values in lines.items():
            ends = range(1, len(values) + 1, max(window // 10, 1))
            axes.plot(ends, [fmean(values[max(end - window, 0) : end]) for end in ends], label=label)
        axes.set(title=title, xlabel=step, ylim=(-0.02, None))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "pincerfs"}):
        figure.savefig(file, metadata={"Date": None})
