"""Messages that wait for the gate, in bounded memory, and the epochs that they are sent in."""

import secrets
import threading
from collections import Counter, deque
from dataclasses import dataclass, field, replace

from posewire.core.limits import MAX_MESSAGE_BYTES
from posewire.core.message import Batch, Message
from posewire.runtime import metrics
from posewire_client.v1.frame_pb2 import Header

CAPACITY_BYTES = 64 * 2**20
_OVERHEAD_BYTES = 1500  # a message's objects, besides its rows
_CALL_BYTES = MAX_MESSAGE_BYTES // 8


def new_epoch() -> int:
    return secrets.randbits(63)


@dataclass
class _Lane:
    """One camera's messages. Those in `offered` may have reached the gate, so they are sent again just as they were."""

    waiting: deque[Message] = field(default_factory=deque)
    offered: deque[Message] = field(default_factory=deque)
    size: int = 0
    first: Message | None = None  # the message that the epoch being sent starts with
    epoch: int = 0
    next_position: int = 0

    def offer(self, room: int) -> None:
        """Move up the next messages that follow each other. After a gap they start an epoch."""
        while self.waiting and room > 0:
            header = self.waiting[0].header
            if not self.first or (header.epoch, header.position) != (self.first.header.epoch, self.next_position):
                if self.offered:
                    return
                self.start_epoch(self.waiting[0])
            self.offered.append(self.waiting.popleft())
            self.next_position = header.position + 1
            room -= _size(self.offered[-1])

    def start_epoch(self, first: Message) -> None:
        self.first, self.epoch = first, new_epoch()

    def addressed(self, message: Message) -> Message:
        """Counted from the start of the epoch being sent."""
        assert self.first
        header, frames = Header(), message.frames.copy()
        header.CopyFrom(message.header)
        header.epoch, header.position = self.epoch, header.position - self.first.header.position
        for sequence, time_us, _ in self.first.frames[:1].tolist():
            header.anchor_us += time_us
            frames["sequence"] -= sequence
            frames["time_us"] -= time_us
        return replace(message, header=header, frames=frames)


class Outbox:
    """When it is full, the camera that holds the most loses its oldest message. `put` never waits for the gate."""

    def __init__(self, capacity: int = CAPACITY_BYTES) -> None:
        self._capacity, self._lock = capacity, threading.Lock()
        self._lanes: dict[str, _Lane] = {}
        self.size = self.count = 0
        self.dropped = Counter[str]()  # messages, by camera

    def put(self, message: Message) -> None:
        with self._lock:
            lane = self._lanes.setdefault(message.header.camera, _Lane())
            lane.waiting.append(message)
            self._account(lane, message, 1)
            while self.size > self._capacity and (lanes := [lane for lane in self._lanes.values() if lane.waiting]):
                fullest = max(lanes, key=lambda lane: lane.size)
                self._drop(fullest, fullest.waiting.popleft(), "outbox_full")

    def offer(self) -> dict[str, Batch]:
        """Each camera's next messages, all of one epoch. They are offered again until `taken` or `give_up`."""
        with self._lock:
            for lane in self._lanes.values():
                while lane.size:
                    if not lane.offered:
                        lane.offer(min(_CALL_BYTES, self._capacity // 4) // len(self._lanes) + 1)
                    if lane.offered[0] is not lane.first or len(lane.offered[0].frames):
                        break
                    self._account(lane, lane.offered.popleft(), -1)  # a bare end would make an epoch with no frame
            return {name: [*map(lane.addressed, lane.offered)] for name, lane in self._lanes.items() if lane.offered}

    def taken(self, camera: str, count: int) -> None:
        with self._lock:
            lane = self._lanes[camera]
            for _ in range(count):
                message = lane.offered.popleft()
                self._account(lane, message, -1)
                if message.header.last and not lane.size:
                    del self._lanes[camera]

    def start_epoch(self, camera: str) -> None:
        """For when the gate has ended the epoch: what it has not taken goes into a new one."""
        with self._lock:
            lane = self._lanes[camera]
            lane.start_epoch(lane.offered[0])

    def give_up(self, camera: str) -> None:
        """Drop the first message on offer."""
        with self._lock:
            lane = self._lanes[camera]
            self._drop(lane, lane.offered.popleft(), "refused")
            lane.waiting.extendleft(reversed(lane.offered))
            lane.offered.clear()
            lane.first = None
            if not lane.size:
                del self._lanes[camera]

    def _drop(self, lane: _Lane, message: Message, reason: str) -> None:
        self._account(lane, message, -1)
        self.dropped[message.header.camera] += 1
        metrics.DROPPED.labels(reason).inc()

    def _account(self, lane: _Lane, message: Message, sign: int) -> None:
        lane.size += sign * _size(message)
        self.size += sign * _size(message)
        self.count += sign


def _size(message: Message) -> int:
    return _OVERHEAD_BYTES + message.frames.nbytes + message.skeletons.nbytes
