"""Boxes and box files, as people and other tools write them."""

import re
import unicodedata
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import Box

Floats = NDArray[np.float64]

ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])  # the benchmarks' files count pixels from 1
HEADER = re.compile(r"\W*x\W+y\W+w(idth)?\W+h(eight)?\W*", re.IGNORECASE)


def parse_numbers(text: str) -> list[float]:
    """Split at commas, semicolons or white space. Brackets and quotes around the numbers are ignored."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"""[][()"']""", "", text).strip(",; \t\r\n")
    if re.search(r"[;\t]", text) and re.search(r"\d,\d", text):
        raise ValueError(f"{text!r} has commas inside its numbers: write decimals with a point")
    try:
        return [float(word) for word in re.split(r"\s*[,;]\s*|\s+", text)] if text else []
    except ValueError:
        raise ValueError(f"{text[:60]!r} is not a list of numbers") from None


def parse_box(text: str) -> Box:
    numbers = parse_numbers(text)
    if len(numbers) != 4:
        raise ValueError(f"a box is four numbers, x,y,w,h, and {text!r} has {len(numbers)}")
    return Box(*numbers)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def read_rows(path: Path, widths: tuple[int, ...]) -> list[list[float]]:
    """One row of numbers a frame, each of one of these widths. A lone NaN stands for a row of four."""
    rows: list[list[float]] = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.lstrip().startswith("#") or (not rows and HEADER.fullmatch(line)):
            continue
        try:
            row = parse_numbers(line)
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
        if not row:
            continue  # if it stood for a frame, the count of frames will disagree
        if len(row) == 1 and np.isnan(row[0]):
            row *= 4
        if len(row) not in widths:
            expected = " or ".join(map(str, widths))
            raise ValueError(f"{path}, line {number} has {len(row)} numbers, not {expected}")
        rows.append(row)
    return rows


def read_boxes(path: Path) -> Floats:
    """Return frames x 4 boxes from a 1-based file, in the tracker's coordinates. No box is a row of NaN."""
    boxes = np.array(read_rows(path, (4,)), dtype=np.float64).reshape(-1, 4) - ORIGIN
    boxes[~(np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] > 0).all(axis=1))] = np.nan
    return boxes


def write_boxes(path: Path, boxes: Floats) -> None:
    np.savetxt(path, boxes + ORIGIN, fmt="%.3f", delimiter=",")
