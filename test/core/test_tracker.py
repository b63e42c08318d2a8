import dataclasses
import math

import cv2
import numpy as np
import pytest
from core_scenes import HEIGHT, HOME, WIDTH, moved, scene
from hypothesis import given, settings
from hypothesis import strategies as st

from rm_tracker_ros.core import Box, Reason, Result, State, Tracker, accept_box

FILTER_PRESETS = ["follow", "paper", "handcrafted"]


def numbers(result):
    return [*result.box, result.confidence, *dataclasses.astuple(result.reliability)]


@pytest.mark.parametrize("preset", FILTER_PRESETS)
def test_follows_a_target_that_moves_and_grows(load, preset):
    tracker = load(preset)
    tracker.init(scene(HOME), HOME)
    for frame in range(1, 25):
        truth = moved(HOME, 4.3 * frame, 20 * math.sin(frame / 5), 1.01**frame)
        result = tracker.update(scene(truth))
        assert result.state is State.TRACKING
        assert math.dist(result.box.centre, truth.centre) < 2
    assert result.box.w == pytest.approx(truth.w, rel=0.08)
    assert tracker.memory_error() < 1e-4


@pytest.mark.parametrize("preset", FILTER_PRESETS)
@pytest.mark.parametrize("shift", [(0.3, -0.4), (-5.6, 2.25)])
def test_measures_a_sub_pixel_shift(load, preset, shift):
    tracker, picture = load(preset), scene(HOME)
    tracker.init(picture, HOME)
    matrix = np.array([[1, 0, shift[0]], [0, 1, shift[1]]])
    result = tracker.update(cv2.warpAffine(picture, matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC))
    assert result.box.centre == pytest.approx(moved(HOME, *shift).centre, abs=0.25)


@pytest.mark.parametrize("preset", ["follow", "handcrafted"])
@pytest.mark.parametrize(
    "box",
    [
        (130, 40, 3, 200),
        (135, 130, 5, 5),
        (0, 0, WIDTH, HEIGHT),
        (-30, 100, 60, 50),
        (120.3, 110.7, 35.5, 56.25),
    ],
    ids=["thin", "tiny", "full-frame", "half-outside", "fractional"],
)
def test_an_odd_box_stays_put_in_a_still_scene(load, preset, box):
    tracker, picture = load(preset), scene(HOME)
    accepted = tracker.init(picture, box).box
    assert list(accepted) == pytest.approx(list(Box(*box).intersection(Box(0, 0, WIDTH, HEIGHT))))
    for _ in range(30):
        result = tracker.update(picture)
        assert result.state is State.TRACKING
        assert list(result.box) == pytest.approx(list(accepted), abs=0.5)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 20), "positive"),
        ((10, 10, -5, 20), "positive"),
        ((10, math.nan, 20, 20), "not finite"),
        ((10, 10, math.inf, 20), "not finite"),
        ((10, 10, 1, 1), "too small"),
        ((900, 10, 20, 20), "outside"),
        ((-99, 10, 100, 100), "sliver"),
        ((1, 2, 3), "four numbers"),
        ("1234", "four numbers"),
        (None, "four numbers"),
    ],
)
def test_a_bad_box_is_refused_and_the_track_goes_on(load, box, cause):
    tracker = load("handcrafted")
    tracker.init(scene(HOME), HOME)
    with pytest.raises(ValueError, match=cause):
        tracker.init(scene(), box)
    assert tracker.update(scene(HOME)).box.iou(HOME) > 0.95


@pytest.mark.parametrize(
    ("image", "stamp", "cause"),
    [
        (None, None, "uint8"),
        (np.zeros((30, 40, 3), np.float32), None, "uint8"),
        (np.zeros((30, 40, 4), np.uint8), None, "shape"),
        (np.zeros((0, 0, 3), np.uint8), None, "pixels a side"),
        (np.zeros((2, 9000), np.uint8), None, "pixels a side"),
        (scene(HOME), math.nan, "stamp"),
    ],
)
def test_a_bad_frame_is_refused_and_the_track_goes_on(load, image, stamp, cause):
    tracker = load("handcrafted")
    tracker.init(scene(HOME), HOME)
    with pytest.raises(ValueError, match=cause):
        tracker.update(image, stamp)
    assert tracker.update(scene(HOME)).state is State.TRACKING


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    box=st.tuples(*[st.floats(-50, 120)] * 4) | st.tuples(*[st.floats()] * 4),
    shape=st.tuples(st.integers(1, 100), st.integers(1, 100)),
    contrast=st.sampled_from([1, 256]),
)
def test_any_box_on_any_image_is_refused_or_gives_finite_results(trackers, box, shape, contrast):
    tracker, rng = trackers("handcrafted"), np.random.default_rng(0)
    try:
        tracker.init(rng.integers(0, contrast, shape, np.uint8), box)
    except ValueError:
        with pytest.raises(ValueError, match="box"):
            accept_box(box, *shape[::-1])
        return
    for _ in range(7):
        result = tracker.update(rng.integers(0, 256, shape, np.uint8), candidates=[box, (0, 0, -1, math.nan)])
        assert all(type(number) in (float, bool) and math.isfinite(number) for number in numbers(result))


@pytest.mark.parametrize("preset", ["follow", "handcrafted"])
@pytest.mark.parametrize("grey_from", [0, 10])
def test_tracks_grey_video_and_colour_that_turns_grey(load, preset, grey_from):
    tracker = load(preset)
    for frame in range(20):
        truth = moved(HOME, 2 * frame)
        picture = cv2.cvtColor(scene(truth), cv2.COLOR_BGR2GRAY) if frame >= grey_from else scene(truth)
        result = tracker.update(picture) if frame else tracker.init(picture, truth)
    assert result.state is State.TRACKING
    assert result.box.iou(truth) > 0.8


def test_a_new_resolution_rescales_the_track_and_a_new_aspect_ends_it(load):
    tracker = load("handcrafted")
    tracker.init(scene(HOME), HOME)
    assert tracker.update(cv2.resize(scene(HOME), None, fx=2, fy=2)).box.iou(HOME.scaled(2, 2)) > 0.9
    assert tracker.update(scene(HOME)[:200]) == Result(reason=Reason.IMAGE_CHANGED)
    assert tracker.update(scene(HOME)) == Result()


def test_a_track_does_not_depend_on_the_one_before(load):
    tracker = load("follow")

    def run(box):
        tracker.init(scene(box), box)
        return [tracker.update(scene(moved(box, 3 * frame))) for frame in range(14)]

    first = run(HOME)
    run(moved(HOME, 90, 40, 1.4))
    assert run(HOME) == first


def test_the_gate_and_frozen_memory_can_be_switched_off():
    tracker = Tracker("paper", "cpu", gate=False, frozen_memory=False)
    tracker.init(scene(HOME), HOME)
    memories = [tracker.update(scene(HOME)).memory for _ in range(6)]
    assert [memory.train_iterations for memory in memories] == [0, 0, 0, 0, 0, 5]
    assert (memories[-1].stored_total, memories[-1].frozen_capacity) == (7, 0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"preset": "fast"}, "preset is one of follow"),
        ({"device": "gpu"}, "device is auto"),
        ({"device": "cuda:99"}, "CUDA"),
        ({"threads": -1}, "threads"),
        ({"lost_timeout": math.nan}, "lost_timeout"),
        ({"give_up_timeout": -1}, "give_up_timeout"),
        ({"preset": "handcrafted", "weights": "a.safetensors"}, "uses no weights"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Tracker(**settings)


def test_precise_fits_the_box_to_a_target_that_widens(load):
    pytest.importorskip("transformers", reason="the precise extra is not installed")

    def ellipse(width):
        return cv2.ellipse(scene(), (200, 150), (width // 2, 40), 0, 0, 360, (30, 40, 230), -1, cv2.LINE_AA)

    overlaps = {}
    for preset in ("follow", "precise"):
        tracker = load(preset)
        tracker.init(ellipse(40), Box.from_centre(200.5, 150.5, 41, 81))
        for width in range(41, 76):
            result = tracker.update(ellipse(width))
        overlaps[preset] = result.box.iou(Box.from_centre(200.5, 150.5, 75, 81))
    assert overlaps["precise"] > max(0.75, overlaps["follow"] + 0.1)
