"""The measures of one pass through a sequence, with no restarts."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core import State
from ..boxes import Floats, read_boxes
from ..rows import read_columns
from .sequence import Sequence

Flags = NDArray[np.bool_]

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51)  # pixels
PRECISION_AT = 20
ON_TARGET = 0.1  # IoU
CONFIDENCE_EDGES = (0.0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0)
RETURN_WITHIN = 1.0  # seconds
GRACE_FRAMES = 3  # a tracker has this long to notice that its target has gone


def box_overlaps(first: Floats, second: Floats) -> Floats:
    """The IoU of each pair of rows, which is 0 where either is NaN."""
    far = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    shared = np.maximum(far - np.maximum(first[:, :2], second[:, :2]), 0).prod(axis=1)
    union = first[:, 2:].prod(axis=1) + second[:, 2:].prod(axis=1) - shared
    return np.nan_to_num(shared / union).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Claims:
    """What a tracker said of its own boxes. Other trackers' result files hold none."""

    tracking: Flags
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Score:
    sequence: Sequence
    boxes: Floats
    claims: Claims | None = None

    @classmethod
    def read(cls, sequence: Sequence, path: Path) -> Score:
        """Read our CSV, or a 1-based box file."""
        claims = None
        if path.suffix == ".csv":
            columns = read_columns(path, ["state", "confidence", *"xywh"])
            boxes = np.column_stack([columns[name] for name in "xywh"])
            claims = Claims(columns["state"] == State.TRACKING, columns["confidence"])
        else:
            boxes = read_boxes(path)
        if len(boxes) != len(sequence.truth):
            raise ValueError(f"{path} has {len(boxes)} boxes for {len(sequence.truth)} frames")
        boxes[0] = sequence.truth[0]  # as the benchmarks do: the first box is given, not found
        return cls(sequence, boxes, claims)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.sequence.truth[:, 0])

    @property
    def overlaps(self) -> Floats:
        return box_overlaps(self.boxes, self.sequence.truth)

    @property
    def on_target(self) -> Flags:
        return self.overlaps >= ON_TARGET

    @property
    def success(self) -> Floats:
        """The share of present frames above each overlap threshold."""
        return (self.overlaps[self.present, None] > OVERLAP_THRESHOLDS).mean(axis=0)

    @property
    def precision(self) -> Floats:
        """The share of present frames whose centre is within each error threshold."""
        offset = (self.boxes - self.sequence.truth)[self.present]
        errors = np.linalg.norm(offset[:, :2] + offset[:, 2:] / 2, axis=1)
        return (errors[:, None] <= ERROR_THRESHOLDS).mean(axis=0)

    @property
    def tracking(self) -> Flags:
        assert self.claims
        return self.claims.tracking

    @property
    def longest_wrong(self) -> float:
        """The most consecutive frames reported TRACKING while off the target, in seconds."""
        edges = np.flatnonzero(np.diff(self.tracking & ~self.on_target, prepend=False, append=False))
        return float((edges[1::2] - edges[::2]).max(initial=0) / self.sequence.recording.fps)

    @property
    def return_delay(self) -> float:
        """Seconds from the end of a made-up absence to the first frame TRACKING on the target."""
        assert self.sequence.absence
        found = np.flatnonzero((self.tracking & self.on_target)[self.sequence.absence.returns :])
        return float(found[0] / self.sequence.recording.fps) if len(found) else np.inf


def _percent(flags: list[Flags] | list[bool]) -> float:
    pooled = np.hstack([np.zeros(0, bool), *flags])
    return 100 * float(pooled.mean()) if len(pooled) else np.nan


def summarise(scores: list[Score]) -> dict[str, float]:
    """AUC and precision are means over sequences; wrong and found pool the frames."""
    summary = {
        "auc": 100 * float(np.mean([score.success for score in scores])),
        "precision": 100 * float(np.mean([score.precision[PRECISION_AT] for score in scores])),
    }
    if all(score.claims for score in scores):
        summary["wrong"] = _percent([~score.on_target[score.tracking] for score in scores])
        summary["longest_wrong"] = max(score.longest_wrong for score in scores)
        summary["found"] = _percent([(score.tracking & score.on_target)[score.present] for score in scores])
    return summary


def summarise_absences(scores: list[Score]) -> dict[str, float]:
    cases = [(score, score.sequence.absence) for score in scores if score.sequence.absence]
    returning = [score for score, absence in cases if absence.returns is not None]
    gone = [score for score, absence in cases if absence.returns is None]
    delays = np.array([score.return_delay for score in returning])
    return {
        "held": _percent([(score.tracking & score.on_target)[absence.leaves] for score, absence in cases]),
        "reacquired": _percent([delays <= RETURN_WITHIN]),
        "delay": float(np.median(delays)) if returning else np.nan,
        "absent_tracking": _percent([score.tracking[~score.present] for score in returning]),
        "taken": sum(bool(s.tracking[~s.present][GRACE_FRAMES:].any()) for s in gone) if gone else np.nan,
        "longest_wrong": max(score.longest_wrong for score in scores),
    }


def calibration(scores: list[Score]) -> list[dict[str, str | float]]:
    """How often a box is on the target, by the confidence given for it. First frames are left out."""
    confidence = np.concatenate([score.claims.confidence[1:] for score in scores if score.claims])
    on_target = np.concatenate([score.on_target[1:] for score in scores if score.claims])
    bins = np.digitize(confidence, CONFIDENCE_EDGES[1:-1])
    return [
        {
            "confidence": f"{CONFIDENCE_EDGES[index]:.2f} to {CONFIDENCE_EDGES[index + 1]:.2f}",
            "frames": int((bins == index).sum()),
            "mean": 100 * float(confidence[bins == index].mean()),
            "on_target": _percent([on_target[bins == index]]),
        }
        for index in np.unique(bins)
    ]
