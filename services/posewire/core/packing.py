"""Cuts a recording into the messages that a source sends to the gate."""

from collections.abc import Iterator

import numpy as np

from posewire.core.arrays import Array
from posewire.core.errors import InputError
from posewire.core.kernels import kernel
from posewire.core.limits import MAX_FRAMES, MAX_SIDE
from posewire.core.message import FRAME, MESSAGE_US, PACKED_SKELETON, PERCENT, SOURCE_UNITS_PER_PIXEL, Batch, Message
from posewire.core.recording import Frame, Recording
from posewire.core.skeleton import SKELETON
from posewire_client.v1.frame_pb2 import Header


def pack(recording: Recording, site: str) -> Iterator[Message]:
    """The recording's messages, the final one marked last.

    On a fault in the recording, the frames before it are sent and the epoch is ended before the error is raised.
    A recording with no frames gives no message, so it replaces nothing.
    """
    packer = Packer(site, recording.camera, recording.epoch, recording.anchor_us)
    try:
        for frame in recording.frames:
            yield from packer.add(frame)
    except InputError:
        yield from packer.end()
        raise
    yield from packer.end()


class Packer:
    """One epoch's messages, for a source that hands over its frames as they come."""

    def __init__(self, site: str, camera: str, epoch: int, anchor_us: int) -> None:
        self._next = Header(site=site, camera=camera, epoch=epoch, anchor_us=anchor_us)
        self._waiting: list[Frame] = []
        self._due_us, self._size = MESSAGE_US, (0, 0)

    def add(self, frame: Frame) -> Batch:
        """The messages that this frame completes."""
        size = frame.width, frame.height
        ready = [self._message(last=False)] if self._waiting and size != self._size else []
        self._waiting.append(frame)
        self._size = size
        if frame.time_us >= self._due_us or len(self._waiting) == MAX_FRAMES:
            ready.append(self._message(last=False))
            self._due_us = frame.time_us + MESSAGE_US
        return ready

    @staticmethod
    def warm() -> None:
        """Compile or load the kernel now, so that no live frame waits for it."""
        Packer("", "", 0, 0)._message(last=True)

    def end(self) -> Batch:
        return [self._message(last=True)] if self._next.position or self._waiting else []

    def _message(self, *, last: bool) -> Message:
        header = Header(last=last, width=self._size[0], height=self._size[1])
        header.MergeFrom(self._next)
        frames, self._waiting = self._waiting, []
        self._next.position += 1
        columns = np.array([(frame.sequence, frame.time_us, len(frame.skeletons)) for frame in frames], FRAME)
        # np.concatenate spends longer comparing row types than copying rows.
        skeletons = np.frombuffer(b"".join(frame.skeletons.tobytes() for frame in frames), SKELETON)
        return Message(header, frames=columns, skeletons=_to_fixed_point(skeletons))


@kernel
def _units(pixels: float) -> int:
    return round(min(max(pixels, -MAX_SIDE), 2 * MAX_SIDE) * SOURCE_UNITS_PER_PIXEL)


@kernel
def _to_fixed_point(skeletons: Array) -> Array:
    packed = np.zeros(len(skeletons), PACKED_SKELETON)
    for row in range(len(skeletons)):
        given, out = skeletons[row], packed[row]
        for edge in range(4):
            out["box"][edge] = _units(given["box"][edge])
        for point in range(len(out["confidence"])):
            out["keypoints"][point, 0] = _units(given["keypoints"][point, 0])
            out["keypoints"][point, 1] = _units(given["keypoints"][point, 1])
            out["confidence"][point] = round(given["keypoints"][point, 2] * PERCENT)
        out["score"] = round(given["score"] * PERCENT)
        out["source_track"] = given["source_track"]
        out["carried"] = given["carried"]
    return packed
