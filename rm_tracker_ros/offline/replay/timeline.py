"""A plot of what the tracker thought, frame by frame."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...core import State
from ..boxes import Floats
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
LEGEND = {"loc": "upper left", "bbox_to_anchor": (1.0, 1.0), "frameon": False}


def plot_timeline(rows: Path, path: Path, title: str) -> None:
    columns = read_columns(rows, ["state", *GATE, *(name for lines in LINES.values() for name in lines)])
    figure = Figure(figsize=(12, 8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    state, confidence, distance, gate, memory = figure.subplots(
        5, sharex=True, height_ratios=[1.4, 3, 3, 1.6, 2]
    )

    _strips(state, {"": columns["state"]}, list(STATE_COLOURS.values()))
    state.legend(
        handles=[Patch(color=colour, label=each.name) for each, colour in STATE_COLOURS.items()], **LEGEND
    )
    state.set_ylabel("State")
    _strips(gate, {label: columns[name] for name, label in GATE.items()}, ["white", "#31688e"])
    gate.legend(handles=[Patch(color="#31688e", label="holds")], **LEGEND)
    gate.set_ylabel("Gate")
    idle = columns["state"] == State.IDLE
    for axes, (heading, lines) in zip((confidence, distance, memory), LINES.items(), strict=True):
        for name, label in lines.items():
            axes.plot(np.where(idle, np.nan, columns[name]), label=label, linewidth=1)
        axes.set_ylabel(heading)
        axes.set_ylim(bottom=0)
        axes.legend(**LEGEND)
        axes.grid(alpha=0.3)
    memory.set(xlabel="Frame", xlim=(-0.5, len(idle) - 0.5))
    figure.savefig(path, dpi=110)


def _strips(axes: Axes, strips: dict[str, Floats], colours: list[str]) -> None:
    """One strip for each series, whose values index the colours."""
    palette = ListedColormap(colours)
    values = np.array(list(strips.values()))
    axes.imshow(values, palette, vmin=-0.5, vmax=len(colours) - 0.5, aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(strips)), list(strips))
    axes.hlines(np.arange(1, len(strips)) - 0.5, -0.5, values.shape[1] - 0.5, "white", linewidth=2)
    axes.tick_params(axis="y", length=0)
