"""Cuts a recording into the messages that a source sends to the gate."""

from collections.abc import Iterator

import numpy as np

from posewire.core.arrays import Array
from posewire.core.errors import InputError
from posewire.core.kernels import kernel
from posewire.core.limits import MAX_FRAMES, MAX_SIDE
from posewire.core.message import FRAME, MESSAGE_US, PACKED_SKELETON, PERCENT, SOURCE_UNITS_PER_PIXEL, Message
from posewire.core.recording import Frame, Recording
from posewire.core.skeleton import SKELETON
from posewire_client.v1.frame_pb2 import Header


def pack(recording: Recording, site: str) -> Iterator[Message]:
    """The recording's messages, the final one marked last.

    On a fault in the recording, the frames before it are sent and the epoch is ended before the error is raised.
    A recording with no frames gives no message, so it replaces nothing.
    """
    position, size = 0, (0, 0)

    def message(frames: list[Frame], *, last: bool) -> Message:
        header = Header(site=site, camera=recording.camera, epoch=recording.epoch, anchor_us=recording.anchor_us)
        header.position, header.last = position, last
        header.width, header.height = size
        columns = np.array([(frame.sequence, frame.time_us, len(frame.skeletons)) for frame in frames], FRAME)
        # np.concatenate spends longer comparing row types than copying rows.
        skeletons = np.frombuffer(b"".join(frame.skeletons.tobytes() for frame in frames), SKELETON)
        return Message(header, frames=columns, skeletons=_to_fixed_point(skeletons))

    waiting: list[Frame] = []
    due_us, fault = MESSAGE_US, None
    try:
        for frame in recording.frames:
            if waiting and (frame.width, frame.height) != size:
                yield message(waiting, last=False)
                position, waiting = position + 1, []
            waiting.append(frame)
            size = frame.width, frame.height
            if frame.time_us >= due_us or len(waiting) == MAX_FRAMES:
                yield message(waiting, last=False)
                position, waiting, due_us = position + 1, [], frame.time_us + MESSAGE_US
    except InputError as error:
        fault = error
    if position or waiting:
        yield message(waiting, last=True)
    if fault:
        raise fault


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
