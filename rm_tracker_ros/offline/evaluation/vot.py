"""VOT2016's reset protocol and its measures: accuracy, robustness and expected average overlap."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...core import accept_box
from ...stream import SECOND
from ..boxes import Floats, read_rows
from .regions import region_overlap
from .sequence import Sequence

if TYPE_CHECKING:
    from ...core import Tracker

SKIPPED, STARTED, FAILED = 0, 1, 2  # the codes in VOT's result files
TRACKED = -1
RESTART_AFTER = 5
BURN_IN = 10
EAO_LENGTHS = range(108, 372)  # the typical sequence lengths of VOT2016


def run_with_resets(tracker: Tracker, sequence: Sequence) -> Iterator[str]:
    """Yield the lines of a VOT result file. The tracker restarts five frames after it leaves the target."""
    assert sequence.regions is not None
    start = 0
    for index, (image, stamp) in enumerate(sequence.pictures()):
        height, width = image.shape[:2]
        if index == start:
            try:
                box = accept_box(sequence.truth[index], width, height)
            except ValueError:
                start += 1  # too little of the target shows to start on
            else:
                tracker.init(image, box, stamp / SECOND)
        if index <= start:
            yield str(STARTED if index == start else SKIPPED)
            continue
        estimate = np.round(tracker.update(image, stamp / SECOND).box, 4)
        if region_overlap(estimate, sequence.regions[index], width, height) > 0:
            yield ",".join(map(str, estimate))
        else:
            start = index + RESTART_AFTER
            yield str(FAILED)


@dataclass(frozen=True, eq=False)
class ResetScore:
    sequence: Sequence
    codes: NDArray[np.int64]
    overlaps: Floats

    @classmethod
    def read(cls, sequence: Sequence, path: Path) -> ResetScore:
        assert sequence.regions is not None
        rows = read_rows(path, (1, 4, 8))
        if len(rows) != len(sequence.truth):
            raise ValueError(f"{path} has {len(rows)} lines for {len(sequence.truth)} frames")
        height, width = next(sequence.pictures()).image.shape[:2]
        overlaps = [
            region_overlap(np.array(row), region, width, height) if len(row) > 1 else 0.0
            for row, region in zip(rows, sequence.regions, strict=True)
        ]
        codes = [TRACKED if len(row) > 1 else int(row[0]) for row in rows]
        if STARTED not in codes:
            raise ValueError(f"{path} is not a result of VOT's reset protocol: no line is 1")
        return cls(sequence, np.array(codes), np.array(overlaps))

    @property
    def accuracy(self) -> float:
        counted = self.codes == TRACKED
        for start in np.flatnonzero(self.codes == STARTED):
            counted[start : start + BURN_IN] = False
        return float(self.overlaps[counted].mean()) if counted.any() else 0.0

    @property
    def failures(self) -> int:
        return int((self.codes == FAILED).sum())

    def runs(self, length: int) -> Iterator[Floats]:
        """The overlaps after each start, `length` long: zero after a failure, NaN past the sequence's end."""
        failures = np.flatnonzero(self.codes == FAILED)
        for start in np.flatnonzero(self.codes == STARTED):
            later = failures[failures > start]
            overlaps = self.overlaps[start : later[0] if len(later) else None]
            yield np.append(overlaps, np.full(length, 0.0 if len(later) else np.nan))[:length]

    @property
    def longest_run(self) -> int:
        starts = np.flatnonzero(self.codes == STARTED)
        ends = np.append(np.flatnonzero(self.codes == FAILED), len(self.codes))
        return int((ends[np.searchsorted(ends, starts)] - starts).max())


def expected_overlaps(scores: list[ResetScore]) -> Floats:
    """The mean overlap to expect over 1, 2, ... frames after a start, up to the longest run."""
    length = max(score.longest_run for score in scores)
    runs = np.array([run[1:] for score in scores for run in score.runs(length)])
    return np.nanmean(np.cumsum(runs, axis=1) / np.arange(1, length), axis=0)


def summarise_resets(scores: list[ResetScore]) -> dict[str, float]:
    """Accuracy and robustness are means over sequences, weighted by their lengths."""
    lengths = [len(score.codes) for score in scores]
    typical = expected_overlaps(scores)[EAO_LENGTHS.start - 1 : EAO_LENGTHS.stop - 1]
    return {
        "eao": 100 * float(typical.mean()) if len(typical) else np.nan,
        "accuracy": 100 * float(np.average([score.accuracy for score in scores], weights=lengths)),
        "robustness": float(np.average([score.failures for score in scores], weights=lengths)),
        "failures": sum(score.failures for score in scores),
    }
