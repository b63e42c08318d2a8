"""Which frame to track next."""

from .history import Entry, History


class Cursor:
    """The newest frame wins, except on the way from a start on an earlier frame to the present."""

    def __init__(self, history: History) -> None:
        self.catching_up = False
        self._history = history
        self._number = 0  # of the frame last taken
        self._count_at_start = 0
        self._steps = 0

    @property
    def untaken(self) -> Entry | None:
        """The oldest frame that is still to come."""
        return self._history.since(self._number + 1)

    def start_at(self, entry: Entry) -> None:
        self._number, self.catching_up = entry.number, entry.number < self._history.count
        self._count_at_start, self._steps = self._history.count, 0

    def take(self) -> Entry | None:
        newest = self._history.count
        if self._number >= newest:
            return None
        wanted = min(self._number + self._stride(), newest) if self.catching_up else newest
        entry = self._history.since(wanted)
        self._number = entry.number if entry else newest
        self.catching_up = self._number < newest
        self._steps += 1
        return entry

    def _stride(self) -> int:
        """Every frame if the tracker is quick. If not, enough to gain half a frame a step on the camera."""
        return 1 + round((self._history.count - self._count_at_start) / max(self._steps, 1))
