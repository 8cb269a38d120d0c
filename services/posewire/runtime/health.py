"""Whether a dependency has answered lately, and the loop that keeps trying it."""

import logging
import threading
import time
from collections.abc import Callable

from posewire.core.errors import Unavailable

_STALE_SECONDS = 6
_RETRY_SECONDS = 1
_log = logging.getLogger(__name__)


class Pulse:
    """A loop that is stuck stops beating, so it reads as down without having to say so."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._beat_at: float | None = None
        self._fault: str | None = None

    def __bool__(self) -> bool:
        return self._beat_at is not None and time.monotonic() - self._beat_at < _STALE_SECONDS

    def beat(self) -> None:
        if self._fault:
            _log.info("No longer waiting for the %s", self.name)
        self._beat_at, self._fault = time.monotonic(), None

    def fail(self, error: Exception) -> None:
        if str(error) != self._fault:
            _log.warning("Waiting: %s", error)
        self._beat_at, self._fault = None, str(error)


def persist(attempt: Callable[[], None], pulse: Pulse, stop: threading.Event) -> None:
    """Call `attempt` again whenever it returns or finds something unavailable, until the process stops."""
    while not stop.is_set():
        try:
            attempt()
        except Unavailable as error:
            pulse.fail(error)
        stop.wait(_RETRY_SECONDS)
