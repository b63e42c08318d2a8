"""What a stream has to say after one step."""

from dataclasses import dataclass, field

from ..core import Image, Result
from .frames import Frame


@dataclass(frozen=True)
class Update:
    result: Result
    id: str  # of the target; empty once its end has been reported
    class_id: str
    frame: Frame | None  # None only before the first usable frame
    image: Image | None = field(repr=False)
    new_frame: bool  # False for a stall, a clear or a time jump, which repeat the last frame
    actionable: bool = False  # TRACKING, on the present frame, in time: a robot may steer by it
    expires: float = 0.0  # when the frame becomes too old for that, on the stream's clock

    @property
    def size(self) -> tuple[int, int]:
        """The image's width and height."""
        return (0, 0) if self.image is None else (self.image.shape[1], self.image.shape[0])
