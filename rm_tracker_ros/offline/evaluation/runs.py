"""Running a tracker over sequences, in parallel, and keeping the results so that a run can resume."""

from __future__ import annotations

import hashlib
import json
from concurrent.futures import as_completed
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ...stream import SECOND
from ..boxes import write_boxes
from ..options import TrackerSettings
from ..rows import RowWriter
from ..workers import worker_pool
from .sequence import Sequence
from .vot import run_with_resets

if TYPE_CHECKING:
    from ...core import Tracker

SOURCES = (
    "core/**/*.py",
    "stream/images.py",
    *(f"offline/{name}.py" for name in ("clutter", "recordings", "rows")),
    *(f"offline/evaluation/{name}.py" for name in ("edits", "regions", "runs", "vot")),
)
LIBRARIES = ("numpy", "onnxruntime", "opencv", "torch", "transformers")


@dataclass(frozen=True)
class Run:
    """One tracker's results. Their folder is named for the settings and the code, so two runs never mix."""

    label: str
    settings: TrackerSettings
    code: str
    folder: Path

    @classmethod
    def create(cls, label: str, settings: TrackerSettings, out: Path) -> Run:
        code = _code()
        identity = json.dumps(_identity(settings, code), indent=2)
        folder = out / f"{label}-{_digest(identity.encode())}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "settings.json").write_text(identity + "\n")
        return cls(label, settings, code, folder)

    def file(self, sequence: Sequence, suffix: str) -> Path:
        return self.folder / sequence.suite / (sequence.name + suffix)

    def result(self, sequence: Sequence) -> Path:
        return self.file(sequence, ".csv" if sequence.regions is None else ".txt")

    def has(self, sequence: Sequence) -> bool:
        done = self.file(sequence, ".done")
        return done.is_file() and self.result(sequence).is_file() and done.read_text() == _input(sequence)


def complete(runs: list[Run], sequences: list[Sequence], jobs: int) -> None:
    """Track whatever the runs lack: one run after another, and in each the longest sequences first."""
    longest_first = sorted(sequences, key=lambda sequence: -len(sequence.truth))
    work = [(run, sequence) for run in runs for sequence in longest_first if not run.has(sequence)]
    frames = sum(len(sequence.truth) for _, sequence in work)
    with tqdm(total=frames, unit=" frames", disable=None if work else True, smoothing=0) as progress:
        if min(jobs, len(work)) <= 1:
            for run, sequence in work:
                progress.update(_track(run, sequence))
            return
        pool = worker_pool(jobs)
        try:
            for future in as_completed([pool.submit(_track, *item) for item in work]):
                progress.update(future.result())
        finally:
            pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=1)
def _tracker(run: Run) -> Tracker:
    tracker = run.settings.build()
    if _loaded_code() != run.code:
        raise ValueError("the tracker's code changed while the run was starting: run it again")
    return tracker


def _track(run: Run, sequence: Sequence) -> int:
    tracker, done = _tracker(run), run.file(sequence, ".done")
    done.parent.mkdir(exist_ok=True)
    done.unlink(missing_ok=True)
    with run.result(sequence).open("w") as file:
        if sequence.regions is not None:
            file.writelines(f"{line}\n" for line in run_with_resets(tracker, sequence))
        else:
            writer, boxes, seconds = RowWriter(file), sequence.truth.copy(), 0.0
            for index, (image, stamp) in enumerate(sequence.pictures()):
                seconds = max(seconds, stamp / SECOND)  # a late frame in a bag still has its box to meet
                try:
                    if index == 0:
                        result = tracker.init(image, sequence.truth[0], seconds)
                    else:
                        result = tracker.update(image, seconds)
                except ValueError as error:
                    raise ValueError(f"{sequence.name}, frame {index}: {error}") from error
                writer.write(index, stamp, result)
                boxes[index] = result.box
            write_boxes(run.file(sequence, ".txt"), boxes)
    done.write_text(_input(sequence))
    return len(sequence.truth)


def _identity(settings: TrackerSettings, code: str) -> dict[str, object]:
    """All that decides a tracker's output, but for its input."""
    installed = {f"{package.name} {package.version}" for package in distributions()}
    return {
        "settings": asdict(settings),
        "weights": _file_state(Path(settings.weights)) if settings.weights else None,
        "code": code,
        "libraries": sorted(name for name in installed if name.startswith(LIBRARIES)),
    }


def _code() -> str:
    package = Path(__file__).resolve().parents[2]  # a symlink install may hold dead links
    return _digest(b"".join(path.read_bytes() for glob in SOURCES for path in sorted(package.glob(glob))))


_loaded_code = cache(_code)  # as it stood when this process built its first tracker


def _input(sequence: Sequence) -> str:
    recording = sequence.recording
    return _digest(
        repr((recording, [_file_state(path) for path in recording.files])).encode() + sequence.truth.tobytes()
    )


def _file_state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
