"""Other trackers' result files."""

import logging
import re
from pathlib import Path

from .report import Entry, read_score
from .sequence import Sequence

log = logging.getLogger(__name__)


def reference_entries(dataset: Path, sequences: list[Sequence]) -> list[Entry]:
    """The results that a data set brings along, in reference/SUITE/TRACKER."""
    scores: dict[str, list[object]] = {}
    for suite in sorted({sequence.suite for sequence in sequences}):
        members = [sequence for sequence in sequences if sequence.suite == suite]
        folder = dataset / "reference" / suite
        for tracker in sorted(path for path in folder.glob("*") if path.is_dir()):
            scores.setdefault(tracker.name, []).extend(_read(tracker, members))
    return [Entry(label, found, ours=False) for label, found in scores.items() if found]


def compared_entry(folder: Path, sequences: list[Sequence]) -> Entry:
    scores = _read(folder, sequences)
    if not scores:
        raise ValueError(f"{folder} holds no results for these sequences: expected {sequences[0].name}.txt")
    return Entry(folder.resolve().name, scores, ours=False)


def _read(folder: Path, sequences: list[Sequence]) -> list[object]:
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*.txt")):
        if "unsupervised" not in path.parts:  # VOT's other experiment, under the same names
            files.setdefault(_key(path.stem), []).append(path)
    scores: list[object] = []
    missing = []
    for sequence in sequences:
        # VOT numbers its repetitions, and Human4's one target is in its second file.
        names = [sequence.name, f"{sequence.name}_001"]
        if sequence.name == "Human4":
            names.append("Human4_2")
        found = [path for name in names for path in files.get(_key(name), [])]
        found = [path for path in found if path.parent.name == sequence.suite] or found
        if len(found) > 1:
            raise ValueError(f"{found[0]} and {found[1]} are both results for {sequence.name}")
        if found:
            scores.append(read_score(sequence, found[0]))
        else:
            missing.append(sequence.name)
    if scores and missing:
        log.warning("%s lacks %s, so it is left out of rows that hold them", folder, ", ".join(missing))
    return scores


def _key(name: str) -> str:
    """Toolkits spell one sequence Jogging.1, Jogging-1 and jogging_1."""
    return re.sub(r"[-.]", "_", name.lower())
