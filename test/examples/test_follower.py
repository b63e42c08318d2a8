import math
import signal

import pytest

pytest.importorskip("rclpy")

from follower import PERIOD, Control, Reading
from geometry_msgs.msg import Twist
from simulator.loop import simulation

from rm_tracker_ros.ros.harness import NodeProcess, Probe

CONTROL = Control(distance=2, min_range=1, max_speed=0.8, max_turn_rate=0.5)


@pytest.mark.parametrize(
    ("angle", "metres", "command"),
    [
        (0.0, 2.1, (0.2, 0.0)),
        (0.1, 50.0, (0.8, 0.2)),
        (-2.0, 50.0, (0.0, -0.5)),
        (0.1, 1.5, (0.0, 0.2)),
        (0.1, 0.9, (0.0, 0.0)),
        (0.1, None, (0.0, 0.2)),
        (None, 5.0, (0.0, 0.0)),
    ],
)
def test_the_control_law_and_its_limits(angle, metres, command):
    assert CONTROL.command(angle, metres, speed=0.8) == pytest.approx(command)


def test_it_sets_off_gently():
    assert CONTROL.command(0.0, 50.0, speed=0.0)[0] == pytest.approx(CONTROL.max_acceleration * PERIOD)


def test_only_a_fresh_and_finite_reading_counts():
    assert [Reading(3.0, 10.0).if_fresh(now, 0.2) for now in (9.0, 10.1, 10.3)] == [None, 3.0, None]
    assert Reading(math.inf, 10.0).if_fresh(10.0, 0.2) is None


def test_a_bad_parameter_is_named():
    with NodeProcess("follower", max_speed=-1) as follower:
        assert follower.process.wait(60) == 1
        assert follower.log.strip() == "follower: max_speed must be a positive number, not -1"


def test_by_default_it_sends_a_plain_twist_that_holds_the_robot_still():
    with NodeProcess("follower", "plain") as follower, Probe("plain") as probe:
        commands = probe.listen(Twist, "cmd_vel")
        assert probe.wait_until(lambda: commands)[0] == Twist()
        assert follower.stop() == 0


@pytest.fixture
def moving():
    with simulation(preset="handcrafted", threads=1) as nodes:
        assert any(moment.robot.speed > 0.4 for moment in nodes.run(seed=0, width=320))
        yield nodes


def test_it_stops_within_its_time_out_when_the_tracker_is_killed(moving):
    moving.tracker.process.kill()
    moving.tracker.process.wait()
    commands = [moving.tick() for _ in range(round(0.5 / PERIOD))]
    assert commands[0].linear.x > 0
    assert commands[round(0.25 / PERIOD) - 1 :] == [Twist()] * 6


def test_it_stops_when_the_target_is_cleared_and_sends_a_last_stop_on_ctrl_c(moving):
    moving.probe.clear_target()
    moving.probe.wait_until(lambda: not moving.probe.statuses[-1].state)
    assert [moving.tick() for _ in range(2)][-1] == Twist()
    assert any(moment.robot.speed > 0.4 for moment in moving.run(seed=0, width=320))
    assert moving.commands[-1].twist.linear.x > 0
    moving.follower.process.send_signal(signal.SIGINT)
    assert moving.probe.wait_until(lambda: moving.commands[-1].twist == Twist(), timeout=30)
    assert moving.follower.process.wait(30) == 0
