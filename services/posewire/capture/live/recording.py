"""One live camera as a recording, for a pose file."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing

from posewire.capture.live.clock import LEAST_STEP_US
from posewire.capture.live.connection import Connection, Offline
from posewire.capture.live.watch import Watch
from posewire.capture.network import Network
from posewire.core.clock import now_us
from posewire.core.errors import InputError
from posewire.core.recording import Frame
from posewire.core.sources import Source


def live_frames(name: str, source: Source, network: Network, stop: threading.Event) -> Iterator[Frame]:
    """Until `stop`, numbered from 0 and timed from the first, across reconnections.

    A camera that does not answer at the start raises InputError, since its URL is then the likely cause.
    """
    if source.settings.is_scheduled(now_us()):
        _try_once(name, source, stop)
    watch, count, origin_us, time_us = Watch(network), 0, 0, -LEAST_STEP_US
    watch.configure({name: source})
    for seen in watch.rounds(stop):
        for epoch, frame in seen:
            if frame:
                origin_us = origin_us or epoch.anchor_us + frame.time_us
                time_us = max(epoch.anchor_us + frame.time_us - origin_us, time_us + LEAST_STEP_US)
                yield frame._replace(sequence=count, time_us=time_us)
                count += 1


def _try_once(name: str, source: Source, stop: threading.Event) -> None:
    deadline = time.monotonic() + 2 * source.timeout_seconds
    with closing(Connection(source)) as connection:
        try:
            while not (connection.receive(0.1) or stop.is_set() or time.monotonic() > deadline):
                pass
        except Offline as fault:
            raise InputError(f"camera {name!r} gave no picture: {fault}") from None
