"""Messages as plain objects, a scene whose truth is known, and a tracker that does as it is told."""

from types import SimpleNamespace

import numpy as np

from rm_tracker_ros.core import Box, Reason, Result, State
from rm_tracker_ros.stream import Frame, Request, Settings, Stream

SECOND = 10**9
PERIOD = SECOND // 25
START = 1_700_000_000 * SECOND
BOX = Box(10.0, 10.0, 16.0, 12.0)


def header(stamp):
    return SimpleNamespace(stamp=SimpleNamespace(sec=stamp // SECOND, nanosec=stamp % SECOND))


def image_message(pixels, encoding, stamp=START, *, padding=0, big_endian=False, **overrides):
    ordered = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.frombuffer(ordered.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    fields = {
        "header": header(stamp),
        "encoding": encoding,
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "step": rows.shape[1],
        "is_bigendian": big_endian,
        "data": rows.tobytes(),
    }
    return SimpleNamespace(**fields | overrides)


class ScriptedTracker:
    """Holds its box still, and notes the mark (the first pixel) and the time of each frame that it gets."""

    def __init__(self):
        self.lost_timeout, self.give_up_timeout = 1.0, 30.0
        self.box, self.state = None, State.TRACKING
        self.starts, self.marks, self.times, self.candidates = [], [], [], []
        self.during_call = lambda: None

    def init(self, image, box, stamp):
        self.during_call()
        self.box, self.times = box, [stamp]
        self.starts.append(int(image.flat[0]))
        return Result(box, State.TRACKING, confidence=1.0)

    def update(self, image, stamp, candidates):
        self.during_call()
        self.marks.append(int(image.flat[0]))
        self.times.append(stamp)
        self.candidates = list(candidates)
        reason = Reason.NONE if self.state is State.TRACKING else Reason.LOW_CONFIDENCE
        return Result(self.box, self.state, reason, confidence=0.9)

    def clear(self):
        self.box = None


class Rig:
    """A stream with a camera and a clock that the test drives. Frame n is filled with n."""

    def __init__(self, **settings):
        self.now = 100.0
        self.count = 0
        self.tracker = ScriptedTracker()
        self.stream = Stream(self.tracker, Settings(**settings), lambda: self.now)

    def push(self, frames=1, stamp=None, **overrides):
        for _ in range(frames):
            self.now += PERIOD / SECOND
            pixels = np.full((48, 64), self.count % 256, np.uint8)
            own_stamp = stamp_of(self.count) if stamp is None else stamp
            message = image_message(pixels, "mono8", own_stamp, **overrides)
            self.stream.push(Frame.from_message(message, self.now))
            self.count += 1

    def drain(self):
        """All updates until there is nothing left to do."""
        updates = []
        for _ in range(10_000):
            updates.append(self.stream.step())
            if not self.stream.pending:
                return [update for update in updates if update]
        raise AssertionError("the stream never ran out of work")

    def show(self, **fields):
        self.push(**fields)
        return self.drain()

    def ask(self, box=BOX, **fields):
        reply = self.stream.set_target(Request(box, **fields))
        self.updates = self.drain()
        return reply.result(timeout=0)


def tracking_rig(**settings):
    rig = Rig(**settings)
    rig.show()
    assert rig.ask().success
    return rig


def stamp_of(number):
    return START + number * PERIOD
