"""Which kind of recording a path holds."""

from pathlib import Path

from .bags import Bag, is_bag
from .recordings import DEFAULT_FPS, ImageFiles, Recording, Video


def open_recording(path: Path, topic: str | None = None, fps: float | None = None) -> Recording:
    """`topic` picks a bag's camera, and `fps` stamps an image folder, which has no times of its own."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    bag = is_bag(path)
    if topic and not bag:
        raise ValueError(f"{path} is not a bag, so it has no topic {topic}")
    if path.is_dir() and not bag:
        return ImageFiles.open(path / "img" if (path / "img").is_dir() else path, fps or DEFAULT_FPS)
    if fps:
        raise ValueError(f"{path} has its own times: a frame rate is only for a folder of images")
    return Bag.open(path, topic) if bag else Video.open(path)
