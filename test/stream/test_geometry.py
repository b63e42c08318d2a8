import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stream_parts import header, image_message, stamp_of

from rm_tracker_ros.core import Box, Result, State
from rm_tracker_ros.stream import Frame, Locator, Update

K = np.array([[420.0, 0, 325.3], [0, 418.0, 236.8], [0, 0, 1]])
LENSES = {
    "plumb_bob": [-0.28, 0.09, 0.001, -0.0015, -0.008],
    "rational_polynomial": [0.52, -2.7, 0.0007, -0.0003, 1.56, 0.4, -2.52, 1.49],
    "equidistant": [-0.03, 0.04, -0.02, 0.004],
}
BOX = Box(300.0, 150.0, 60.0, 160.0)


def camera_info(model="plumb_bob", d=(), k=K, roi=(0, 0, 0, 0), binning=(0, 0)):
    return SimpleNamespace(
        width=640,
        height=480,
        distortion_model=model,
        d=d,
        k=k.ravel(),
        p=[300.0, 0, 319.5, 0, 0, 300.0, 239.5, 0, 0, 0, 1, 0],
        roi=SimpleNamespace(x_offset=roi[0], y_offset=roi[1], width=roi[2], height=roi[3]),
        binning_x=binning[0],
        binning_y=binning[1],
    )


def update(box=BOX, size=(640, 480), number=0, actionable=True):
    image = np.broadcast_to(np.uint8(0), size[::-1])
    frame = Frame.from_image(image, stamp_of(number))
    return Update(Result(box, State.TRACKING), "1", "target", frame, image, True, actionable, expires=10.0)


def locator(info=None, **settings):
    locator = Locator(**settings)
    locator.set_camera_info(info or camera_info())
    return locator


def degrees_between(a, b):
    return math.degrees(math.atan2(np.linalg.norm(np.cross(a, b)), np.dot(a, b)))


@pytest.mark.parametrize("model", LENSES)
@pytest.mark.parametrize(
    ("roi", "binning", "size"),
    [
        ((0, 0, 0, 0), (0, 0), (640, 480)),
        ((0, 0, 0, 0), (4, 2), (160, 240)),
        ((100, 60, 400, 300), (2, 2), (200, 150)),
        ((0, 0, 0, 0), (1, 1), (320, 240)),
    ],
)
def test_bearing_agrees_with_opencvs_projection_across_the_image(model, roi, binning, size):
    x, y = np.meshgrid(np.linspace(-1.6, 1.6, 41), np.linspace(-1.2, 1.2, 31))
    rays = np.dstack([x, y, np.ones_like(x)]).reshape(-1, 1, 3)
    rays = rays[np.hypot(x, y).ravel() < 1.7]
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixels = project(rays, np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0].reshape(-1, 2)
    window = roi if any(roi) else (0, 0, 640, 480)
    shares = (pixels + 0.5 - window[:2]) / window[2:]
    seen = ((shares >= 0) & (shares <= 1)).all(axis=1)
    assert (np.ptp(shares[seen], axis=0) > 0.85).all()
    geometry = locator(camera_info(model, LENSES[model], roi=roi, binning=binning))
    for ray, centre in zip(rays[seen, 0], shares[seen] * size, strict=True):
        bearing = geometry.locate(update(Box.from_centre(*centre, 8, 8), size)).bearing
        assert np.linalg.norm(bearing) == pytest.approx(1)
        assert degrees_between(bearing, ray) < 0.001  # half a pixel would be 0.07


def test_a_fisheye_sees_behind_itself():
    wide = np.array([[150.0, 0, 319.5], [0, 150.0, 239.5], [0, 0, 1]])
    location = locator(camera_info("equidistant", k=wide)).locate(update(Box.from_centre(590, 240, 8, 8)))
    assert location.bearing == pytest.approx((math.sin(1.8), 0, math.cos(1.8)))


def test_a_rectified_image_uses_the_projection_matrix():
    geometry = locator(camera_info(d=LENSES["plumb_bob"]), rectified=True)
    assert degrees_between(geometry.locate(update(Box.from_centre(620, 240, 8, 8))).bearing, (1, 0, 1)) < 1e-6


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        (None, "no camera_info"),
        (camera_info(k=K * 0), "not calibrated"),
        (camera_info(d=[math.nan]), "not calibrated"),
        (camera_info("omni", [0.1]), "'omni'"),
        (camera_info(roi=(0, 0, 640, 360)), "is for 640x360 images"),
        (camera_info(d=[-0.9]), "does not hold"),
    ],
)
def test_no_bearing_without_a_calibration_that_fits(info, cause):
    geometry = Locator()
    geometry.set_camera_info(info)
    assert geometry.locate(update(Box(600, 440, 30, 30))) is None
    assert cause in geometry.problem


def scene(metres=3.0):
    """A slim target in BOX, before a wall that fills most of the box, with a speck in front."""
    depth = np.full((480, 640), 9.0)
    depth[150:310, 323:337] = metres * np.random.default_rng(0).normal(1, 0.01, (160, 14))
    depth[220:228, 320:340] = 0.5
    return depth


def depth_message(depth, encoding="32FC1", number=0):
    if encoding == "16UC1":
        pixels = np.where(np.isfinite(depth), depth * 1000, 0).round().astype(np.uint16)
    else:
        pixels = depth.astype(np.float32)
    return image_message(pixels, encoding, stamp_of(number), padding=3, big_endian=True)


def position(depth, encoding="32FC1", **settings):
    geometry = locator(**settings)
    geometry.push_depth(depth_message(depth, encoding), now=0)
    return geometry.locate(update()).position, geometry.problem


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
@pytest.mark.parametrize("shrink", [1, 2])
@pytest.mark.parametrize("holes", [0, 0.3, 0.6])
@pytest.mark.parametrize("metres", [0.8, 3.0, 7.0])
def test_range_from_depth_with_holes_and_background(encoding, shrink, holes, metres):
    random, depth = np.random.default_rng(1), scene(metres)
    depth = np.where(
        random.random(depth.shape) < holes, random.choice([0, np.nan, np.inf], depth.shape), depth
    )
    point, problem = position(depth[::shrink, ::shrink], encoding)
    assert not problem
    assert point == pytest.approx(np.linalg.solve(K, [329.5, 229.5, 1]) * metres, rel=0.01)


def test_no_pose_without_valid_depth():
    assert position(np.zeros((480, 640))) == (None, "the depth image has too few valid pixels on the target")
    assert "not aligned" in position(scene()[:360])[1]
    assert "'32FC3'" in position(scene(), "32FC3")[1]
    dark = np.full((480, 640), 9.0)
    dark[150:310, 319:341] = 0
    assert position(dark) == (None, "the depth image has a hole where the target is")


def test_range_from_a_known_height():
    top, foot = cv2.projectPoints(
        np.array([[1.5, -1.2, 4], [1.5, 0.55, 4]]), np.zeros(3), np.zeros(3), K, np.array(LENSES["plumb_bob"])
    )[0].reshape(2, 2)
    geometry = locator(camera_info(d=LENSES["plumb_bob"]), target_height=1.75)
    box = Box.from_centre(*((top + foot) / 2 + 0.5), 50, foot[1] - top[1])
    assert math.dist(geometry.locate(update(box)).position, (1.5, -0.325, 4)) < 0.04
    assert geometry.locate(update(Box(300, 300, 50, 180))).position is None
    assert "cut by the image's edge" in geometry.problem


def test_the_known_height_stands_in_for_missing_depth():
    assert position(scene(), target_height=1.6)[0][2] == pytest.approx(3, rel=0.01)
    assert position(scene() * 0, target_height=1.6)[0][2] == pytest.approx(4.18)
    geometry = locator(target_height=1.6)
    geometry.push_depth(depth_message(scene()), now=0)
    assert [geometry.locate(update(number=n)).position for n in range(1, 20)][-1][2] == pytest.approx(4.18)


def test_depth_is_matched_by_stamp_whether_it_comes_early_or_late():
    geometry = locator()
    for number in (0, 1):
        assert geometry.push_depth(depth_message(scene(2 + number), number=number), now=0) is None
    assert geometry.locate(update(number=0)).position[2] == pytest.approx(2, rel=0.01)
    assert [geometry.locate(update(number=number)).position for number in (2, 3)] == [None, None]
    late = geometry.push_depth(depth_message(scene(4), number=2), now=0)
    assert (late.update.frame.stamp, late.position[2]) == (stamp_of(2), pytest.approx(4, rel=0.01))
    assert geometry.push_depth(depth_message(scene(), number=2), now=0) is None


def test_late_depth_gives_no_pose_for_an_old_frame_or_a_lost_target():
    geometry = locator()
    geometry.push_depth(depth_message(scene()), now=0)
    geometry.locate(update(number=1))
    assert geometry.push_depth(depth_message(scene(), number=1), now=11) is None
    assert "max_frame_age" in geometry.problem
    geometry.locate(update(number=2))
    assert geometry.locate(update(number=3, actionable=False)) is None
    assert geometry.push_depth(depth_message(scene(), number=2), now=0) is None


def test_depth_on_another_clock_is_named():
    geometry = locator()
    for number in range(12):
        geometry.push_depth(depth_message(scene()[::8, ::8], number=number + 999), now=0)
        assert geometry.locate(update(number=number)).position is None
    assert "stamp" in geometry.problem


anything = st.floats() | st.floats(-1, 1)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from(list(LENSES)),
    st.lists(anything, max_size=8),
    st.floats() | st.just(1.0),
    st.builds(Box, st.floats(-900, 900), st.floats(-900, 900), st.floats(1, 900), st.floats(1, 900)),
    st.binary(min_size=4, max_size=40),
)
def test_any_calibration_and_depth_give_finite_numbers_or_none(model, d, zoom, box, junk):
    with np.errstate(all="ignore"):
        geometry = locator(camera_info(model, d, K * zoom), target_height=1.7)
    depth = image_message(
        np.zeros((12, 16), np.float32), "32FC1", header=header(stamp_of(0)), data=junk * 200
    )
    geometry.push_depth(depth, now=0)
    location = geometry.locate(update(box))
    assert (
        np.isfinite([*location.bearing, *(location.position or ())]).all() if location else geometry.problem
    )
