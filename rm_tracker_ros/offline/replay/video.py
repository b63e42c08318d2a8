"""The annotated video."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2

from ...core import Image, Result
from ...stream import draw_overlay
from .player import Step

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class VideoWriter:
    """Draws and encodes one frame while the next is tracked."""

    def __init__(self, path: Path, fps: float, first: Image) -> None:
        self._size = first.shape[1], first.shape[0]
        codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        self._writer = cv2.VideoWriter(str(path.resolve()), cv2.CAP_FFMPEG, codec, fps, self._size)
        if not self._writer.isOpened():
            raise OSError(f"OpenCV cannot write {path}")
        self._image = first
        self._encoder = ThreadPoolExecutor(1)
        self._encoding: Future[None] = self._encoder.submit(lambda: None)

    def write(self, step: Step) -> None:
        # A dropped frame repeats the picture before it, so that the video keeps step with the CSV.
        if step.update and step.update.image is not None:
            self._image = step.update.image
        self.draw(self._image, step.result, step.index)

    def draw(self, image: Image, result: Result, index: int) -> None:
        self._encoding.result()
        self._encoding = self._encoder.submit(self._encode, image, result, f"frame {index}")

    def close(self) -> None:
        self._encoder.shutdown()
        self._writer.release()
        self._encoding.result()

    def _encode(self, image: Image, result: Result, label: str) -> None:
        drawn = draw_overlay(image, result, label)
        self._writer.write(drawn if drawn.shape[1::-1] == self._size else cv2.resize(drawn, self._size))
