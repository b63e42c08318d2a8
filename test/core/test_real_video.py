from functools import cache

import numpy as np
import pytest
from core_scenes import DATA, needs_real_video, real_video

from rm_tracker_ros.core import State
from rm_tracker_ros.offline.evaluation.absences import make_absences
from rm_tracker_ros.offline.evaluation.datasets import load_dataset

pytestmark = needs_real_video


@pytest.fixture(scope="module")
def run(trackers):
    @cache
    def results_and_overlaps(preset, name):
        tracker, frames = trackers(preset), real_video(name)
        tracker.lost_timeout, tracker.give_up_timeout = 1.0, 30.0
        image, stamp, truth = next(frames)
        tracker.init(image, truth, stamp)
        pairs = [(tracker.update(image, stamp), truth) for image, stamp, truth in frames]
        overlaps = [np.nan if np.isnan(truth.w) else result.box.iou(truth) for result, truth in pairs]
        return [result for result, _ in pairs], np.array(overlaps)

    return results_and_overlaps


@pytest.mark.parametrize(
    ("preset", "name", "floor"),
    [
        ("follow", "otb/Crossing", 74),
        ("follow", "uav/truck2", 68),
        ("follow", "uav/group2_1", 50),
        ("paper", "otb/Crossing", 70),
        ("handcrafted", "otb/Crossing", 72),
        ("handcrafted", "otb/Car4", 80),
    ],
)
def test_success_stays_above_its_floor(run, preset, name, floor):
    _, overlaps = run(preset, name)
    present = overlaps[~np.isnan(overlaps)]
    assert 100 * (present[:, None] > np.linspace(0, 1, 21)).mean() >= floor


def test_a_walker_who_goes_under_a_roof_is_reported_lost_and_found_again(run):
    results, overlaps = run("follow", "uav/group2_1")
    tracking = np.array([result.state is State.TRACKING for result in results])
    assert State.LOST in {result.state for result in results}
    assert tracking[np.isnan(overlaps)].sum() <= 3
    assert (overlaps[-100:][tracking[-100:]] > 0.1).all()
    assert tracking[-100:].mean() > 0.9


@pytest.mark.parametrize(("name", "seed"), [("car10", 4), ("Bolt2", 0)], ids=["black car", "runner"])
def test_a_look_alike_is_not_taken_while_the_target_is_covered(load, name, seed):
    cases = make_absences([sequence for sequence in load_dataset(DATA) if sequence.name == name], seed)
    case = next(case for case in cases if case.absence.kind == "cover")
    tracker, pictures = load("follow"), case.pictures()
    image, stamp = next(pictures)
    tracker.init(image, case.truth[0], stamp / 1e9)
    tracking = np.array([tracker.update(image, at / 1e9).state is State.TRACKING for image, at in pictures])
    assert tracking[case.absence.leaves - 1]
    assert not tracking[np.isnan(case.truth[1:, 0])].any()


def test_rejections_freezes_and_exchanges_all_occur(run):
    memory = run("follow", "uav/group2_1")[0][-1].memory
    assert min(memory.rejected_total, memory.merged_total, memory.frozen_total, memory.exchanged_total) > 0
