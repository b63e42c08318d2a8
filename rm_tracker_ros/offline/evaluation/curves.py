"""The benchmarks' plots."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .measures import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, PRECISION_AT
from .report import Entry, measures
from .sequence import Sequence
from .vot import EAO_LENGTHS, expected_overlaps


def plot_curves(entries: list[Entry], sequences: list[Sequence], folder: Path) -> Iterator[Path]:
    """One picture for each suite, with every tracker that has results for the whole of it."""
    for suite in sorted({sequence.suite for sequence in sequences}):
        members = [sequence for sequence in sequences if sequence.suite == suite]
        curves = []
        for index, entry in enumerate(entries):
            scores = [score for score in entry.scores if score.sequence.suite == suite]
            if len(scores) == len(members):
                style = {"color": f"C{index}", "linestyle": "-" if entry.ours else "--"}
                curves.append((entry.label, scores, style))
        figure = Figure(figsize=(11, 4.6), layout="constrained")
        figure.suptitle(f"{suite}: {len(members)} sequences", parse_math=False)
        if members[0].regions is None:
            _one_pass(figure, curves)
        else:
            _resets(figure, curves)
        path = folder / f"{suite}.png"
        figure.savefig(path, dpi=120)
        yield path


Curves = list[tuple[str, list[Any], dict[str, Any]]]


def _one_pass(figure: Figure, curves: Curves) -> None:
    success, precision = figure.subplots(1, 2)
    for _, scores, style in curves:
        success.plot(OVERLAP_THRESHOLDS, np.mean([score.success for score in scores], axis=0), **style)
        precision.plot(ERROR_THRESHOLDS, np.mean([score.precision for score in scores], axis=0), **style)
    success.set(title="Success", xlabel="Overlap threshold", ylabel="Share of frames")
    precision.set(title="Precision", xlabel="Centre error threshold (pixels)")
    _rank(success, curves, [100 * np.mean([s.success for s in scores]) for _, scores, _ in curves], "AUC")
    at_20 = [100 * np.mean([s.precision[PRECISION_AT] for s in scores]) for _, scores, _ in curves]
    _rank(precision, curves, at_20, f"At {PRECISION_AT} pixels")


def _resets(figure: Figure, curves: Curves) -> None:
    axes = figure.subplots()
    for _, scores, style in curves:
        expected = expected_overlaps(scores)
        axes.plot(np.arange(1, len(expected) + 1), expected, **style)
    axes.axvspan(EAO_LENGTHS.start, EAO_LENGTHS.stop - 1, color="0.93", zorder=0)
    axes.set(
        xlabel="Frames after a start (EAO is the mean over the shaded lengths)", ylabel="Expected overlap"
    )
    _rank(axes, curves, [measures(scores)["eao"] for _, scores, _ in curves], "EAO")


def _rank(axes: Axes, curves: Curves, values: list[Any], title: str) -> None:
    """Finish the axes, with the best tracker first in the legend."""
    order = np.argsort(values)[::-1]
    labels = [f"{values[index]:.1f}  {curves[index][0]}" for index in order]
    for text in axes.legend([axes.lines[index] for index in order], labels, title=title).get_texts():
        text.set_parse_math(False)  # a folder's name is not a formula
    axes.set_ylim(0, 1.01)
    axes.margins(x=0)
    axes.grid(alpha=0.3)
