"""Tables that read well on a terminal and paste into Markdown."""

from collections.abc import Mapping, Sequence
from math import isnan

Cell = str | int | float | None


def format_table(title: str, rows: Sequence[Mapping[str, Cell]]) -> str:
    """The columns are the rows' keys, less those that no row has a value for."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = []
    for name in names:
        cells = [_format(row.get(name)) for row in rows]
        if any(cells):
            width = max(len(name), *map(len, cells))
            align = str.ljust if any(isinstance(row.get(name), str) for row in rows) else str.rjust
            columns.append([align(cell, width) for cell in (name, "-" * width, *cells)])
    lines = ["| " + " | ".join(line) + " |" for line in zip(*columns, strict=True)]
    return "\n".join([title, "", *lines, ""])


def _format(cell: Cell) -> str:
    if isinstance(cell, float):
        return "" if isnan(cell) else f"{cell:.2f}"
    return "" if cell is None else str(cell)
