"""Seeded cases in which the target leaves, made from annotated video.

A case is drawn at random until its geometry is fair: the whole target shows before and after the absence,
and during it nothing does, not even with a margin around its box.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ..boxes import Floats
from .edits import Blackout, Clip, Cover, Edit, Erase, Pan, Points
from .sequence import Absence, Sequence

LEAD_IN = (2.0, 3.0)  # seconds, as are the next five
MOVE = 0.5  # for the view or the board to move
ABSENT = (1.0, 10.0)
ABSENT_AT_FULL_RATE = (1.0, 3.0)  # a second costs most frames here, so slow videos carry the long absences
AFTER = 1.5
GONE = 8.0
FULL_RATE = 15.0  # frames a second
MIN_TARGET_AREA = 250.0  # pixels: a smaller target cannot be told from others
MARGIN = 0.2  # of the box's sides, for limbs and loose annotation
VIEW = 0.7  # of the picture's sides
MAX_BOARD = 0.5  # of the picture's area
ATTEMPTS = 40
SIDES = {"left": (-1, 0), "right": (1, 0), "top": (0, -1), "bottom": (0, 1)}


@dataclass(frozen=True)
class Timing:
    """Frame indices in a clip. Between `leaves` and `hidden`, and `emerges` and `returns`, things move."""

    leaves: int
    hidden: int
    emerges: int
    returns: int
    count: int

    def path(self, before: Floats, away: Floats, back: Floats, after: Floats) -> Floats:
        """Positions that glide from `before` to `away`, jump half-way to `back`, and glide to `after`."""
        half = (self.hidden + self.emerges) // 2
        keys = [self.leaves, self.hidden, half, half + 1, self.emerges, self.returns]
        places = np.array([before, away, away, back, back, after])
        return np.column_stack([np.interp(range(self.count), keys, axis) for axis in places.T]).round()

    @property
    def absent(self) -> slice:
        return slice(self.hidden, self.emerges + 1)


@dataclass(frozen=True, eq=False)
class Draft:
    """A stretch of a sequence, and the choices that hold while other stretches are tried."""

    truth: Floats
    timing: Timing
    picture: Image  # the sequence's first
    exit: str
    entry: str
    rng: np.random.Generator

    @property
    def size(self) -> Floats:
        return np.array(self.picture.shape[1::-1], np.float64)

    @property
    def padded(self) -> Floats:
        margin = MARGIN * self.truth[:, 2:] + 2
        return np.hstack([self.truth[:, :2] - margin, self.truth[:, 2:] + 2 * margin])

    @property
    def hideout(self) -> tuple[Floats, Floats]:
        """The near and far corners of all the ground that the target covers while absent."""
        boxes = self.padded[self.timing.absent]
        return np.floor(boxes[:, :2].min(axis=0)), np.ceil((boxes[:, :2] + boxes[:, 2:]).max(axis=0))


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    edit: Edit
    truth: Floats
    visible: Floats  # the share of the target that shows in each frame


def make_absences(sequences: list[Sequence], seed: int = 0) -> list[Sequence]:
    """A pan, a cover and a blackout from each sequence that allows them, and two erasures from each group.

    A sequence's cases depend only on itself and the seed, so any filter gives a part of the same set.
    """
    cases = []
    for sequence in filter(_marks_absence, sequences):
        picture = next(sequence.pictures()).image
        for number, (kind, planner) in enumerate(_planners(sequence)):
            rng = np.random.default_rng([seed, zlib.crc32(sequence.name.encode()), number])
            if case := _draw(sequence, picture, kind, planner, rng):
                cases.append(replace(case, name=f"{sequence.name}-{number}-{case.name}"))
    return cases


def _marks_absence(sequence: Sequence) -> bool:
    """OTB keeps its box on a hidden target, so where it lists occlusion no return is sure to be visible."""
    unmarked = {"OCC", "OV"} & set(sequence.attributes) and not np.isnan(sequence.truth).any()
    return sequence.regions is None and not unmarked


def _planners(sequence: Sequence) -> Iterator[tuple[str, Callable[[Draft], Plan | None]]]:
    yield from (("pan", _pan), ("cover", _cover), ("blackout", _blackout))
    if sequence.name.startswith("group"):  # UAV123's people who walk together
        yield from [("gone", _erase)] * 2


def _draw(
    sequence: Sequence,
    picture: Image,
    kind: str,
    planner: Callable[[Draft], Plan | None],
    rng: np.random.Generator,
) -> Sequence | None:
    # Length and sides change only after many stretches fail, or the easiest would crowd out the rest.
    for _ in range(ATTEMPTS):
        timing = _draw_timing(kind, sequence.recording.fps, rng)
        exit_side, other_side = rng.choice(list(SIDES), 2)
        entry_side = other_side if rng.random() < 0.5 else exit_side
        for start in rng.permutation(max(len(sequence.truth) - timing.count + 1, 0))[:ATTEMPTS].tolist():
            truth = sequence.truth[start : start + timing.count]
            if not (truth[:, 2:].prod(axis=1) >= MIN_TARGET_AREA).all():  # false for NaN too
                continue
            plan = planner(Draft(truth, timing, picture, exit_side, entry_side, rng))
            if plan and _is_fair(plan.visible, timing):
                whole = np.flatnonzero(plan.visible[timing.emerges :] == 1) + timing.emerges
                return replace(
                    sequence,
                    name=plan.name,
                    recording=Clip(sequence.recording, start, timing.count, plan.edit),
                    truth=np.where(plan.visible[:, None] > 0, plan.truth, np.nan),
                    attributes=(kind,),
                    absence=Absence(kind, timing.leaves, int(whole[0]) if len(whole) else None),
                )
    return None


def _draw_timing(kind: str, fps: float, rng: np.random.Generator) -> Timing:
    full_rate = fps > FULL_RATE
    leaves = round(fps * (LEAD_IN[0] if full_rate else rng.uniform(*LEAD_IN)))
    if kind == "gone":
        count = leaves + 1 + round(fps * GONE)
        return Timing(leaves, leaves + 1, count - 1, count, count)
    move = 1 if kind == "blackout" else max(round(fps * MOVE), 1)
    emerges = (
        leaves + move + max(round(fps * rng.uniform(*ABSENT_AT_FULL_RATE if full_rate else ABSENT)), 3) - 1
    )
    return Timing(leaves, leaves + move, emerges, emerges + move, emerges + move + round(fps * AFTER))


def _is_fair(visible: Floats, timing: Timing) -> bool:
    shown = np.append(visible[: timing.leaves + 1], visible[timing.returns :])
    return bool((shown == 1).all() and not visible[timing.absent].any())


def _pan(draft: Draft) -> Plan | None:
    timing, view = draft.timing, np.round(VIEW * draft.size)
    near, far = draft.hideout

    def aimed_at(boxes: Floats) -> Floats:
        centre = (boxes[:, :2] + boxes[:, 2:] / 2).mean(axis=0) + draft.rng.uniform(-0.2, 0.2, 2) * view
        return np.clip(centre - view / 2, 0, draft.size - view)

    def past(side: str, corner: Floats) -> Floats:
        """The view moved along one axis until the target is beyond this side of it."""
        towards = np.array(SIDES[side])
        return np.select([towards < 0, towards > 0], [far, near - view], corner)

    before, after = aimed_at(draft.truth[: timing.leaves]), aimed_at(draft.truth[timing.returns :])
    away = past(draft.exit, before)
    corners = timing.path(
        before, away, away if draft.entry == draft.exit else past(draft.entry, after), after
    )
    if any(_share_inside(twin, corners, view).any() for twin in _mirrored(draft.padded, draft.size)):
        return None
    return Plan(
        f"pan-{draft.exit}-{draft.entry}",
        Pan(_points(corners), (int(view[0]), int(view[1]))),
        draft.truth - np.pad(corners, ((0, 0), (0, 2))),
        _share_inside(draft.truth, corners, view),
    )


def _cover(draft: Draft) -> Plan | None:
    near, far = draft.hideout
    board = far - near
    if board.prod() > MAX_BOARD * draft.size.prod():
        return None
    before, after = (near + 1.2 * board * SIDES[side] for side in (draft.exit, draft.entry))
    corners = draft.timing.path(before, near, near, after)
    pixels = np.broadcast_to(np.atleast_3d(draft.picture), (*draft.picture.shape[:2], 3))
    palette = pixels[tuple(draft.rng.integers(0, pixels.shape[:2], (64, 2)).T)]
    seed = int(draft.rng.integers(2**31))
    edit = Cover(_points(corners), (int(board[0]), int(board[1])), _points(palette), seed)
    return Plan(
        "cover", edit, draft.truth, _in_picture(draft) * (1 - _share_inside(draft.truth, corners, board))
    )


def _blackout(draft: Draft) -> Plan:
    return _at_once("blackout", Blackout(range(draft.timing.hidden, draft.timing.returns)), draft)


def _erase(draft: Draft) -> Plan:
    boxes = draft.padded[draft.timing.absent]
    extents = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, :2] + boxes[:, 2:])])
    return _at_once("gone", Erase(draft.timing.hidden, _points(extents)), draft)


def _at_once(name: str, edit: Edit, draft: Draft) -> Plan:
    visible = _in_picture(draft)
    visible[draft.timing.absent] = 0
    return Plan(name, edit, draft.truth, visible)


def _in_picture(draft: Draft) -> Floats:
    """A box that touches the edge may hold a target that the edge cuts, so it does not count as whole."""
    return _share_inside(draft.truth, np.ones((1, 2)), draft.size - 2)


def _share_inside(boxes: Floats, corners: Floats, size: Floats) -> Floats:
    sides = np.minimum(boxes[:, :2] + boxes[:, 2:], corners + size) - np.maximum(boxes[:, :2], corners)
    return (np.maximum(sides, 0) / boxes[:, 2:]).prod(axis=1).round(6)


def _mirrored(boxes: Floats, size: Floats) -> Iterator[Floats]:
    """Where the boxes appear in the eight mirror images around the picture."""
    for tile in product((-1, 0, 1), repeat=2):
        if any(tile):
            flipped = (np.array(tile) + 1) * size - boxes[:, :2] - boxes[:, 2:]
            yield np.hstack([np.where(tile, flipped, boxes[:, :2]), boxes[:, 2:]])


def _points(rows: Floats | NDArray[np.uint8]) -> Points:
    return tuple(map(tuple, rows.astype(int).tolist()))
