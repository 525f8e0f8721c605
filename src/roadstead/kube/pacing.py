"""When writes that can wait may go: at once while the API server is idle, and in a trickle while it is busy."""

import math

BACKGROUND_CONCURRENCY = 4
BUSY = 0.2
"""The API server counts as busy while an urgent write is in flight, or one was for this share of the recent past."""
RECENT_SECONDS = 1.0
REST = 6
"""While it is busy, a write is followed by a pause of so many times its length. So the slower it is, the fewer go."""
LAG_STEPS = (180, 600, 1200, 1800)
"""Seconds. For each that a write has waited, one more goes at a time however busy it is, so that none starves.

The first does not count while urgent writes are behind too.
"""


class Pace:
    """Times are from any one monotonic clock."""

    def __init__(self) -> None:
        self.urgent = 0
        """How many urgent writes are in flight."""
        self._background = 0
        self._busy_share = 0.0
        self._reckoned_at = 0.0
        self._rest_until = 0.0

    def began(self, now: float, *, urgent: bool) -> None:
        self._reckon(now)
        if urgent:
            self.urgent += 1
        else:
            self._background += 1

    def ended(self, began: float, now: float, *, urgent: bool) -> None:
        self._reckon(now)
        if urgent:
            self.urgent -= 1
        else:
            self._background -= 1
            self._rest_until = now + REST * (now - began)

    def allows(self, now: float, lag: float, *, behind: bool = False) -> bool:
        """Whether one more background write may go, when the oldest has waited for `lag` seconds."""
        self._reckon(now)
        if not self.urgent and self._busy_share < BUSY:
            return self._background < BACKGROUND_CONCURRENCY
        room = sum(lag >= step for step in LAG_STEPS[behind:])
        return self._background < (room or now >= self._rest_until)

    def _reckon(self, now: float) -> None:
        kept = math.exp((self._reckoned_at - now) / RECENT_SECONDS)
        self._busy_share = self._busy_share * kept + bool(self.urgent) * (1 - kept)
        self._reckoned_at = now
