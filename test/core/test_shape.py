"""The segmenter is scripted here. test_tracker.py runs the real one."""

import pytest
from core_scenes import HOME, moved, scene

from rm_tracker_ros.core import Box
from rm_tracker_ros.core.segmenter import SLACK, Outline
from rm_tracker_ros.core.shape import Shape

WIDE = Box.from_centre(*HOME.centre, 2.2 * HOME.w, HOME.h)


class Scripted:
    def __init__(self, answer):
        self.outline = lambda _image, prompt: answer(prompt)


def run(answer, reliable=True, frames=200):
    """The filter's box and the reported one, with a filter that keeps whatever box it is given."""
    shape, box, picture = Shape(Scripted(answer)), HOME, scene(HOME)
    for _ in range(frames):
        box, shown = shape.refine(picture, box, reliable)
    return box, shown


def test_a_mask_that_only_fills_its_prompt_does_not_grow_the_box():
    box, shown = run(lambda prompt: Outline(prompt.resized(SLACK), 0.95))
    assert list(box) == pytest.approx(list(HOME))
    assert HOME.w < shown.w < SLACK * HOME.w


def test_a_large_change_of_shape_is_fed_back():
    box, shown = run(lambda _: Outline(WIDE, 0.9))
    assert box.w > 1.4 * HOME.w
    assert box.h == pytest.approx(HOME.h)
    assert shown.iou(WIDE) > 0.85


@pytest.mark.parametrize(("quality", "reliable"), [(0.9, False), (0.6, True)])
def test_a_mask_that_is_not_trusted_is_shown_but_not_fed_back(quality, reliable):
    box, shown = run(lambda _: Outline(WIDE, quality), reliable)
    assert box == HOME
    assert shown.iou(WIDE) > 0.8


@pytest.mark.parametrize(
    "outline", [None, Outline(WIDE, 0.3), Outline(moved(HOME, 30), 0.95)], ids=["empty", "poor", "elsewhere"]
)
def test_a_bad_mask_changes_nothing(outline):
    box, shown = run(lambda _: outline)
    assert list(box) == list(shown) == pytest.approx(list(HOME))
