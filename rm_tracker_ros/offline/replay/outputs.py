"""The files that a replay writes, and the checks that keep it off the files that it reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple, dataclass
from itertools import combinations
from pathlib import Path

from ...core import Image
from ..recordings import Recording, is_image
from ..rows import RowWriter
from .out_bag import BagWriter
from .player import Step
from .video import CODECS, VideoWriter

PLOT_SUFFIXES = (".png", ".pdf", ".svg", ".jpg")


@dataclass(frozen=True)
class Outputs:
    rows: Path
    video: Path | None = None
    plot: Path | None = None
    bag: Path | None = None

    def check(self, inputs: Iterable[Path]) -> None:
        """Raise a ValueError now for anything that would lose data or fail at the end of a long run."""
        paths: list[Path] = [path for path in astuple(self) if path]
        for first, second in combinations(paths, 2):
            if _identity(first) == _identity(second):
                raise ValueError(f"{first} is named for two outputs")
        inputs = list(inputs)
        taken = set(map(_identity, inputs))
        for path in paths:
            if _identity(path) in taken:
                raise ValueError(f"{path} is an input, and inputs are never overwritten")
            if is_image(path) and is_image(inputs[0]) and path.resolve().parent == inputs[0].parent.resolve():
                raise ValueError(f"{path} would become a frame of the input: write it to another folder")
            if path == self.bag and path.exists():
                raise ValueError(f"{path} exists, and a bag is never overwritten")
            if path.is_dir():
                raise ValueError(f"{path} is a folder: name a file")
        for named, suffixes in ((self.video, CODECS), (self.plot, PLOT_SUFFIXES)):
            if named and named.suffix.lower() not in suffixes:
                raise ValueError(f"{named} must end in one of {', '.join(suffixes)}")
        if self.plot and self.rows.exists() and not self.rows.is_file():
            raise ValueError(f"the plot is drawn from the CSV, so {self.rows} must be a plain file")

    @contextmanager
    def open(self, recording: Recording, first: Image) -> Iterator[Callable[[Step], None]]:
        """Give a function that writes a step everywhere. Each file is finished however the run ends."""
        for path in filter(None, astuple(self)):
            path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            writers: list[VideoWriter | BagWriter] = []
            if self.video:
                writers.append(stack.enter_context(closing(VideoWriter(self.video, recording.fps, first))))
            if self.bag:
                writers.append(stack.enter_context(closing(BagWriter(self.bag))))
            rows = RowWriter(stack.enter_context(self.rows.open("w")))

            def write(step: Step) -> None:
                rows.write(step.index, step.frame.stamp, step.result)
                for writer in writers:
                    writer.write(step)

            yield write


def _identity(path: Path) -> object:
    """The same for every name of one file, links included."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
