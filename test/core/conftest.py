from functools import cache

import pytest

from rm_tracker_ros.core import Tracker


@pytest.fixture(scope="session")
def trackers():
    return cache(lambda preset: Tracker(preset, "cpu"))


@pytest.fixture
def load(trackers):
    """Gives a preset's tracker as new, though each is built once."""

    def fresh(preset):
        tracker = trackers(preset)
        tracker.clear()
        tracker.lost_timeout, tracker.give_up_timeout = 1.0, 30.0
        return tracker

    return fresh
