"""A plot of what the tracker thought, frame by frame."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ...core import State
from ..rows import read_columns

STATE_COLOURS = {
    State.IDLE: "0.8",
    State.TRACKING: "#2a9d55",
    State.COASTING: "#f0b429",
    State.LOST: "#d1382f",
}
LINES = {
    "Confidence": {"confidence": "confidence", "peak": "peak t", "mean_peak": "mean peak"},
    "Distance": {"distance": "distance d", "distance_threshold": "threshold r"},
    "Memory": {"active_count": "active", "frozen_count": "frozen"},
}
GATE = {
    "distance_weight": "V1: distance",
    "confidence_weight": "V2: peak",
    "reliability": "V",
    "stored": "stored",
}


def plot_timeline(rows: Path, path: Path, title: str) -> None:
    columns = read_columns(rows, ["state", *GATE, *(name for lines in LINES.values() for name in lines)])
    figure = Figure(figsize=(12, 8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    state, confidence, distance, gate, memory = figure.subplots(
        5, sharex=True, height_ratios=[1.6, 3, 3, 1.6, 2]
    )

    for row, (each, colour) in enumerate(STATE_COLOURS.items()):
        _strip(state, row, columns["state"] == each, colour)
    state.set(ylabel="State", yticks=range(len(State)), yticklabels=[each.name for each in STATE_COLOURS])
    for row, name in enumerate(GATE):
        _strip(gate, row, columns[name] > 0, "#31688e")
    gate.set(ylabel="Gate", yticks=range(len(GATE)), yticklabels=list(GATE.values()))
    idle = columns["state"] == State.IDLE
    for axes, (heading, lines) in zip((confidence, distance, memory), LINES.items(), strict=True):
        for name, label in lines.items():
            axes.plot(np.where(idle, np.nan, columns[name]), label=label, linewidth=1)
        axes.set_ylabel(heading)
        axes.set_ylim(bottom=0)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.grid(alpha=0.3)
    memory.set(xlabel="Frame", xlim=(-0.5, len(idle) - 0.5))
    figure.align_ylabels()
    figure.savefig(path, dpi=110)


def _strip(axes: Axes, row: int, holds: NDArray[np.bool_], colour: str) -> None:
    """A bar for each run of frames. Its edge keeps a single frame visible in a long recording."""
    runs = np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)
    bars = [(first - 0.5, end - first) for first, end in runs]
    axes.broken_barh(bars, (row - 0.4, 0.8), color=colour, linewidth=0.4)
    axes.set_ylim(row + 0.5, -0.5)
