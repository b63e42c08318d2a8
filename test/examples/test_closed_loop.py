"""The simulated robot, steered by the real follower from the real tracker's default preset."""

from dataclasses import dataclass

import pytest

pytest.importorskip("rclpy")

from simulator.loop import simulation
from simulator.world import DISTANCE, MAX_SPEED, MAX_TURN_RATE, RATE

from rm_tracker_ros.core import State
from rm_tracker_ros.stream.messages import result_from_status

STOPPING_FRAMES = round(0.3 * RATE)
SETTLING_FRAMES = 2 * RATE  # to find the walker again and make up the lost ground


@dataclass(frozen=True)
class Fact:
    time: float
    scene: str
    visible: float
    tracking: bool
    id: str
    on_walker: float
    on_look_alike: float
    speed: float
    turn_rate: float
    distance: float

    @property
    def hidden(self):
        return self.visible < 0.05


def fact_of(moment):
    result, view, robot = result_from_status(moment.status), moment.view, moment.robot
    overlaps = result.box.iou(view.walker.box), result.box.iou(view.look_alike.box)
    seen = view.walker.visible, result.state is State.TRACKING, moment.status.id
    return Fact(moment.time, moment.scene, *seen, *overlaps, robot.speed, robot.turn_rate, moment.distance)


@pytest.fixture(scope="module")
def nodes():
    with simulation(threads=1) as running:
        yield running


@pytest.fixture(scope="module", params=[1, 2, 3], ids="seed {}".format)
def story(nodes, request):
    return [fact_of(moment) for moment in nodes.run(request.param, width=320)]


def after(story, frames, condition):
    """The facts before which the condition has held for this many frames."""
    return [story[n] for n in range(frames, len(story)) if all(map(condition, story[n - frames : n + 1]))]


def test_it_holds_its_distance(story):
    settled = after(story, SETTLING_FRAMES, lambda fact: fact.visible > 0.9 and fact.scene != "exit")
    assert {"walk", "look-alike", "walk on"} <= {fact.scene for fact in settled}
    assert [fact.distance for fact in settled] == pytest.approx([DISTANCE] * len(settled), rel=0.2)


def test_it_stops_soon_after_losing_the_walker(story):
    unseen = after(story, STOPPING_FRAMES, lambda fact: fact.hidden)
    assert {"occlusion", "exit"} <= {fact.scene for fact in unseen}
    assert [fact for fact in unseen if fact.tracking or fact.speed or fact.turn_rate] == []


def test_it_resumes_on_the_same_target(story):
    in_view = after(story, RATE, lambda fact: fact.visible > 0.9 and fact.scene != "exit")
    assert sum(fact.tracking for fact in in_view) >= 0.98 * len(in_view)
    assert story[-1].id == story[0].id
    assert story[-1].speed > 0.3


def test_it_never_follows_the_look_alike_or_anything_else(story):
    assert min(fact.visible for fact in story if fact.scene == "look-alike") < 0.5
    tracked = [fact for fact in story if fact.tracking]
    assert [fact for fact in tracked if fact.on_walker < 0.1 and not fact.hidden] == []
    # While the two overlap in the picture, a box on one is also on the other.
    assert [fact for fact in tracked if fact.on_look_alike > fact.on_walker and fact.visible > 0.8] == []


def test_it_keeps_its_limits(story):
    assert all(0 <= fact.speed <= MAX_SPEED and abs(fact.turn_rate) <= MAX_TURN_RATE for fact in story)
