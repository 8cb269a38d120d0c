"""Turns a camera's timestamps, which restart, jump and wrap, into times that can be trusted."""

from posewire.core.limits import MAX_FPS

LEAST_STEP_US = 1000
AHEAD_US = 2_000_000  # the furthest that time may run before the frames' arrival, as when a server sends a backlog
BEHIND_US = 10_000_000  # and after it, as when the network holds frames up
_JITTER_US = 1_000_000


class Clock:
    """Keeps the camera's own spacing while that agrees with when frames arrive, and restamps a frame that does not.

    After a lone outlier the old stamps go on. Two frames that agree with each other start a new count.
    """

    def __init__(self) -> None:
        self._first_us: int | None = None
        self._time_us, self._elapsed_us, self._step_us = -LEAST_STEP_US, 0, 0
        self._offsets_us: list[int] = []  # from stamps to times: the one in use, then one for the last outlier

    def time_us(self, stamp_us: int | None, arrived_us: int) -> int:
        """From 0 at the first frame. `arrived_us` is from a clock that never goes back."""
        self._first_us = arrived_us if self._first_us is None else self._first_us
        elapsed_us = arrived_us - self._first_us
        waited_us, self._elapsed_us = elapsed_us - self._elapsed_us, elapsed_us
        least_us = max(self._time_us + LEAST_STEP_US, elapsed_us - BEHIND_US)
        if stamp_us is None:
            self._time_us = max(least_us, elapsed_us)
            return self._time_us
        most_us = min(self._time_us + max(waited_us, self._step_us) + _JITTER_US, elapsed_us + AHEAD_US)
        for offset_us in self._offsets_us:
            if least_us <= stamp_us + offset_us <= most_us:
                time_us, self._offsets_us = stamp_us + offset_us, [offset_us]
                self._step_us = time_us - self._time_us
                break
        else:
            is_steady = 1e6 / MAX_FPS <= self._step_us <= _JITTER_US and waited_us <= _JITTER_US
            time_us = max(min(self._time_us + (self._step_us if is_steady else waited_us), most_us), least_us)
            self._offsets_us = [*self._offsets_us[:1], time_us - stamp_us]
        self._time_us = time_us
        return time_us
