import math
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stream_parts import BOX, PERIOD, SECOND, START, Rig, ScriptedTracker, stamp_of, tracking_rig

from rm_tracker_ros.core import Box, Reason, State
from rm_tracker_ros.stream import Candidate, Code, Frame, Request, Settings, Stream


def states(updates):
    return [(update.result.state, update.result.reason) for update in updates]


def test_the_newest_frame_wins_and_the_rest_are_counted():
    rig = tracking_rig()
    for _ in range(4):
        rig.show(frames=3)
    assert rig.tracker.marks == [3, 6, 9, 12]
    health = rig.stream.health()
    assert (health.received, health.processed, health.skipped, health.dropped) == (13, 5, 8, 8)


def test_broken_frames_are_counted_with_one_warning_and_the_track_goes_on(caplog):
    rig = tracking_rig()
    assert [rig.show(step=1) for _ in range(5)] == [[]] * 5
    assert "step is 1" in rig.stream.health().problem
    assert rig.show()[0].actionable
    assert (rig.stream.health().broken, rig.stream.health().problem) == (5, "")
    assert [record.levelname for record in caplog.records].count("WARNING") == 1


def test_nothing_but_broken_frames_is_a_stall():
    rig = tracking_rig()
    updates = [update for _ in range(30) for update in rig.show(step=1)]
    assert states(updates) == [(State.LOST, Reason.NO_IMAGES)]


def test_an_old_frame_is_tracked_but_not_acted_on():
    rig = tracking_rig()
    rig.push()
    rig.now += 0.6
    (update,) = rig.drain()
    assert update.result.state is State.TRACKING
    assert not update.actionable


def test_a_stall_goes_through_the_time_outs():
    rig = tracking_rig(stall_timeout=0.3)
    updates = []
    for _ in range(200):
        rig.now += 0.2
        updates += rig.drain()
    assert states(updates) == [
        (State.COASTING, Reason.NO_IMAGES),
        (State.LOST, Reason.NO_IMAGES),
        (State.IDLE, Reason.GAVE_UP),
    ]
    assert not any(update.actionable or update.new_frame for update in updates)
    assert rig.stream.health().stalled


def test_the_track_resumes_after_a_stall_and_the_tracker_sees_the_gap():
    rig = tracking_rig()
    rig.now += 5
    (stalled,), (resumed,) = rig.drain(), rig.show(stamp=START + 5 * SECOND)
    assert resumed.actionable
    assert resumed.id == stalled.id
    assert rig.tracker.times == [0, 5]
    assert not rig.stream.health().stalled


def test_a_slow_step_is_no_stall():
    rig = tracking_rig()
    rig.push(50)
    rig.stream.set_target(Request((0, 0, 0, 0)))
    assert states(rig.drain()) == [(State.TRACKING, Reason.NONE)]


def test_sim_time_that_begins_after_the_first_frame_is_no_stall():
    rig = Rig(initial_box=BOX, sim_time=True)
    rig.now = -PERIOD / SECOND
    rig.show()
    rig.now = START / SECOND
    assert not rig.drain()
    assert rig.show()[0].actionable


def test_a_late_frame_is_dropped():
    rig = tracking_rig()
    rig.show(frames=5)
    assert not rig.show(stamp=stamp_of(2))
    assert rig.show()[0].actionable
    assert (rig.tracker.marks, rig.stream.health().late) == ([5, 7], 1)


@pytest.mark.parametrize("stamp", [0, START])
def test_zero_and_repeated_stamps_are_timed_by_arrival(stamp):
    rig = tracking_rig()
    assert all(rig.show(stamp=stamp)[0].actionable for _ in range(5))
    assert np.diff(rig.tracker.times) == pytest.approx([0.04] * 5)


def test_a_coarse_clock_is_not_counted_twice():
    rig = tracking_rig()
    for number in range(1, 51):
        rig.show(stamp=stamp_of(number // 5 * 5))
    assert np.diff(rig.tracker.times) == pytest.approx([0.04] * 50)


def test_stamps_that_begin_in_mid_track_are_no_leap():
    rig = Rig(initial_box=BOX)
    rig.show(stamp=0)
    rig.show()
    assert rig.tracker.times == pytest.approx([0, 0.04])


@pytest.mark.parametrize("length", [8, 50])
@pytest.mark.parametrize("sim_time", [False, True])
def test_a_rewind_ends_the_track_and_only_a_replay_starts_it_again(length, sim_time):
    rig = Rig(initial_box=BOX, sim_time=sim_time)
    updates = [update for n in range(2 * length) for update in rig.show(stamp=stamp_of(n % length))]
    assert states(updates)[length] == (State.IDLE, Reason.TIME_JUMP)
    assert rig.tracker.starts == ([0, length] if sim_time else [0])
    assert updates[-1].actionable == sim_time
    assert rig.stream.health().late == 0


def test_a_rewind_refuses_a_request_for_the_time_before_it():
    rig = tracking_rig()
    reply = rig.stream.set_target(Request(BOX))
    assert not rig.show(stamp=START - 9 * SECOND)[-1].actionable
    assert reply.result(timeout=0).code is Code.STAMP_UNAVAILABLE


def test_a_frozen_picture_is_noticed_and_the_track_goes_on():
    stream = Stream(ScriptedTracker(), Settings(initial_box=BOX))
    still = np.zeros((48, 64, 3), np.uint8)
    assert all(stream.process(Frame.from_image(still, stamp_of(n))).actionable for n in range(60))
    assert stream.health().frozen_picture
    stream.process(Frame.from_image(still + 1, stamp_of(60)))
    assert not stream.health().frozen_picture


def out_of_memory():
    raise RuntimeError("CUDA out of memory")


def test_a_tracker_that_throws_ends_the_track_and_can_start_again():
    rig = tracking_rig()
    rig.tracker.during_call = out_of_memory
    assert states(rig.show()) == [(State.IDLE, Reason.ERROR)]
    assert rig.ask().code is Code.FAILED
    assert rig.stream.health().error == "RuntimeError: CUDA out of memory"
    rig.tracker.during_call = lambda: None
    assert rig.ask().success
    assert rig.show()[0].actionable
    assert not rig.stream.health().error


def test_a_nan_from_the_tracker_is_an_error():
    rig = tracking_rig()
    rig.tracker.box = Box(math.nan, 0, 9, 9)
    (update,) = rig.show()
    assert (update.result.reason, update.result.box) == (Reason.ERROR, (0, 0, 0, 0))


def test_producers_never_wait_on_the_tracker():
    rig = tracking_rig()
    inside, release = threading.Event(), threading.Event()
    rig.tracker.during_call = lambda: (inside.set(), release.wait(60))
    rig.push()
    worker = threading.Thread(target=rig.stream.step)
    worker.start()
    assert inside.wait(60)
    rig.push()
    rig.stream.offer([Candidate(BOX)], 0)
    reply = rig.stream.set_target(Request(BOX))
    assert rig.stream.health().received == 3
    assert worker.is_alive()
    release.set()
    worker.join()
    rig.drain()
    assert reply.result(timeout=0).success


stamps = st.none() | st.just(0) | st.integers(-40, 200).map(stamp_of) | st.integers(-(2**61), 2**61)
numbers = st.floats() | st.floats(0, 64)
boxes = st.just(BOX) | st.builds(Box, numbers, numbers, numbers, numbers)
actions = st.one_of(
    st.tuples(st.just("push"), stamps, st.sampled_from([64, 64, 1])),
    st.tuples(st.just("ask"), boxes, stamps, st.booleans()),
    st.tuples(st.just("offer"), boxes, stamps),
    st.tuples(st.just("click"), numbers, numbers),
    st.tuples(st.just("pass"), st.floats(-5, 40)),
    st.tuples(st.sampled_from(["step", "drain", "clear", "reset"])),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(actions, min_size=10, max_size=60), st.booleans())
def test_any_order_of_frames_requests_and_stamps(script, sim_time):
    rig = Rig(initial_box=BOX, sim_time=sim_time, start_class="person", history_seconds=0.3)
    stream, replies, updates = rig.stream, [], []
    for action in [("push", None, 64), *script, ("drain",)]:
        match action:
            case "push", stamp, step:
                rig.push(stamp=stamp, step=step)
            case "ask", box, stamp, normalized:
                replies.append(stream.set_target(Request(box, stamp or 0, normalized)))
            case "offer", box, stamp:
                stream.offer([Candidate(box, "person")], stamp or 0)
            case "click", x, y:
                stream.click(x, y)
            case "pass", seconds:
                rig.now += seconds
            case ("clear",):
                replies.append(stream.clear_target())
            case ("reset",):
                stream.reset()
            case (name,):
                updates += rig.drain() if name == "drain" else filter(None, [stream.step()])
        assert rig.tracker.times == sorted(rig.tracker.times)
    assert all(all(map(math.isfinite, reply.result(timeout=0).box)) for reply in replies)
    assert not stream.health().error
    for update in updates:
        assert all(map(math.isfinite, update.result.box))
        assert not update.actionable or (
            update.id and update.new_frame and update.result.state is State.TRACKING
        )
