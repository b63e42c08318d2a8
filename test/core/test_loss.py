import math

import numpy as np
import pytest
from core_scenes import HEIGHT, HOME, WIDTH, moved, scene

from rm_tracker_ros.core import Reason, Result, State

SEARCHING = ["follow", "handcrafted"]
FAR = moved(HOME, 200, 90)


class Run:
    """A track at ten frames a second, a second old."""

    def __init__(self, tracker, others=()):
        self.tracker, self.stamp = tracker, 0.0
        tracker.init(scene(moved(HOME, -10), others), moved(HOME, -10), self.stamp)
        self.last = self.show([scene(moved(HOME, frame - 9), others) for frame in range(10)])[-1]

    def show(self, pictures, **options):
        results = []
        for picture in pictures:
            self.stamp += 0.1
            results.append(self.tracker.update(picture, self.stamp, **options))
        return results


def states(results):
    return {result.state for result in results}


@pytest.mark.parametrize("preset", [*SEARCHING, "paper"])
def test_a_hidden_target_coasts_and_is_then_lost(load, preset):
    run = Run(load(preset))
    results = run.show([scene(HOME, [(7, moved(HOME, 0, 0, 1.6))])] * 14)
    assert states(results[:9]) == {State.COASTING}
    assert states(results[11:]) == {State.LOST}
    assert {result.reason for result in results} == {Reason.LOW_CONFIDENCE}
    assert max(result.confidence for result in results[3:]) < 0.5
    if preset != "paper":
        assert results[-1].memory.stored_total == run.last.memory.stored_total
        assert results[-1].reliability.mean_peak == results[0].reliability.mean_peak


@pytest.mark.parametrize("preset", SEARCHING)
@pytest.mark.parametrize(("dx", "dy"), [(-9, 0), (9, 0), (0, -9), (0, 9)])
def test_an_exit_by_any_edge_ends_tracking(load, preset, dx, dy):
    path = [moved(HOME, dx * frame, dy * frame) for frame in range(1, 36)]
    results = Run(load(preset)).show(map(scene, path))
    gone = [
        r
        for r, box in zip(results, path, strict=True)
        if not (-box.w < box.x < WIDTH and -box.h < box.y < HEIGHT)
    ]
    assert State.TRACKING not in states(gone)
    assert gone[-1].reason is Reason.OUT_OF_VIEW


@pytest.mark.parametrize("preset", SEARCHING)
@pytest.mark.parametrize("scale", [1.0, 0.7, 1.4])
def test_a_return_far_away_is_confirmed_within_a_second(load, preset, scale):
    run, truth = Run(load(preset)), moved(FAR, 0, 0, scale)
    run.show([scene()] * 12)
    results = run.show([scene(truth)] * 10)
    assert State.TRACKING not in states(results[:2])
    assert results[-1].state is State.TRACKING
    assert results[-1].box.iou(truth) > 0.6


@pytest.mark.parametrize("preset", SEARCHING)
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_covered_lens_is_a_loss_and_then_a_recovery(load, preset, level):
    run = Run(load(preset))
    results = run.show([np.full((HEIGHT, WIDTH, 3), level, np.uint8)] * 20)
    assert states(results) == {State.COASTING, State.LOST}
    assert all(math.isfinite(number) for result in results for number in (*result.box, result.confidence))
    recovered = run.show([scene(HOME)] * 8)[-1]
    assert recovered.state is State.TRACKING
    assert recovered.box.iou(HOME) > 0.8


@pytest.mark.parametrize("preset", SEARCHING)
def test_a_twin_seen_beside_the_target_is_not_taken_for_it(load, preset):
    twin = [(1, FAR)]
    assert State.TRACKING not in states(Run(load(preset), twin).show([scene(None, twin)] * 30))


@pytest.mark.parametrize("preset", [*SEARCHING, "paper"])
@pytest.mark.parametrize("seed", [7, 8, 9])
def test_a_board_that_slides_over_the_target_and_stays_is_not_tracked(load, preset, seed):
    boards = [moved(HOME, min(10 * frame - 60, 0), 0, 2.0) for frame in range(22)]
    results = Run(load(preset)).show(scene(HOME, [(seed, board)]) for board in boards)
    assert State.TRACKING not in states(results[8:])


@pytest.mark.parametrize("preset", SEARCHING)
def test_a_stranger_with_the_targets_shape_in_other_colours_is_not_taken(load, preset):
    run, stranger = Run(load(preset)), scene(HOME)
    x, y, w, h = map(int, HOME)
    stranger[y : y + h, x : x + w] = 255 - stranger[y : y + h, x : x + w]
    assert State.TRACKING not in states(run.show([scene()] * 5 + [stranger] * 15))


@pytest.mark.parametrize("preset", SEARCHING)
def test_a_target_that_returns_in_dimmer_light_is_found(load, preset):
    results = Run(load(preset)).show([scene()] * 12 + [scene(FAR) // 2] * 10)
    assert results[-1].state is State.TRACKING
    assert results[-1].box.iou(FAR) > 0.6


@pytest.mark.parametrize("preset", SEARCHING)
def test_a_detectors_box_is_checked_before_it_is_taken(load, preset):
    run, stranger = Run(load(preset)), [(5, moved(HOME, 0, 120))]
    assert State.TRACKING not in states(run.show([scene(None, stranger)] * 12, candidates=[stranger[0][1]]))
    tiny = moved(FAR, 0, 0, 0.35)  # beyond the sizes that the search tries
    found = run.show([scene(tiny, stranger)] * 5, candidates=[stranger[0][1], tiny])[-1]
    assert found.box.iou(tiny) > 0.5


def test_the_search_gives_up_on_stamps(load):
    run = Run(load("handcrafted"))
    run.tracker.lost_timeout, run.tracker.give_up_timeout = 0.25, 0.5
    results = run.show([scene()] * 8)
    assert [result.state for result in results] == [State.COASTING] * 2 + [State.LOST] * 5 + [State.IDLE]
    assert results[-1].reason is Reason.GAVE_UP
    assert run.show([scene(HOME)]) == [Result()]


def test_after_a_gap_in_the_stamps_the_target_is_confirmed_again(load):
    run = Run(load("handcrafted"))
    run.stamp += 5
    assert [result.state for result in run.show([scene(HOME)] * 3)] == [
        State.LOST,
        State.LOST,
        State.TRACKING,
    ]


@pytest.mark.parametrize("preset", SEARCHING)
def test_a_target_that_vanishes_at_once_is_not_tracked(load, preset):
    tracker = load(preset)
    tracker.init(scene(HOME), HOME)
    assert State.TRACKING not in states(tracker.update(scene()) for _ in range(10))
