import pytest
from offline_parts import StillTracker

from rm_tracker_ros.offline.options import TrackerSettings


@pytest.fixture
def still(monkeypatch):
    """Puts a StillTracker behind the command, and lists the settings that it was built with."""
    built = []
    monkeypatch.setattr(TrackerSettings, "build", lambda settings: built.append(settings) or StillTracker())
    return built
