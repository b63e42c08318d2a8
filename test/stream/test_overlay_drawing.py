import numpy as np
import pytest

from rm_tracker_ros.core import Box, MemoryState, Reliability, Result, State
from rm_tracker_ros.stream import draw_overlay

BOX = Box(200, 150, 60, 40)


@pytest.mark.parametrize("shape", [(240, 320), (240, 320, 3)])
def test_the_box_is_drawn_on_a_colour_copy(shape):
    image = np.broadcast_to(np.uint8(50), shape)
    canvas = draw_overlay(image, Result(BOX, State.TRACKING))
    rows, columns = np.nonzero((canvas[100:] != 50).any(axis=2))
    assert canvas.shape == (240, 320, 3)
    assert (columns.min(), rows.min() + 100, columns.max(), rows.max() + 100) == (200, 150, 259, 189)


def test_a_lost_target_has_no_box():
    assert not draw_overlay(np.zeros((240, 320), np.uint8), Result(BOX, State.LOST))[100:].any()


def test_state_reliability_memory_and_label_all_show():
    image = np.zeros((240, 320), np.uint8)
    pictures = [
        *(draw_overlay(image, Result(BOX, state)) for state in State),
        draw_overlay(image, Result(BOX, State.TRACKING, reliability=Reliability(weight=1))),
        draw_overlay(image, Result(BOX, State.TRACKING, memory=MemoryState(frozen_count=3))),
        draw_overlay(image, Result(BOX, State.TRACKING), "Zoë\0" * 100),
    ]
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)


def test_a_tiny_image_with_a_box_outside_it():
    result = Result(Box(-9000, -9000, 50, 50), State.COASTING)
    assert draw_overlay(np.zeros((4, 4), np.uint8), result).shape == (4, 4, 3)
