"""The latest frames in order, on a time line that never runs backwards."""

from collections import deque
from dataclasses import dataclass

from .frames import SECOND, Frame, format_stamp
from .requests import Code, Refusal
from .settings import Settings

MAX_FRAMES = 4096
MAX_LATENESS = SECOND // 2  # a frame further behind than this is a rewind
MAX_LATE_RUN = 5  # so are this many late frames in a row: a short bag that loops, or a small clock step
STAMP_TOLERANCE = SECOND // 20  # the frame that a request names may have been lost on its way to us
STAMP_ROUNDING = SECOND // 1000


@dataclass(frozen=True)
class Entry:
    """A frame's place in the stream."""

    frame: Frame
    number: int
    time: float  # seconds for the tracker: by stamps, or by arrival while the stamps say nothing


class History:
    """Bounded in seconds, bytes and frames, but the newest frame is always held. Not thread-safe."""

    def __init__(self) -> None:
        self.rewinds = 0
        self.count = 0  # frames admitted so far, and so the newest one's number
        self._entries: deque[Entry] = deque()
        self._bytes = 0
        self._late: list[Frame] = []
        self._anchor: tuple[int, float] | None = None  # the latest stamp, and the time it was first seen at

    def add(self, frame: Frame, settings: Settings) -> list[Entry]:
        """Return what was admitted: nothing if the frame is late, and a run of late ones if time rewound."""
        behind = self._anchor[0] - frame.stamp if self._anchor and frame.stamp else 0
        frames = [frame]
        if behind > 0:
            in_order = self._late and self._late[-1].stamp <= frame.stamp
            frames = self._late = [*self._late, frame] if in_order else [frame]
            if behind <= MAX_LATENESS and len(frames) < MAX_LATE_RUN:
                return []
            self.clear()
            self.rewinds += 1
        self._late = []
        entries = [self._append(frame) for frame in frames]
        self._trim(settings)
        return entries

    def clear(self) -> None:
        self._entries.clear()
        self._bytes, self._late, self._anchor = 0, [], None

    @property
    def newest(self) -> Entry | None:
        return self._entries[-1] if self._entries else None

    def since(self, number: int) -> Entry | None:
        """The frame with this number, or else the first later one that is held."""
        if not self._entries or number > self.count:
            return None
        return self._entries[max(number - self._entries[0].number, 0)]

    def find(self, stamp: int) -> Entry:
        """The frame that a request names, which for zero is the newest. Raises a Refusal if there is none."""
        if not self._entries:
            raise Refusal(Code.NO_IMAGE, "no image has arrived yet")
        if not stamp:
            return self._entries[-1]
        oldest, newest = self._entries[0].frame.stamp, self._entries[-1].frame.stamp
        nearest = min(reversed(self._entries), key=lambda entry: abs(entry.frame.stamp - stamp))
        too_old = stamp < oldest - STAMP_ROUNDING
        if not too_old and abs(nearest.frame.stamp - stamp) <= STAMP_TOLERANCE:
            return nearest
        cure = "raise history_seconds or history_megabytes" if too_old else "give an image's stamp, or zero"
        raise Refusal(
            Code.STAMP_UNAVAILABLE,
            f"no frame is held for stamp {format_stamp(stamp)}: the oldest is {format_stamp(oldest)} "
            f"and the newest {format_stamp(newest)}; {cure}",
        )

    def _append(self, frame: Frame) -> Entry:
        time = self._time_of(frame)
        if not frame.stamp:
            self._anchor = None
        elif not self._anchor or frame.stamp > self._anchor[0]:
            self._anchor = frame.stamp, time
        self.count += 1
        self._bytes += frame.nbytes
        self._entries.append(Entry(frame, self.count, time))
        return self._entries[-1]

    def _time_of(self, frame: Frame) -> float:
        if not self._entries:
            return 0.0
        last = self._entries[-1]
        if frame.stamp and self._anchor and frame.stamp > self._anchor[0]:
            stamp, time = self._anchor
            return max(time + (frame.stamp - stamp) / SECOND, last.time)
        return last.time + max(frame.arrival - last.frame.arrival, 0.0)

    def _trim(self, settings: Settings) -> None:
        entries = self._entries
        while len(entries) > 1 and (
            entries[-1].time - entries[0].time > settings.history_seconds
            or self._bytes > settings.history_megabytes * 2**20
            or len(entries) > MAX_FRAMES
        ):
            self._bytes -= entries.popleft().frame.nbytes
