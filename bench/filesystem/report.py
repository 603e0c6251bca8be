"""The table, the ratios and the plot."""

from pathlib import Path
from statistics import geometric_mean

from bench.filesystem.contenders import BINDFS, NATIVE, PEERS, PINCERFS

Times = dict[str, dict[str, float]]
"""Median seconds, by workload and then by contender."""


def table(title: str, times: Times) -> str:
    names = list(next(iter(times.values())))
    peers = [name for name in PEERS if name in names]
    ratios = {
        "vs bindfs": [row[BINDFS] / row[PINCERFS] for row in times.values()],
        "vs fastest peer": [min(row[peer] for peer in peers) / row[PINCERFS] for row in times.values()],
    }
    lines = [[title, *names, *ratios], ["---", *["--:"] * (len(names) + len(ratios))]]
    for index, (workload, row) in enumerate(times.items()):
        milliseconds = [f"{row[name] * 1000:,.0f}" for name in names]
        lines.append([workload, *milliseconds, *(f"{each[index]:.2f}×" for each in ratios.values())])
    means = (f"**{geometric_mean(each):.2f}×**" for each in ratios.values())
    lines.append(["**Geometric mean**", *[""] * len(names), *means])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def plot(times: Times, file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.33 * len(times)), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip([*PEERS, PINCERFS], "s^Do", strict=True):
        slowdowns = [row[name] / row[NATIVE] for row in times.values()]
        size, colour = (70, "crimson") if name == PINCERFS else (28, None)
        axes.scatter(slowdowns, list(times), label=name, marker=marker, s=size, color=colour)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="Warm time as a multiple of the disk's (left is faster)")
    axes.set_xticks([1, 2, 5, 10, 20], ["1×", "2×", "5×", "10×", "20×"])
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(file, dpi=110)
