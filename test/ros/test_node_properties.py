"""No order of lifecycle calls, requests, frames and stamps may crash or hang the node, or publish a NaN."""

import math

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from rclpy.time import Time
from rig import BOX, PERIOD, SECOND, START, camera_info, scene
from sensor_msgs.msg import CameraInfo, Image

from rm_tracker_ros.core import Box, State
from rm_tracker_ros.ros.harness import image_message
from rm_tracker_ros.ros.messages import MESSAGES
from rm_tracker_ros.srv import SetTarget
from rm_tracker_ros.stream import ENCODINGS

stamps = st.integers(0, 12).map(lambda frame: START + frame * PERIOD) | st.integers(0, (2**31 - 1) * SECOND)
sides = st.integers(0, 40) | st.integers(0, 2**32 - 1)
numbers = st.floats(-50, 400) | st.floats()
steps = st.one_of(
    st.tuples(st.just("transition"), st.sampled_from(["configure", "activate", "deactivate", "cleanup"])),
    st.tuples(st.just("frame"), stamps),
    st.tuples(
        st.just("bytes"),
        st.builds(
            Image,
            width=sides,
            height=sides,
            step=sides,
            encoding=st.sampled_from(sorted(ENCODINGS)),
            data=st.binary(max_size=2000),
        ),
    ),
    st.tuples(st.just("target"), st.tuples(st.just(BOX), st.just(0) | stamps, st.just(False))),
    st.tuples(st.just("target"), st.tuples(st.builds(Box, *[numbers] * 4), st.just(0), st.booleans())),
    st.tuples(st.just("clear"), st.none()),
    st.tuples(st.just("focal"), numbers),
)


def all_finite(message):
    if hasattr(message, "get_fields_and_field_types"):
        return all(all_finite(getattr(message, name)) for name in message.get_fields_and_field_types())
    if isinstance(message, str):
        return True
    return all(map(all_finite, message)) if hasattr(message, "__len__") else math.isfinite(message)


@settings(
    max_examples=8,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(steps, min_size=25, max_size=25))
def test_any_order_of_calls_leaves_a_working_node(rig, steps):
    rig.track(target_height=1.7)
    probe, requests = rig.probe, []
    calibration = rig.talk(CameraInfo, "camera/camera_info")
    for kind, value in steps:
        if kind == "transition":
            probe.transition(value)
            if value != "deactivate":  # or most steps would meet a node that is not listening
                probe.transition("configure")
                probe.transition("activate")
        elif kind == "frame":
            probe.camera.publish(image_message(scene(), value))
        elif kind == "bytes":
            probe.camera.publish(value)
        elif kind == "focal":
            calibration.publish(camera_info(value))
        elif kind == "clear":
            probe.clear_target()
        else:
            box, stamp, normalized = MESSAGES.box(value[0]), Time(nanoseconds=value[1]).to_msg(), value[2]
            requests.append(
                probe.call_async(SetTarget, "set_target", box=box, stamp=stamp, normalized=normalized)
            )
        probe.state()
    probe.wait_until(lambda: all(request.done() for request in requests))
    assert all_finite([*probe.statuses, *probe.detections, *(request.result() for request in requests)])
    assert "Traceback" not in rig.log
    rig.track()
    assert rig.show().state == State.TRACKING
