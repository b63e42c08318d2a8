"""What a user can set about a stream."""

from collections.abc import Sequence
from dataclasses import dataclass

MAX_HISTORY_SECONDS = 60.0
MAX_HISTORY_MEGABYTES = 4096


@dataclass(frozen=True)
class Settings:
    """Times are in seconds."""

    initial_box: Sequence[float] | None = None  # x, y, w, h on the first frame
    stall_timeout: float = 1.0  # no usable frame for this long ends TRACKING
    max_frame_age: float = 0.5  # from arrival; an older frame is tracked, but nothing should act on it
    history_seconds: float = 2.0  # how far back a stamped request can start
    history_megabytes: int = 112  # 0.6 s of raw 1080p at 30 Hz
    sim_time: bool = False  # a rewind is then a replay, and the first target is chosen again
    start_class: str = ""  # start on a detector's best box of this class, once
    start_score: float = 0.5  # the least score for that

    def __post_init__(self) -> None:
        for name, limit in (
            ("history_seconds", MAX_HISTORY_SECONDS),
            ("history_megabytes", MAX_HISTORY_MEGABYTES),
        ):
            if not 0 <= getattr(self, name) <= limit:
                raise ValueError(f"{name} must be 0 to {limit:g}, not {getattr(self, name)}")
