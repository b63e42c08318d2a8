"""What waits for the tracker, and the order in which it is served."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from ..core import Box, Reason
from .cursor import Cursor
from .frames import Frame, format_stamp
from .health import Monitor, log
from .history import Entry, History
from .requests import Code, Refusal, Reply, Request
from .selection import Candidate, Selector
from .settings import Settings

MAX_REQUESTS_PER_SECOND = 50
MAX_WAITING_REQUESTS = 2
MAX_ID_LENGTH = 256


def _promise() -> Future[Reply]:
    """A future that cannot be cancelled, so that it can always be answered."""
    future: Future[Reply] = Future()
    future.set_running_or_notify_cancel()
    return future


@dataclass(frozen=True)
class Start:
    """A request, with the frame that it named when it arrived."""

    request: Request
    entry: Entry
    reply: Future[Reply] = field(default_factory=_promise)


@dataclass(frozen=True)
class End:
    reason: Reason
    reply: Future[Reply] = field(default_factory=_promise)


class Inbox:
    """All that the producing threads share with the worker. The lock is never held while the tracker runs."""

    def __init__(self, settings: Settings, monitor: Monitor) -> None:
        self.initial_reply: Future[Reply] | None = None  # None until initial_box has found its frame
        self._settings = settings
        self._monitor = monitor
        self._lock = threading.RLock()  # re-entrant, because a reply's callback may make the next request
        self._history = History()
        self._cursor = Cursor(self._history)
        self._selector = Selector()
        self._commands: deque[Start | End] = deque()
        self._request_times: deque[float] = deque(maxlen=MAX_REQUESTS_PER_SECOND)
        self._detector_may_start = True

    @property
    def settings(self) -> Settings:
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        with self._lock:
            self._detector_may_start |= settings.start_class != self._settings.start_class
            self._settings = settings

    def push(self, frame: Frame) -> None:
        with self._lock:
            rewinds = self._history.rewinds
            entries = self._history.add(frame, self._settings)
            self._monitor.arrived(frame, admitted=len(entries))
            if self._history.rewinds != rewinds:
                self._rewind(entries[0].frame)
            if entries and self.initial_reply is None and self._settings.initial_box is not None:
                start = Start(Request(self._settings.initial_box), entries[0])
                self._commands.append(start)
                self.initial_reply = start.reply

    def request(self, request: Request) -> Future[Reply]:
        with self._lock:
            try:
                self._check_limits(request)
                start = Start(request, self._history.find(request.stamp))
            except Refusal as refusal:
                self._monitor.warn("Refused a target: %s", refusal)
                refused = _promise()
                refused.set_result(refusal.reply)
                return refused
            self._commands.append(start)
            return start.reply

    def end(self, reason: Reason) -> Future[Reply]:
        """Never refused. Ends in a row are one end, so they cannot pile up."""
        with self._lock:
            self._detector_may_start = False
            if not self._commands or isinstance(self._commands[-1], Start):
                self._commands.append(End(reason))
            return self._commands[-1].reply

    def offer(self, candidates: Iterable[Candidate], stamp: int, now: float) -> None:
        with self._lock:
            self._selector.offer(candidates, stamp, now)
            settings = self._settings
            if not (settings.start_class and self._detector_may_start) or self._commands:
                return
            if request := self._selector.best(settings.start_class, settings.start_score, now):
                self._detector_may_start = False
                self.request(request).add_done_callback(self._let_detector_retry)

    def click(self, x: float, y: float, stamp: int, now: float) -> None:
        with self._lock:
            if not (math.isfinite(x) and math.isfinite(y)):
                self._monitor.warn("Ignored a click at %g,%g", x, y)
            elif request := self._selector.click(x, y, stamp, now):
                self.request(request)
            else:
                log.info("First corner at %g,%g: click the opposite corner of the target", x, y)

    def reset(self) -> None:
        with self._lock:
            self._history.clear()
            self._selector = Selector()
            self._drop_starts(Reply(Code.NOT_ACTIVE, "the tracker was deactivated"))
            while self._commands:
                self._commands.popleft().reply.set_result(Reply(Code.OK, "the tracker was deactivated"))
            self._cursor.catching_up, self._detector_may_start = False, True

    @property
    def pending(self) -> bool:
        with self._lock:
            return bool(self._commands or self._cursor.untaken)

    @property
    def catching_up(self) -> bool:
        return self._cursor.catching_up

    def take(self) -> Start | End | Entry | None:
        with self._lock:
            if not self._commands:
                return self._cursor.take()
            command = self._commands.popleft()
            if isinstance(command, End):
                self._cursor.catching_up = False
            return command

    def started(self, entry: Entry) -> None:
        with self._lock:
            self._cursor.start_at(entry)
            self._detector_may_start = False

    def move_off(self, start: Start) -> bool:
        """Put a request that named no frame, and got a broken one, on a neighbour. False if there is none."""
        with self._lock:
            initial = start.reply is self.initial_reply
            number = start.entry.number + (1 if initial else -1)
            entry = self._history.since(number)
            if entry and not start.request.stamp and (initial or entry.number == number):
                self._commands.appendleft(replace(start, entry=entry))
                return True
            if initial:
                self.initial_reply = None  # it waits for the next frame
            return initial

    def candidates(self, class_id: str, now: float) -> list[Box]:
        with self._lock:
            return self._selector.boxes(class_id, now)

    def next_arrival(self) -> float | None:
        """When the oldest frame that is still to be taken arrived."""
        with self._lock:
            entry = self._cursor.untaken
            return entry.frame.arrival if entry else None

    def _check_limits(self, request: Request) -> None:
        now = time.monotonic()  # not the stream's clock, which stands still while a simulation is paused
        if len(self._request_times) == MAX_REQUESTS_PER_SECOND and now - self._request_times[0] < 1:
            raise Refusal(Code.BUSY, f"more than {MAX_REQUESTS_PER_SECOND} requests came within a second")
        self._request_times.append(now)
        if sum(isinstance(command, Start) for command in self._commands) >= MAX_WAITING_REQUESTS:
            raise Refusal(Code.BUSY, "earlier requests are still waiting; ask again after their replies")
        if len(request.id) > MAX_ID_LENGTH:
            raise Refusal(Code.FAILED, f"an id is at most {MAX_ID_LENGTH} characters, not {len(request.id)}")

    def _rewind(self, frame: Frame) -> None:
        self._monitor.warn("Time jumped back to %s, which ends any track", format_stamp(frame.stamp))
        self._selector = Selector()
        self._drop_starts(Reply(Code.STAMP_UNAVAILABLE, "time jumped back while the request was waiting"))
        self.end(Reason.TIME_JUMP)
        # A replay shows the same scene again. After a live clock step, anything may be where the target was.
        self._detector_may_start = self._settings.sim_time
        if self._settings.sim_time:
            self.initial_reply = None

    def _drop_starts(self, reply: Reply) -> None:
        starts = [command for command in self._commands if isinstance(command, Start)]
        self._commands = deque(command for command in self._commands if isinstance(command, End))
        for start in starts:
            start.reply.set_result(reply)

    def _let_detector_retry(self, reply: Future[Reply]) -> None:
        with self._lock:
            if not reply.result().success and not self._commands:
                self._detector_may_start = True
