"""Scores gathered into tables."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..tables import Cell
from .measures import Score, calibration, summarise, summarise_absences
from .sequence import Sequence
from .vot import ResetScore, summarise_resets

Row = dict[str, Cell]
ALL = "all"

GROUPINGS: dict[str, Callable[[Sequence], Iterable[str]]] = {
    "suite": lambda sequence: [""],
    "split": lambda sequence: [sequence.split] if sequence.split else [],
    "attribute": lambda sequence: sequence.attributes,
    "sequence": lambda sequence: [sequence.name],
}


@dataclass(frozen=True)
class Entry:
    """One tracker's scores, all of one protocol."""

    label: str
    scores: list[Any]
    ours: bool


def read_score(sequence: Sequence, path: Path) -> Score | ResetScore:
    return Score.read(sequence, path) if sequence.regions is None else ResetScore.read(sequence, path)


def measures(scores: list[Any]) -> dict[str, float]:
    if isinstance(scores[0], ResetScore):
        return summarise_resets(scores)
    return summarise_absences(scores) if scores[0].sequence.absence else summarise(scores)


def table(entries: list[Entry], sequences: list[Sequence], grouping: str) -> list[Row]:
    """A row for each group and each tracker that has results for the whole of it."""
    pooled = grouping != "sequence" and len({sequence.suite for sequence in sequences}) > 1
    groups: dict[tuple[bool, str, str], list[Sequence]] = defaultdict(list)
    for sequence in sequences:
        for group in GROUPINGS[grouping](sequence):
            groups[False, sequence.suite, group].append(sequence)
            # Each benchmark has its own attributes, but the kinds of absence are the same in all.
            if pooled and (grouping != "attribute" or sequence.absence):
                groups[True, ALL, group].append(sequence)
    rows: list[Row] = []
    for (_, suite, group), members in sorted(groups.items()):
        for entry in entries:
            scores = [score for score in entry.scores if score.sequence in members]
            if len(scores) == len(members):
                size: Row = {"frames": sum(len(member.truth) for member in members)}
                if grouping != "sequence":
                    size = {"sequences": len(members), **size}
                rows.append(
                    {grouping: group, "suite": suite, "tracker": entry.label, **size, **measures(scores)}
                )
    return rows


def tables(entries: list[Entry], sequences: list[Sequence]) -> dict[str, list[Row]]:
    found = {grouping: table(entries, sequences, grouping) for grouping in GROUPINGS}
    found["confidence"] = [
        {"tracker": entry.label, **row}
        for entry in entries
        if entry.ours and isinstance(entry.scores[0], Score)
        for row in calibration(entry.scores)
    ]
    return found


def write_json(path: Path, found: dict[str, list[Row]]) -> None:
    """JSON has no NaN or infinity, so a measure without a finite value is null."""
    plain = {
        name: [
            {
                key: None if isinstance(cell, float) and not math.isfinite(cell) else cell
                for key, cell in row.items()
            }
            for row in rows
        ]
        for name, rows in found.items()
    }
    path.write_text(json.dumps(plain, indent=1) + "\n")
