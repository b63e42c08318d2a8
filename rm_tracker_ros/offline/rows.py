"""The CSV that holds a track: one row a frame."""

import csv
from operator import attrgetter
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ..core import Result, State
from ..stream.frames import format_stamp

# Each column after frame and stamp: where a Result holds it, and its format.
COLUMNS = {
    "state": ("state.name", "s"),
    "x": ("box.x", ".3f"),
    "y": ("box.y", ".3f"),
    "w": ("box.w", ".3f"),
    "h": ("box.h", ".3f"),
    "confidence": ("confidence", ".4f"),
    "reliability": ("reliability.weight", "g"),
    "reason": ("reason.name", "s"),
    "peak": ("reliability.peak", ".5g"),
    "mean_peak": ("reliability.mean_peak", ".5g"),
    "distance": ("reliability.distance", ".5g"),
    "distance_threshold": ("reliability.distance_threshold", ".5g"),
    "distance_weight": ("reliability.distance_weight", "g"),
    "confidence_weight": ("reliability.confidence_weight", "g"),
    "stored": ("reliability.stored", "d"),
    "active_count": ("memory.active_count", "d"),
    "frozen_count": ("memory.frozen_count", "d"),
}
HEADER = ["frame", "stamp", *COLUMNS]
_values = attrgetter(*(source for source, _ in COLUMNS.values()))
_ROW = ",".join(f"{{:{spec}}}" for _, spec in COLUMNS.values())


class RowWriter:
    """Each row is flushed whole, so the file is readable however the run ends."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        print(*HEADER, sep=",", file=file, flush=True)

    def write(self, frame: int, stamp: int, result: Result) -> None:
        self._file.write(f"{frame},{format_stamp(stamp)},{_ROW.format(*_values(result))}\n")
        self._file.flush()


def read_columns(path: Path, names: list[str]) -> dict[str, NDArray[np.float64]]:
    """Return these columns as numbers. `state` holds the values of State."""
    with path.open(newline="") as file:
        cells = (
            State[row[name]] if name == "state" else float(row[name])
            for row in csv.DictReader(file)
            for name in names
        )
        table = np.fromiter(cells, np.float64).reshape(-1, len(names))
    return dict(zip(names, table.T, strict=True))
