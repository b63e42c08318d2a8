"""The tracker's result, drawn on the image for people."""

import cv2
import numpy as np

from ..core import Image, Reason, Result, State

_Colour = tuple[int, int, int]  # BGR

_STATE_COLOURS = {
    State.IDLE: (190, 190, 190),
    State.TRACKING: (90, 230, 70),
    State.COASTING: (30, 190, 255),
    State.LOST: (90, 90, 255),
}
_WHITE = (240, 240, 240)
_MAX_LABEL = 24


def draw_overlay(image: Image, result: Result, label: str = "") -> Image:
    """A BGR copy of the image with the box, the state, the gate's verdict and the memories' fill."""
    canvas = (
        np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), np.uint8) if image.ndim == 2 else image.copy()
    )
    scale = max(canvas.shape[1] / 640, 0.7)
    colour = _STATE_COLOURS[result.state]
    headline = result.state.name
    if result.reason is not Reason.NONE:
        headline += f" ({result.reason.name.lower().replace('_', ' ')})"
    lines = [(headline, colour)]
    if result.state is not State.IDLE:
        reliability, memory = result.reliability, result.memory
        verdict = "stored" if reliability.stored else "not stored"
        lines = [
            (f"{headline}  confidence {result.confidence:.2f}  {label[:_MAX_LABEL]}", colour),
            (f"reliability {reliability.weight:.2f}, {verdict}", _WHITE),
            (
                f"memory {memory.active_count}/{memory.active_capacity} active, "
                f"{memory.frozen_count}/{memory.frozen_capacity} frozen",
                _WHITE,
            ),
        ]
    for row, (text, text_colour) in enumerate(lines):
        _write_line(canvas, row, text.rstrip(), text_colour, scale)
    # While LOST the box is only where the search is, and showing it would suggest a sighting.
    if result.state in (State.TRACKING, State.COASTING):
        x, y, w, h = result.box
        thickness = round(scale * (2 if result.state is State.TRACKING else 1))
        cv2.rectangle(canvas, (round(x), round(y)), (round(x + w) - 1, round(y + h) - 1), colour, thickness)
    return canvas


def _write_line(canvas: Image, row: int, text: str, colour: _Colour, scale: float) -> None:
    font, size, thickness = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * scale, max(int(scale), 1)
    height, margin = round(19 * scale), round(5 * scale)
    text = "".join(letter if " " <= letter <= "~" else "?" for letter in text)  # all that OpenCV 4 can draw
    (width, _), _ = cv2.getTextSize(text, font, size, thickness)
    canvas[row * height : (row + 1) * height, : width + 2 * margin] //= 3
    cv2.putText(
        canvas, text, (margin, (row + 1) * height - margin), font, size, colour, thickness, cv2.LINE_AA
    )
