import logging
import math
from dataclasses import replace

import pytest
from stream_parts import BOX, PERIOD, Rig, stamp_of, tracking_rig

from rm_tracker_ros.core import Box, Reason, State
from rm_tracker_ros.stream import Candidate, Code, Request, Settings

PERSON, BUS = Candidate(BOX, "person", 0.8), Candidate(Box(0, 0, 60, 40), "bus", 0.9)


def test_a_request_before_any_image():
    assert Rig().ask().code is Code.NO_IMAGE


def test_ids_are_steady_and_never_reused():
    rig = tracking_rig()
    first = rig.updates[0].id
    assert first
    assert rig.show()[0].id == first
    assert rig.ask(id="alice").id == rig.show()[0].id == "alice"
    assert rig.ask().id not in (first, "alice", "")


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((1, 1, 0, 9), "positive"),
        ((1, 1, -9, 9), "positive"),
        ((1, 1, math.nan, 9), "finite"),
        ((1, 1, math.inf, 9), "finite"),
        ((70, 1, 9, 9), "outside"),
        ((63, 1, 40, 40), "sliver"),
        ((1, 2, 3), "four numbers"),
        ((0.2, 0.2, 0.5, 0.5), "set normalized"),
    ],
)
def test_a_bad_box_is_refused_and_the_track_goes_on(box, cause):
    rig = tracking_rig()
    before = rig.updates[0]
    reply = rig.ask(box)
    assert reply.code is Code.INVALID_BOX
    assert cause in reply.message
    (after,) = rig.show()
    assert (after.actionable, after.id, after.result.box) == (True, before.id, BOX)


def test_the_reply_gives_the_box_as_accepted():
    rig = tracking_rig()
    assert "clipped" not in rig.ask((1.5, 2.25, 9, 9)).message
    clipped = rig.ask((-10, 8, 20, 20))
    assert clipped.box == (0, 8, 10, 20)
    assert "clipped" in clipped.message
    assert rig.ask((0.25, 0.5, 0.5, 0.25), normalized=True).box == (16, 24, 32, 12)


def test_a_stamped_request_starts_on_its_frame_and_catches_up_in_silence():
    rig = Rig()
    for _ in range(20):
        rig.show()
    assert rig.ask(stamp=stamp_of(7)).success
    assert (rig.tracker.starts, rig.tracker.marks) == ([7], list(range(8, 20)))
    *past, present = rig.updates
    assert {(u.result.state, u.result.reason, u.actionable) for u in past} == {
        (State.COASTING, Reason.CATCHING_UP, False)
    }
    assert present.actionable
    assert present.frame.stamp == stamp_of(19)
    assert rig.stream.health().processed == 20


def test_a_skipped_frame_can_be_named_with_a_rounded_stamp():
    rig = Rig()
    rig.show(frames=10)
    assert rig.ask(stamp=stamp_of(0) - 300).success
    assert rig.tracker.starts == [0]


def test_frames_that_arrive_during_the_start_are_caught_up():
    rig = Rig()
    rig.show()
    rig.tracker.during_call = lambda: rig.push(0 if rig.tracker.starts else 8)
    rig.ask()
    assert rig.tracker.marks == list(range(1, 9))
    assert [update.actionable for update in rig.updates] == [False] * 8 + [True]


def test_a_tracker_slower_than_the_camera_still_reaches_the_present():
    rig = Rig()
    rig.show(frames=20)
    rig.tracker.during_call = lambda: rig.push(3)
    rig.stream.set_target(Request(BOX, stamp_of(2)))
    assert any(rig.stream.step().actionable for _ in range(30))


@pytest.mark.parametrize(
    ("settings", "oldest"),
    [
        ({"history_seconds": 0.5}, "1700000015.480000000"),
        ({"history_megabytes": 1, "history_seconds": 60}, "1700000002.360000000"),
    ],
)
def test_a_request_past_the_history_is_told_the_oldest_stamp(settings, oldest):
    rig = Rig(**settings)
    rig.show(frames=400)
    reply = rig.ask(stamp=stamp_of(0))
    assert reply.code is Code.STAMP_UNAVAILABLE
    assert f"the oldest is {oldest}" in reply.message


def test_a_request_from_the_future_is_refused():
    assert tracking_rig().ask(stamp=stamp_of(5)).code is Code.STAMP_UNAVAILABLE


def test_history_has_a_limit():
    with pytest.raises(ValueError, match="history_seconds must be 0 to 60"):
        Settings(history_seconds=math.inf)


def test_a_request_on_a_broken_frame():
    rig = tracking_rig()
    rig.show(step=1)
    assert rig.ask(stamp=stamp_of(1)).code is Code.NO_IMAGE
    assert rig.ask().success
    assert rig.tracker.starts == [0, 0]


def test_a_flood_of_requests_is_refused_at_once_and_a_clear_never_is():
    rig = tracking_rig()
    replies = [rig.stream.set_target(Request(BOX)) for _ in range(5)]
    assert [reply.result(timeout=0).code for reply in replies[2:]] == [Code.BUSY] * 3
    cleared = rig.stream.clear_target()
    assert rig.drain()[-1].result.reason is Reason.CLEARED
    assert cleared.result(timeout=0).success
    assert any("within a second" in rig.ask().message for _ in range(200))


def test_a_long_id_is_refused():
    assert "256 characters" in tracking_rig().ask(id="x" * 257).message


def test_a_clear_names_the_target_once_and_keeps_its_reason():
    rig = tracking_rig()
    rig.stream.clear_target()
    (cleared,), (later,) = rig.drain(), rig.show()
    assert (cleared.id, cleared.new_frame, cleared.result.state) == (rig.updates[0].id, False, State.IDLE)
    assert (later.id, later.result.reason, later.actionable) == ("", Reason.CLEARED, False)


def test_the_initial_box_goes_on_the_first_frame_however_late_the_worker_is():
    rig = Rig(initial_box=BOX, history_seconds=0.1)
    assert rig.show(frames=9)[-1].actionable
    assert rig.tracker.starts == [0]
    assert rig.stream.initial_reply.success


@pytest.mark.parametrize("lockstep", [True, False])
def test_the_initial_box_waits_for_a_usable_frame(lockstep):
    rig = Rig(initial_box=BOX)
    (rig.show if lockstep else rig.push)(data=b"")
    rig.show(frames=3)
    assert rig.tracker.starts == [1]


def test_a_bad_initial_box_is_reported_once(caplog):
    rig = Rig(initial_box=(100, 100, 9, 9))
    assert [rig.show()[0].result.state for _ in range(3)] == [State.IDLE] * 3
    assert rig.stream.initial_reply.code is Code.INVALID_BOX
    assert caplog.text.count("outside the 64x48 image") == 1


def test_a_reactivation_answers_what_waits_and_locks_onto_nothing():
    rig = Rig(initial_box=BOX, sim_time=True)
    rig.show()
    waiting = rig.stream.set_target(Request(BOX))
    rig.stream.reset()
    assert waiting.result(timeout=0).code is Code.NOT_ACTIVE
    assert rig.ask().code is Code.NO_IMAGE
    assert rig.show()[0].result.state is State.IDLE


def test_two_clicks_give_the_corners_in_any_order():
    rig = Rig()
    rig.show(frames=5)
    rig.stream.click(26, 10)
    assert not rig.drain()
    rig.stream.click(10, 22, stamp_of(2))
    assert rig.drain()[-1].result.box == BOX
    assert rig.tracker.starts == [2]


def test_a_first_corner_expires_and_a_click_at_nan_is_no_corner(caplog):
    caplog.set_level(logging.INFO)
    rig = Rig()
    rig.stream.click(26, 10)
    rig.show(frames=150)
    rig.stream.click(math.nan, 3)
    rig.stream.click(10, 22)
    rig.drain()
    assert not rig.tracker.starts
    assert caplog.text.count("First corner") == 2


def test_one_click_takes_the_smallest_candidate_on_the_frame_that_was_clicked():
    rig = Rig()
    rig.show(frames=12)
    rig.stream.offer([BUS, PERSON], stamp_of(3))
    rig.stream.offer([BUS], stamp_of(11))
    rig.stream.click(15, 15, stamp_of(3) + PERIOD)
    update = rig.drain()[-1]
    assert (update.result.box, update.class_id, rig.tracker.starts) == (BOX, "person", [3])


def offer(rig, *candidates):
    rig.push()
    rig.stream.offer(candidates, stamp_of(rig.count - 1))
    return rig.drain()[-1]


def test_the_detector_starts_on_the_best_of_its_class_once():
    rig = Rig(start_class="person")
    assert not offer(rig, BUS, replace(PERSON, score=0.3)).actionable
    assert not offer(rig, replace(PERSON, box=Box(500, 0, 9, 9))).actionable
    update = offer(rig, BUS, Candidate(Box(30, 5, 9, 9), "person", 0.6), PERSON)
    assert (update.result.box, update.class_id) == (BOX, "person")
    offer(rig, PERSON)
    rig.now += 32
    assert rig.drain()[0].result.reason is Reason.GAVE_UP
    assert not offer(rig, PERSON).actionable
    assert len(rig.tracker.starts) == 1
    rig.stream.settings = Settings(start_class="bus")
    assert offer(rig, BUS, PERSON).class_id == "bus"


def test_the_detector_never_overrules_the_operator():
    rig = tracking_rig(start_class="bus")
    assert offer(rig, BUS).result.box == BOX
    rig.stream.clear_target()
    assert not offer(rig, BUS).actionable


def test_the_tracker_gets_fresh_and_finite_candidates_of_the_targets_class():
    rig = tracking_rig()
    offer(rig, PERSON, BUS, Candidate(Box(math.nan, 0, 9, 9)), Candidate(BOX, score=math.nan))
    assert rig.tracker.candidates == [BUS.box, BOX]
    rig.ask(class_id="person")
    offer(rig, PERSON, BUS)
    assert rig.tracker.candidates == [BOX]
    rig.show(frames=20)
    assert rig.tracker.candidates == []
