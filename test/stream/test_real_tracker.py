"""The stream with the real tracker, on a patch that moves three pixels a frame."""

import cv2
import numpy as np
import pytest
from stream_parts import image_message, stamp_of

from rm_tracker_ros.core import Box, Reason, State, Tracker
from rm_tracker_ros.stream import Frame, Request, Settings, Stream


def texture(seed, width, height):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 6, width // 6, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


BACKGROUND, PATCH = texture(0, 320, 240) // 2 + 64, texture(1, 36, 48)


def box_at(number):
    return Box(30 + 3 * number, 90, 36, 48)


def picture(number):
    image, (x, y, w, h) = BACKGROUND.copy(), box_at(number)
    image[y : y + h, x : x + w] = PATCH
    return image


def grey(number):
    return cv2.cvtColor(picture(number), cv2.COLOR_BGR2GRAY)


def frame(number, pixels=None, encoding="bgr8"):
    pixels = picture(number) if pixels is None else pixels
    return Frame.from_message(image_message(pixels, encoding, stamp_of(number), padding=1), number / 25)


@pytest.fixture(scope="module")
def tracker():
    return Tracker("handcrafted", "cpu", threads=1)


@pytest.fixture
def stream(tracker):
    return Stream(tracker, Settings(initial_box=box_at(0)))


CAMERAS = {
    "padded colour": frame,
    "mono8": lambda n: frame(n, grey(n), "mono8"),
    "grey stored as colour": lambda n: frame(n, np.dstack([grey(n)] * 3)),
    "thermal": lambda n: frame(n, grey(n).astype(np.uint16) + 7900 + 5 * n, "mono16"),
    "colour turning grey": lambda n: frame(n) if n < 12 else frame(n, grey(n), "mono8"),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_it_tracks_whatever_the_camera(stream, camera):
    last = [stream.process(CAMERAS[camera](number)) for number in range(30)][-1]
    assert last.actionable
    assert last.result.box.iou(box_at(29)) > 0.8


def test_a_box_on_an_old_frame_is_on_target_in_the_present(tracker):
    stream = Stream(tracker)
    for number in range(30):
        stream.process(frame(number))
    assert box_at(14).iou(box_at(30)) == 0
    stream.set_target(Request(box_at(14), stamp_of(14)))
    present = stream.process(frame(30))
    assert present.actionable
    assert present.result.box.iou(box_at(30)) > 0.8


def test_a_new_resolution_rescales_the_track_and_a_new_aspect_ends_it(stream):
    first = stream.process(frame(0))
    for number in range(1, 8):
        larger = stream.process(frame(number, cv2.resize(picture(number), (640, 480))))
    assert (larger.actionable, larger.id, larger.size) == (True, first.id, (640, 480))
    assert larger.result.box.iou(box_at(7).scaled(2, 2)) > 0.8
    for number in (8, 9):
        result = stream.process(frame(number, picture(number)[:180])).result
        assert (result.state, result.reason) == (State.IDLE, Reason.IMAGE_CHANGED)


def test_a_replay_gives_the_same_results_each_time_round(tracker):
    stream = Stream(tracker, Settings(initial_box=box_at(0), sim_time=True))
    first, second = ([stream.process(frame(number)).result for number in range(20)] for _ in range(2))
    assert first == second
    assert not stream.health().error
