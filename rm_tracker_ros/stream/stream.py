"""A tracker on a stamped camera stream."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2

from ..core import Image, Reason, State
from .frames import Frame
from .health import Health, Monitor
from .history import Entry
from .images import FrameError
from .inbox import End, Inbox, Start
from .requests import Code, Refusal, Reply, Request
from .selection import Candidate
from .settings import Settings
from .track import Track
from .update import Update

if TYPE_CHECKING:
    from ..core import Tracker

_UNDECODABLE = (FrameError, cv2.error, MemoryError)


class Stream:
    """Any thread hands in frames and requests, and never waits on the tracker. One thread calls `step`.

    `clock` gives the seconds that arrivals are in. Without one, now is the latest arrival, so that a replay
    does not depend on the speed of the machine.
    """

    def __init__(
        self, tracker: Tracker, settings: Settings | None = None, clock: Callable[[], float] | None = None
    ) -> None:
        self._monitor = monitor = Monitor()
        self._clock = clock or (lambda: monitor.health.last_arrival or 0.0)
        self._inbox = Inbox(settings or Settings(), monitor)
        self._track = Track(tracker)
        self._wake = threading.Event()
        self._frame: Frame | None = None
        self._image: Image | None = None
        self._last_seen = 0.0  # when the latest usable frame arrived

    @property
    def settings(self) -> Settings:
        return self._inbox.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._inbox.settings = settings

    @property
    def initial_reply(self) -> Reply | None:
        """What became of `initial_box`, once it has been tried."""
        reply = self._inbox.initial_reply
        return reply.result() if reply and reply.done() else None

    @property
    def pending(self) -> bool:
        """Whether a frame or a request waits for `step`."""
        return self._inbox.pending

    def push(self, frame: Frame) -> None:
        """Hand in every frame, also those that there will be no time for: a request may name any of them."""
        self._inbox.push(frame)
        self.wake()

    def set_target(self, request: Request) -> Future[Reply]:
        """Start on the frame that the request names. If it is refused, the running track goes on."""
        reply = self._inbox.request(request)
        self.wake()
        return reply

    def clear_target(self) -> Future[Reply]:
        reply = self._inbox.end(Reason.CLEARED)
        self.wake()
        return reply

    def offer(self, candidates: Iterable[Candidate], stamp: int) -> None:
        """A detector's boxes on the frame with this stamp."""
        self._inbox.offer(candidates, stamp, self._clock())
        self.wake()

    def click(self, x: float, y: float, stamp: int = 0) -> None:
        """One click takes the candidate under it. If there is none, two clicks give the corners."""
        self._inbox.click(x, y, stamp, self._clock())
        self.wake()

    def health(self) -> Health:
        return replace(self._monitor.health, error=self._track.error)

    def wake(self) -> None:
        self._wake.set()

    def wait(self, timeout: float) -> None:
        """Return when there is work, on `wake`, or after the time-out, so that a stall can be noticed."""
        if not self.pending:
            self._wake.wait(timeout)
        self._wake.clear()

    def step(self) -> Update | None:
        """Do the next piece of work, and return what there is to publish."""
        match self._inbox.take():
            case Start() as start:
                update = self._start(start)
            case End() as end:
                update = self._end(end)
            case Entry() as entry:
                update = self._follow(entry)
            case None:
                update = None
        return update or self._watch_for_stall()

    def process(self, frame: Frame) -> Update | None:
        """For a replay: track this frame now. None means that it was late or broken."""
        self.push(frame)
        outcome = None
        while self.pending:
            update = self.step()
            if update and update.new_frame and update.frame is frame:
                outcome = update
        return outcome

    def reset(self) -> None:
        """End the track and let go of all frames. Call it while no `step` runs."""
        self._inbox.reset()
        if self._track.active:
            self._track.end(Reason.CLEARED)
        self._frame = self._image = None
        self._monitor.health.stalled = self._monitor.health.frozen_picture = False

    def _start(self, start: Start) -> Update | None:
        try:
            image = start.entry.frame.decode()
        except _UNDECODABLE as error:
            if not self._inbox.move_off(start):
                self._refuse(start, Refusal(Code.NO_IMAGE, f"the frame cannot be used: {error}"))
            return None
        try:
            reply = self._track.start(start.request, image, start.entry.time)
        except Refusal as refusal:
            self._refuse(start, refusal)
            return None
        self._inbox.started(start.entry)
        start.reply.set_result(reply)
        return self._show(start.entry, image)

    def _refuse(self, start: Start, refusal: Refusal) -> None:
        self._monitor.warn("Could not start on a target: %s", refusal)
        start.reply.set_result(refusal.reply)

    def _end(self, end: End) -> Update | None:
        if not self._track.active:
            end.reply.set_result(Reply(Code.OK, "there was no target"))
            return None
        self._track.end(end.reason)
        end.reply.set_result(Reply(Code.OK, "the target is cleared", id=self._track.id))
        return self._repeat()

    def _follow(self, entry: Entry) -> Update | None:
        try:
            image = entry.frame.decode()
        except _UNDECODABLE as error:
            self._monitor.broken(entry.number, str(error))
            return None
        self._track.update(image, entry.time, self._inbox.candidates(self._track.class_id, self._clock()))
        return self._show(entry, image)

    def _show(self, entry: Entry, image: Image) -> Update:
        self._monitor.decoded(entry.number, image, entry.time)
        self._monitor.health.stalled = False
        self._frame, self._image, self._last_seen = entry.frame, image, entry.frame.arrival
        track, result = self._track, self._track.result
        if self._inbox.catching_up and track.active:
            state = State.COASTING if result.state is State.TRACKING else result.state
            result = replace(result, state=state, reason=Reason.CATCHING_UP)
        expires = entry.frame.arrival + self.settings.max_frame_age
        actionable = result.state is State.TRACKING and self._clock() <= expires
        return Update(result, track.id, track.class_id, entry.frame, image, True, actionable, expires)

    def _repeat(self) -> Update:
        track = self._track
        return Update(track.result, track.id, track.class_id, self._frame, self._image, new_frame=False)

    def _watch_for_stall(self) -> Update | None:
        if self._frame is None or self._inbox.catching_up:
            return None
        # A slow step is no stall, so the silence ends at the first frame that waits.
        now = self._clock()
        waiting_since = self._inbox.next_arrival()
        if self._last_seen == 0 or now < self._last_seen:
            self._last_seen = now  # sim time had not begun, or has been set back
        silence = (now if waiting_since is None else waiting_since) - self._last_seen
        if silence <= self.settings.stall_timeout:
            return None
        self._monitor.health.stalled = True
        return self._repeat() if self._track.go_unseen(silence) else None
