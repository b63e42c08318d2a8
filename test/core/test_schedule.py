from rm_tracker_ros.core.presets import SolverConfig
from rm_tracker_ros.core.schedule import Schedule

STORED = [False, True] + [False] * 12


def iterations(config):
    schedule = Schedule(config)
    return [lesson.iterations if (lesson := schedule.next_frame(stored)) else 0 for stored in STORED]


def test_every_sixth_frame_trains_five_iterations_or_four_if_memory_is_unchanged():
    assert iterations(SolverConfig(joint=True)) == [0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 4, 0, 0]


def test_an_update_can_be_spread_over_frames():
    spread = SolverConfig(joint=True, iterations_a_frame=3)
    assert iterations(spread) == [0, 0, 0, 0, 0, 3, 2, 0, 0, 0, 0, 3, 1, 0]
