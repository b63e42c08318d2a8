"""Transitions, parameters, failures and the end of the process."""

import signal
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rig import BOX, QUICK, Rig, marked, scene
from with_faults import SLOW, THROW

from rm_tracker_ros.core import Reason, State
from rm_tracker_ros.ros.harness import NodeProcess, Probe, image_message
from rm_tracker_ros.srv import SetTarget


def test_an_invalid_transition_is_refused_and_the_track_goes_on(rig):
    rig.track()
    assert not any(rig.probe.transition(name) for name in ("activate", "configure", "cleanup"))
    assert rig.show().state == State.TRACKING


def test_nothing_is_published_after_deactivate_under_load(rig):
    rig.start()
    probe = rig.probe
    for _ in range(5):
        rig.show()
        assert rig.set_target(BOX).success
        for _ in range(3):
            probe.camera.publish(image_message(marked(SLOW), rig.tick()))
        assert probe.transition("deactivate")
        rig.wait_until_deaf()
        probe.spin_for(0.1)  # for what was already on its way
        published = len(probe.statuses), len(probe.detections)
        probe.camera.publish(image_message(scene(), rig.tick()))
        assert probe.set_target(BOX).code == SetTarget.Response.NOT_ACTIVE
        assert not probe.clear_target().success
        probe.spin_for(0.1)
        assert (len(probe.statuses), len(probe.detections)) == published
        assert probe.transition("activate")
        probe.wait_until(probe.camera.get_subscription_count)


@pytest.mark.parametrize("transitions", [["activate"], ["cleanup", "configure", "activate"]])
def test_initial_box_does_not_lock_onto_whatever_is_there_after_a_restart(rig, transitions):
    rig.start(initial_box=list(BOX))
    assert rig.show().state == State.TRACKING
    assert rig.probe.transition("deactivate")
    rig.wait_until_deaf()
    assert all(map(rig.probe.transition, transitions))
    assert rig.probe.set_parameters(lost_timeout=2).successful
    rig.probe.wait_until(rig.probe.camera.get_subscription_count)
    assert rig.show(None).state == State.IDLE


def test_a_step_that_throws_ends_the_track_and_the_node_can_be_configured_again(rig):
    rig.track()
    status = rig.probe.show(marked(THROW), rig.tick())
    assert (status.state, status.reason) == (State.IDLE, Reason.ERROR)
    assert rig.probe.diagnostic("tracker", "CUDA out of memory").level == DiagnosticStatus.ERROR
    assert "CUDA out of memory" in rig.log
    rig.track()
    assert rig.show().state == State.TRACKING
    assert rig.probe.diagnostic("tracker", "TRACKING").level == DiagnosticStatus.OK


def test_live_parameters_take_effect(rig):
    rig.track()
    assert [rig.show() for _ in range(5)][-1].state == State.TRACKING
    assert rig.probe.set_parameters(lost_timeout=0, give_up_timeout=0.2).successful
    last = [rig.show(None) for _ in range(15)][-1]
    assert (last.state, last.reason) == (State.IDLE, Reason.GAVE_UP)


def test_other_parameters_and_bad_values_are_refused_with_the_cause(rig):
    rig.track()
    for change, cause in [
        ({"preset": "paper"}, "clean up"),
        ({"image_transport": "compressed"}, "clean up"),
        ({"use_sim_time": True}, "clean up"),
        ({"autostart": False}, "start-up"),
        ({"lost_timeout": -1}, "lost_timeout must be from 0"),
        ({"lost_timeout": float("nan")}, "lost_timeout"),
        ({"lost_timeout": "soon"}, "must be a number"),
        ({"lost_timeout": None}, "must be a number"),
        ({"initial_box": None}, "cannot be unset"),
        ({"history_megabytes": 10**6}, "history_megabytes"),
        ({"enable_clicks": 1}, "true or false"),
    ]:
        result = rig.probe.set_parameters(**change)
        assert not result.successful
        assert cause in result.reason
    assert rig.probe.set_parameters(preset="handcrafted").successful
    assert rig.show().state == State.TRACKING


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"device": "cuda:99"}, "cuda"), ({"preset": "follow", "weights": "/no/such.safetensors"}, "/no/such")],
)
def test_a_tracker_that_cannot_load_fails_configure_with_the_cause(rig, parameters, cause):
    rig.unconfigure(**parameters)
    assert not rig.probe.transition("configure")
    assert cause in rig.log.lower()
    assert rig.probe.diagnostic("tracker", "not configured: ").level == DiagnosticStatus.ERROR


def test_bad_values_at_start_up_are_named_and_can_be_corrected():
    bad = {"preset": "fastest", "lost_timeout": -1.0, "initial_box": [1, 2, 3], "stal_timeout": 5}
    with NodeProcess(namespace="bad", **QUICK | bad) as node, Probe("bad") as probe:
        assert probe.state() == "unconfigured"
        for cause in (
            "preset must be one of follow",
            "lost_timeout out of range",
            "initial_box must be four",
        ):
            assert cause in node.log
        assert "Is stall_timeout meant?" in node.log
        assert probe.set_parameters(preset="handcrafted", lost_timeout=1).successful
        assert not probe.transition("configure")
        assert probe.set_parameters(initial_box=list(BOX)).successful
        assert probe.transition("configure")
        assert probe.transition("activate")
        probe.connect()
        assert Rig(node, probe).show().state == State.TRACKING

        for stamp in range(1, 6):
            probe.camera.publish(image_message(scene(), 2 * 10**18 + stamp))
        assert node.stop() == 0, "Ctrl-C in mid-frame"
        assert "Traceback" not in node.log


def test_without_autostart_the_node_waits_and_without_torch_it_names_the_cure():
    hide_torch = (
        "import runpy, sys; sys.modules['torch'] = None; del sys.argv[0]; runpy.run_path(sys.argv[0])"
    )
    prefix = [sys.executable, "-c", hide_torch]
    with NodeProcess(namespace="bare", prefix=prefix, autostart=False) as node, Probe("bare") as probe:
        assert probe.state() == "unconfigured"
        assert "torch" not in node.log
        assert not probe.transition("configure")
        assert all(words in node.log for words in ("torch", "requirements.txt", "virtual environment"))
        node.process.send_signal(signal.SIGTERM)
        assert node.process.wait(30) == 0
