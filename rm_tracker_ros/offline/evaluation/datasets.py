"""The benchmarks' folder layouts, each recognised by its files."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..boxes import parse_numbers, read_boxes, read_rows, read_text
from ..recordings import ImageFiles, is_image, natural_order
from ..sources import open_recording
from .regions import region_box
from .sequence import Sequence

# OTB annotates only part of these folders: the first annotated frame, and the last, counted from 1.
OTB_RANGES = {
    "David": (300, 770),
    "Diving": (1, 215),
    "Football1": (1, 74),
    "Freeman3": (1, 460),
    "Freeman4": (1, 283),
}
OTB_2013 = re.compile(
    r"(Basketball|Bolt|Boy|Car4|CarDark|CarScale|Coke|Couple|Crossing|David[23]?|Deer|Dog1|Doll|Dudek"
    r"|FaceOcc[12]|Fish|FleetFace|Football1?|Freeman[134]|Girl|Ironman|Jogging(.[12])?|Jumping|Lemming|Liquor"
    r"|Matrix|Mhyang|MotorRolling|MountainBike|Shaking|Singer[12]|Skating1|Skiing|Soccer|Subway|Suv|Sylvester"
    r"|Tiger[12]|Trellis|Walking2?|Woman)",
    re.IGNORECASE,
)
# A part of a UAV123 flight starts on the last frame of the part before it, but for these.
UAV_STARTS = {"bird1_2": 775, "bird1_3": 1573, "uav1_3": 2473}
UAV_ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")
MAX_DEPTH = 2  # a data set holds suites, which hold sequences
NOTES_SUFFIXES = {".csv", ".json", ".md", ".tsv", ".txt"}


def load_dataset(root: Path) -> list[Sequence]:
    """Every sequence under a folder that is one sequence, one benchmark, or a folder of benchmarks."""
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder")
    root = root.resolve()
    sequences = list(_search(root, MAX_DEPTH))
    if not sequences:
        raise ValueError(
            f"{root} holds no sequences: expected folders with groundtruth_rect.txt (OTB, or your own "
            "recordings), NAME_gt.txt (Temple-Color) or groundtruth.txt (VOT), or anno/UAV123 and data_seq"
        )
    for folder in [root, *root.parents][: MAX_DEPTH + 1]:
        if (table := folder / "sequences.tsv").is_file():
            return _describe(sequences, table)
    return sequences


def _search(folder: Path, depth: int) -> Iterator[Sequence]:
    if (folder / "anno" / "UAV123").is_dir():
        yield from _uav123(folder)
    elif (folder / f"{folder.name}_gt.txt").is_file():
        yield _temple_color(folder)
    elif any(folder.glob("groundtruth_rect*.txt")):
        yield from _otb(folder)
    elif (folder / "groundtruth.txt").is_file():
        yield _vot(folder)
    elif depth:
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not child.name.startswith("."):
                yield from _search(child, depth - 1)


def _otb(folder: Path) -> Iterator[Sequence]:
    """A folder may annotate two targets, in numbered files, and one of Human4's two is empty."""
    files = sorted(folder.glob("groundtruth_rect*.txt"))
    truths = [truth for truth in map(read_boxes, files) if len(truth)]
    if not truths:
        raise ValueError(f"{files[0]} holds no boxes")
    recording = open_recording(_only_recording(folder))
    if isinstance(recording, ImageFiles) and recording.count != len(truths[0]) and folder.name in OTB_RANGES:
        first, last = OTB_RANGES[folder.name]
        recording = replace(recording, files=recording.files[first - 1 : last])
    attributes = _read_words(folder / "attrs.txt")
    for number, truth in enumerate(truths, start=1):
        name = f"{folder.name}.{number}" if len(truths) > 1 else folder.name
        yield Sequence(folder.parent.name, name, recording, truth, attributes)


def _only_recording(folder: Path) -> Path:
    if (folder / "img").is_dir():
        return folder / "img"
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() not in NOTES_SUFFIXES and not path.name.startswith(".")
    ]
    others = [path for path in found if not is_image(path)]
    if (folder / "metadata.yaml").is_file() or (found and not others):
        return folder
    videos = [path for path in others if path.stem == "video"] or others
    if len(videos) != 1:
        names = ", ".join(path.name for path in videos) or "none"
        raise ValueError(f"{folder} needs one video, bag or img folder beside its boxes, and has {names}")
    return videos[0]


def _temple_color(folder: Path) -> Sequence:
    range_file = folder / f"{folder.name}_frames.txt"
    span = parse_numbers(read_text(range_file))
    if len(span) != 2:
        raise ValueError(f"{range_file} should hold two numbers: the first frame and the last")
    return Sequence(
        folder.parent.name,
        folder.name,
        _numbered_images(folder / "img", int(span[0]), int(span[1])),
        read_boxes(folder / f"{folder.name}_gt.txt"),
        _read_words(folder / f"{folder.name}_att.txt"),
    )


def _uav123(root: Path) -> Iterator[Sequence]:
    annotations = root / "anno" / "UAV123"
    ends: dict[str, int] = {}
    for file in sorted(annotations.glob("[!.]*.txt"), key=natural_order):
        name, truth = file.stem, read_boxes(file)
        flight, first = name, 1
        if part := re.fullmatch(r"(.+)_(\d+)", name):
            flight, previous = part[1], f"{part[1]}_{int(part[2]) - 1}"
            if name in UAV_STARTS:
                first = UAV_STARTS[name]
            elif previous in ends:
                first = ends[previous]
            elif part[2] != "1":
                raise ValueError(f"{annotations} lacks {previous}.txt, whose length says where {name} starts")
        ends[name] = first + len(truth) - 1
        flags = _read_words(annotations / "att" / file.name)
        yield Sequence(
            root.name,
            name,
            _numbered_images(root / "data_seq" / "UAV123" / flight, first, ends[name]),
            truth,
            tuple(attribute for attribute, flag in zip(UAV_ATTRIBUTES, flags, strict=False) if flag == "1"),
        )


def _vot(folder: Path) -> Sequence:
    file = folder / "groundtruth.txt"
    images = folder / "color" if (folder / "color").is_dir() else folder
    if not any(map(is_image, images.iterdir())):
        raise ValueError(f"{file} has no VOT images beside it. For your own, name it groundtruth_rect.txt")
    rows = read_rows(file, (4, 8))
    if len({len(row) for row in rows}) != 1 or not np.isfinite(rows).all():
        raise ValueError(f"{file} is read as VOT's: it needs a box on every line, or a polygon on every line")
    tags = [path for suffix in ("label", "tag") for path in sorted(folder.glob(f"*.{suffix}"))]
    return Sequence(
        folder.parent.name,
        folder.name,
        ImageFiles.open(images),
        np.array([region_box(row) for row in rows]),
        tuple(path.stem for path in tags if "1" in _read_words(path)),
        regions=np.array(rows),
    )


def _numbered_images(folder: Path, first: int, last: int) -> ImageFiles:
    files = ImageFiles.open(folder).files
    return ImageFiles(tuple(f for f in files if f.stem.isdecimal() and first <= int(f.stem) <= last))


def _read_words(path: Path) -> tuple[str, ...]:
    return _words(read_text(path)) if path.is_file() else ()


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;]+", text))


def _describe(sequences: list[Sequence], table: Path) -> list[Sequence]:
    """Add the attributes, splits and image folders' frame rates that sequences.tsv gives."""
    reader = csv.DictReader(read_text(table).splitlines(), delimiter="\t", restval="")
    reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
    if "sequence" not in reader.fieldnames:
        raise ValueError(f"{table} needs a first line of tab-separated column names, one of them 'sequence'")
    rows = {(row.get("suite", "").strip(), row["sequence"].strip()): row for row in reader}
    described = []
    for sequence in sequences:
        row = rows.get((sequence.suite, sequence.name)) or rows.get(("", sequence.name), {})
        recording = sequence.recording
        if isinstance(recording, ImageFiles) and row.get("fps"):
            if not re.fullmatch(r"\s*\d+\.?\d*\s*", row["fps"]) or float(row["fps"]) == 0:
                raise ValueError(f"{table}: the fps of {sequence.name}, {row['fps']!r}, is not a frame rate")
            recording = replace(recording, fps=float(row["fps"]))
        attributes = _words(row.get("attributes", "")) or sequence.attributes
        split = row.get("split", "").strip()
        described.append(replace(sequence, recording=recording, attributes=attributes, split=split))
    return described
