"""Score the tracker on a benchmark, or on your own annotated recordings."""

from __future__ import annotations

import argparse
import logging
import math
import os
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..options import TrackerSettings, add_tracker_arguments, positive_count, whole_number
from ..recordings import ImageFiles
from ..tables import format_table
from . import report
from .absences import make_absences
from .datasets import OTB_2013, load_dataset
from .peers import compared_entry, reference_entries
from .runs import Run, complete
from .sequence import Sequence

log = logging.getLogger(__name__)

ABLATION = {"eco": (False, False), "gate": (True, False), "frozen": (False, True), "both": (True, True)}
HIGHER_IS_BETTER = ("auc", "precision", "found", "eao", "accuracy", "held", "reacquired")
LOWER_IS_BETTER = ("wrong", "longest_wrong", "robustness", "failures", "delay", "absent_tracking", "taken")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="OTB, UAV123, Temple-Color-128, VOT2016, or your own")
    add_tracker_arguments(
        parser, threads=1, nargs="+", help="one or more (default: follow, or paper with --ablation)"
    )
    add = parser.add_argument_group("what to run").add_argument
    add("--suite", nargs="+", metavar="NAME", help="only these folders of sequences")
    add("--split", nargs="+", metavar="NAME", help="only these splits of sequences.tsv")
    add("--sequence", nargs="+", metavar="NAME", help="only these sequences or cases; * matches anything")
    add("--otb-2013", action="store_true", help="only the 51 targets of OTB-2013")
    add("--absences", action="store_true", help="run seeded cases in which the target leaves")
    add("--seed", type=whole_number, default=0, metavar="N", help="draws other absences (default: 0)")
    add("--ablation", action="store_true", help="run without and with the gate and the frozen memory")
    add("--jobs", type=positive_count, metavar="N", help="sequences at once (default: cores, up to 8)")
    add("--compare", nargs="+", type=Path, default=[], metavar="DIR", help="other trackers' result folders")
    add("--compare-only", action="store_true", help="score those, and run nothing")
    add = parser.add_argument_group("what to report").add_argument
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="kept to resume (default: results)")
    add(
        "--by",
        nargs="+",
        default=[],
        choices=["split", "attribute", "sequence", "confidence"],
        help="more tables",
    )
    add("--plot", action="store_true", help="draw success and precision, or VOT's expected overlap")
    add(
        "--fail-under",
        action="append",
        default=[],
        type=lambda text: _bar(text if "=" in text else f"auc={text}", HIGHER_IS_BETTER),
        metavar="[MEASURE=]N",
        help=f"exit with 1 if a score is lower. {', '.join(HIGHER_IS_BETTER)}; auc if none is named",
    )
    add(
        "--fail-over",
        action="append",
        default=[],
        type=lambda text: _bar(text, LOWER_IS_BETTER),
        metavar="MEASURE=N",
        help=f"exit with 1 if a score is higher. {', '.join(LOWER_IS_BETTER)}",
    )


def _bar(text: str, measures: tuple[str, ...]) -> tuple[str, float]:
    measure, _, number = text.lower().partition("=")
    try:
        if measure in measures and math.isfinite(limit := float(number.removesuffix("%"))):
            return measure, limit
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not MEASURE=NUMBER, with one of {', '.join(measures)}")


def run(args: argparse.Namespace) -> bool:
    sequences = _select(args)
    if args.absences and (args.compare or args.compare_only):
        raise ValueError("--absences scores states, which other trackers' result files do not hold")
    peers = [] if args.absences else reference_entries(args.dataset, sequences)
    peers += [compared_entry(folder, sequences) for folder in args.compare]
    if args.compare_only and not peers:
        raise ValueError("--compare-only needs result folders: name them with --compare")

    args.out.mkdir(parents=True, exist_ok=True)
    runs = [] if args.compare_only else _runs(args)
    complete(runs, sequences, args.jobs or min(max((os.cpu_count() or 1) // max(args.threads, 1), 1), 8))
    ours = [
        report.Entry(run.label, [report.read_score(s, run.result(s)) for s in sequences], ours=True)
        for run in runs
    ]

    tables = report.tables(ours + peers, sequences)
    report.write_json(args.out / "scores.json", tables)
    for name in [*args.by, *(["attribute"] if args.absences and "attribute" not in args.by else []), "suite"]:
        print(format_table(f"By {name}", tables[name]) if tables[name] else f"Nothing to list by {name}\n")
    if args.plot:
        from .curves import plot_curves  # matplotlib is slow to import

        for path in plot_curves(ours + peers, sequences, args.out):
            log.info("wrote %s", path)
    for finished in runs:
        log.info("the boxes of %s are in %s", finished.label, finished.folder)
    bars = args.fail_under + args.fail_over
    return all([_passes(entry, *bar) for entry in ours or peers for bar in bars])  # noqa: C419 (log each miss)


def _select(args: argparse.Namespace) -> list[Sequence]:
    sequences = load_dataset(args.dataset)
    sequences = _keep(sequences, "suite", args.suite)
    sequences = _keep(sequences, "split", args.split)
    if args.otb_2013:
        sequences = [sequence for sequence in sequences if OTB_2013.fullmatch(sequence.name)]
    if args.absences:
        sequences = make_absences(sequences, args.seed)
    if not sequences:
        raise ValueError(
            f"no sequence in {args.dataset} suits --{'absences' if args.absences else 'otb-2013'}"
        )
    sequences = _keep(sequences, "name", args.sequence)
    if len({sequence.regions is None for sequence in sequences}) > 1:
        suites = ", ".join(sorted({sequence.suite for sequence in sequences}))
        raise ValueError(f"VOT has its own protocol, so score it apart: choose among {suites} with --suite")
    for sequence in sequences:
        if isinstance(sequence.recording, ImageFiles):  # a video's count is known only when it has been read
            sequence.check_count(sequence.recording.count)
    return sequences


def _keep(sequences: list[Sequence], field: str, patterns: list[str] | None) -> list[Sequence]:
    """The sequences whose field matches a pattern. A sequence's name matches its cases too."""
    if patterns is None:
        return sequences

    def matches(sequence: Sequence, pattern: str) -> bool:
        value, pattern = getattr(sequence, field).lower(), pattern.lower()
        return fnmatchcase(value, pattern) or bool(sequence.absence and value.startswith(f"{pattern}-"))

    patterns = [word for pattern in patterns for word in pattern.split(",") if word]
    for pattern in patterns:
        if not any(matches(sequence, pattern) for sequence in sequences):
            known = ", ".join(sorted({getattr(sequence, field) for sequence in sequences})) or "none"
            raise ValueError(f"no sequence has the {field} {pattern}. There are: {known}")
    return [sequence for sequence in sequences if any(matches(sequence, pattern) for pattern in patterns)]


def _runs(args: argparse.Namespace) -> list[Run]:
    runs = []
    for preset in dict.fromkeys(args.preset or ["paper" if args.ablation else TrackerSettings.preset]):
        settings = TrackerSettings.from_arguments(args, preset=preset)
        if not args.ablation:
            runs.append(Run.create(preset, settings, args.out))
            continue
        for part, (gate, frozen_memory) in ABLATION.items():
            variant = replace(settings, gate=gate, frozen_memory=frozen_memory)
            runs.append(Run.create(f"{preset}-{part}", variant, args.out))
    return runs


def _passes(entry: report.Entry, measure: str, limit: float) -> bool:
    value = report.measures(entry.scores).get(measure, math.nan)
    if math.isnan(value):
        raise ValueError(f"{entry.label} has no {measure} on these sequences, so that bar cannot be checked")
    passes = value >= limit if measure in HIGHER_IS_BETTER else value <= limit
    if not passes:
        log.error("%s misses its bar: %s is %.2f against %g", entry.label, measure, value, limit)
    return passes
