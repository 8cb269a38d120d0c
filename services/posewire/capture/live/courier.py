"""Takes what the cameras saw to the gate, on a thread of its own, so that capture never waits for it."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from itertools import chain

from posewire.capture.live.outbox import Outbox, new_epoch
from posewire.capture.live.tray import Epoch
from posewire.capture.live.watch import Seen
from posewire.core.errors import EpochError, InputError, Unavailable
from posewire.core.message import Batch
from posewire.core.packing import Packer
from posewire.runtime import metrics
from posewire.runtime.health import Pulse

PATIENCE_SECONDS = 120  # for the gate to learn of a new camera, before its messages are dropped
_RETRY_SECONDS = 1
_LINGER_SECONDS = 0.05
_DRAIN_SECONDS = 10
_log = logging.getLogger(__name__)


class Courier:
    """A camera that the gate refuses waits its turn apart, and holds up no other."""

    def __init__(
        self, site: str, take: Callable[[Batch], None], outbox: Outbox, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._site, self._take, self._clock = site, take, clock
        self.outbox, self.pulse = outbox, Pulse("gate")
        self._packers: dict[Epoch, Packer] = {}
        self._refused: dict[str, tuple[float, float]] = {}  # by camera: since when, and when to try again
        self._call_at = 0.0
        Packer.warm()

    def carry(self, rounds: Iterable[list[Seen]]) -> None:
        """Send every round, and at their end give the gate a little longer to take the rest."""
        done = threading.Event()
        sender = threading.Thread(target=self._send_until, args=[done], name="courier", daemon=True)
        sender.start()
        try:
            for seen in rounds:
                if not sender.is_alive():
                    raise RuntimeError("sending to the gate has stopped")
                self.post(seen)
        finally:
            done.set()
            sender.join(_DRAIN_SECONDS)
            if self.outbox.count:
                _log.warning("The gate did not take the last %d messages", self.outbox.count)

    def post(self, seen: list[Seen]) -> None:
        for epoch, frame in seen:
            if epoch not in self._packers:
                self._packers[epoch] = Packer(self._site, epoch.camera, new_epoch(), epoch.anchor_us)
            for message in self._packers[epoch].add(frame) if frame else self._packers.pop(epoch).end():
                self.outbox.put(message)

    def send(self) -> bool:
        """One try. True if it had anything to send and the gate answered."""
        now, offers = self._clock(), self.outbox.offer()
        self._refused = {camera: times for camera, times in self._refused.items() if camera in offers}
        welcome = {camera: batch for camera, batch in offers.items() if camera not in self._refused}
        apart = {camera: offers[camera] for camera, (_, retry_at) in self._refused.items() if now >= retry_at}
        try:
            if welcome or now >= self._call_at:  # an empty call keeps the gate's health known
                self._call_at = now + _RETRY_SECONDS
                apart |= self._send_together(welcome)
                self.pulse.beat()
            for camera, batch in apart.items():
                self._send_apart(camera, batch)
        except Unavailable as error:
            self.pulse.fail(error)
            return False
        return bool(welcome or apart)

    def _send_until(self, done: threading.Event) -> None:
        while not done.wait(_LINGER_SECONDS if self.pulse else _RETRY_SECONDS / 4):
            self.send()
        while self.send():
            pass

    def _send_together(self, offers: dict[str, Batch]) -> dict[str, Batch]:
        """Returns them all if one was refused, since the gate does not say which."""
        try:
            self._take(list(chain(*offers.values())))
        except Unavailable:
            raise
        except InputError:
            return offers
        for camera, batch in offers.items():
            self._note_taken(camera, batch)
        return {}

    def _send_apart(self, camera: str, batch: Batch) -> None:
        """One message a call, so that none that the gate has is sent again in a new epoch."""
        try:
            for message in batch:
                self._take([message])
                self._note_taken(camera, [message])
        except Unavailable:
            raise
        except EpochError:
            self.outbox.start_epoch(camera)
        except InputError as error:
            now = self._clock()
            if camera not in self._refused:
                _log.warning("The gate refuses camera %s: %s", camera, error)
            since, _ = self._refused.get(camera, (now, now))
            self._refused[camera] = since, now + _RETRY_SECONDS
            if now - since > PATIENCE_SECONDS:
                self.outbox.give_up(camera)
                self._refused[camera] = since, now

    def _note_taken(self, camera: str, batch: Batch) -> None:
        self.outbox.taken(camera, len(batch))
        self._refused.pop(camera, None)
        metrics.count(batch)
