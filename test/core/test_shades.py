import numpy as np
import pytest

from rm_tracker_ros.core.shades import Shades
from rm_tracker_ros.core.witness import SAME_SHADE


def walker(shirt, ground=120, light=1.0):
    close_up = np.full((64, 64, 3), ground, np.float64)
    close_up[12:34, 20:44], close_up[34:54, 20:44] = shirt, (90, 40, 20)
    return Shades.of((light * close_up).astype(np.uint8))


def test_a_dark_shirt_is_not_a_light_one():
    assert walker(30).gap_to([walker(230)]) > 3 * SAME_SHADE


@pytest.mark.parametrize("light", [0.4, 0.7])
def test_a_change_of_light_is_mostly_forgiven_if_the_rim_shares_it(light):
    first, dimmed = walker(230), walker(230, light=light)
    assert dimmed.gap_to([first]) < dimmed._replace(light=first.light).gap_to([first]) / 3


def test_another_background_changes_little():
    assert walker(230, ground=(60, 130, 70)).gap_to([walker(230)]) < SAME_SHADE


def test_the_closest_known_view_counts():
    assert walker(30).gap_to([walker(230), walker(30)]) == 0


def test_a_grey_picture_is_not_compared_with_coloured_ones():
    close_up = np.full((64, 64, 3), 120, np.uint8)
    close_up[12:54, 20:44] = 30
    assert Shades.of(close_up).gap_to([walker(230)]) == 0
    assert Shades.of(close_up).gap_to([Shades.of(255 - close_up)]) > 3 * SAME_SHADE
