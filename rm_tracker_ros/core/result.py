"""What the tracker says about one frame. The fields and codes are those of the ROS messages."""

from dataclasses import dataclass, field
from enum import IntEnum

from .box import Box


class State(IntEnum):
    """Whether to act on the box."""

    IDLE = 0  # no target
    TRACKING = 1  # the box is on the target
    COASTING = 2  # not seen with confidence just now: the box is a guess
    LOST = 3  # not seen for longer than the time-out: searching


class Reason(IntEnum):
    """Why the state is not TRACKING."""

    NONE = 0
    LOW_CONFIDENCE = 1
    OUT_OF_VIEW = 2
    NO_IMAGES = 3
    CLEARED = 4
    GAVE_UP = 5
    TIME_JUMP = 6
    IMAGE_CHANGED = 7
    ERROR = 8
    CATCHING_UP = 9


@dataclass(frozen=True)
class Reliability:
    """The gate's verdict on a frame's sample, with the paper's symbols."""

    weight: float = 0.0  # V
    distance_weight: float = 0.0  # V1
    confidence_weight: float = 0.0  # V2
    distance: float = 0.0  # d
    distance_threshold: float = 0.0  # r
    peak: float = 0.0  # t
    mean_peak: float = 0.0
    stored: bool = False  # differs from V in the first 50 frames, and while the target is not seen


@dataclass(frozen=True)
class MemoryState:
    """The active and frozen memories. Totals count from the start of the track."""

    active_count: int = 0
    active_capacity: int = 0
    frozen_count: int = 0
    frozen_capacity: int = 0
    active_weights: tuple[float, ...] = ()
    stored_total: int = 0
    rejected_total: int = 0
    merged_total: int = 0
    frozen_total: int = 0
    exchanged_total: int = 0
    train_iterations: int = 0  # of the latest update


@dataclass(frozen=True)
class Result:
    """`box` is always the best estimate, and `state` says whether to act on it. The default is no target."""

    box: Box = field(default=Box(0.0, 0.0, 0.0, 0.0))
    state: State = State.IDLE
    reason: Reason = Reason.NONE
    confidence: float = 0.0  # the chance that the box is on the target
    reliability: Reliability = Reliability()
    memory: MemoryState = MemoryState()
