"""Every frame of a recording through a stream, and one update out for each."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from ...core import Box, Reason, Result, State
from ...stream import Frame, FrameError, Settings, Stream, Update

if TYPE_CHECKING:
    from ...core import Tracker


class Follower(Protocol):
    """The stream code in this process, or in a live node."""

    def process(self, frame: Frame, box: Box | None) -> Update | None:
        """Track the frame, or start on `box` in it. None means that the frame was late or broken."""


class LocalStream:
    def __init__(self, tracker: Tracker, stall_timeout: float) -> None:
        self._stream = Stream(tracker, Settings(stall_timeout=stall_timeout, history_seconds=0))

    def process(self, frame: Frame, box: Box | None) -> Update | None:
        stream = self._stream
        if box:
            stream.settings = replace(stream.settings, initial_box=box)
        update = stream.process(frame)
        if error := stream.health().error:
            raise ValueError(f"the tracker failed: {error}")
        if stream.initial_reply and not stream.initial_reply.success:
            raise ValueError(stream.initial_reply.message)
        return update


@dataclass(frozen=True)
class Start:
    """Where the box is given: on a frame, or on the first frame that many seconds into the recording."""

    frame: int = 0
    seconds: float = 0.0

    def __str__(self) -> str:
        return f"{self.seconds:g} s" if self.seconds else f"frame {self.frame}"


@dataclass(frozen=True)
class Step:
    index: int
    frame: Frame
    result: Result
    update: Update | None  # None for a frame that the node would drop


class Player:
    def __init__(self, follower: Follower, box: Box, start: Start) -> None:
        self.started = False
        self.broken = 0
        self._follower, self._box, self._start = follower, box, start

    def play(self, frames: Iterator[Frame]) -> Generator[Step, None, None]:
        result, first = Result(), None
        for index, (frame, problem) in enumerate(_decoded_ahead(frames)):
            first = frame.arrival if first is None else first
            # The microsecond forgives rounding, so that 0.1s is the frame stamped 0.1.
            due = index >= self._start.frame and frame.arrival - first >= self._start.seconds - 1e-6
            starts = due and not self.started
            if starts and problem:  # on any other frame the box would be on something else
                raise ValueError(f"frame {index}, which the box is for, cannot be read: {problem}")
            update = self._follower.process(frame, self._box if starts else None)
            if starts and not update:
                raise ValueError(
                    f"frame {index}, which the box is for, is stamped before the frame before it"
                )
            self.started |= starts
            self.broken += problem is not None
            result = update.result if update else _unseen(result)
            yield Step(index, frame, result, update)


def _unseen(last: Result) -> Result:
    if last.state is State.IDLE:
        return Result()
    state = State.COASTING if last.state is State.TRACKING else last.state
    return Result(last.box, state, Reason.NO_IMAGES, memory=last.memory)


def _decoded_ahead(frames: Iterator[Frame]) -> Iterator[tuple[Frame, FrameError | None]]:
    """Read and decode the next frame while this one is tracked."""

    def fetch() -> tuple[Frame, FrameError | None] | None:
        if (frame := next(frames, None)) is None:
            return None
        try:
            image = frame.decode()
        except FrameError as error:
            return frame, error  # the stream meets the same error, and counts and logs it
        return replace(frame, decode=lambda: image), None

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(fetch)
        while fetched := coming.result():
            coming = reader.submit(fetch)
            yield fetched
