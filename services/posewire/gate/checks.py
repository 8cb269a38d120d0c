"""What a source's message must satisfy. No error quotes its content, which could be anything."""

from posewire.core.arrays import Array
from posewire.core.errors import InputError
from posewire.core.kernels import kernel
from posewire.core.limits import MAX_FRAMES, MAX_PEOPLE, MAX_TIME_US
from posewire.core.message import PERCENT, Message
from posewire.core.skeleton import NO_TRACK
from posewire.core.wire import check_header

TICK_US = 1000  # times are rounded down to this

_FAULTS = (
    "",
    "frame numbers must rise from 0",
    "frame times must rise from 0, by at least 1 ms a frame, and stay under ten years",
    f"a frame has more than {MAX_PEOPLE} people",
    "a confidence is not from 0 to 100 percent",
    "a box's x2 or y2 is less than its x1 or y1",
    "a source track id is below -1",
    "two people in one frame have the same track id",
)


def check(message: Message, after_sequence: int, after_us: int) -> None:
    """Raise InputError unless the message is within the schema and its frames follow the given one."""
    header = message.header
    check_header(header)
    if len(message.frames) > MAX_FRAMES:
        raise InputError(f"a message has more than {MAX_FRAMES} frames")
    if len(message.frames) == 0 and not header.last:
        raise InputError("only an epoch's last message may have no frames")
    if fault := _first_fault(message.frames, message.skeletons, after_sequence, after_us):
        raise InputError(_FAULTS[fault])


@kernel
def _first_fault(frames: Array, skeletons: Array, sequence: int, time_us: int) -> int:
    """An index into _FAULTS."""
    first = 0
    for frame in frames:
        if frame["sequence"] <= sequence:
            return 1
        if frame["time_us"] // TICK_US <= time_us // TICK_US or frame["time_us"] > MAX_TIME_US:
            return 2
        if frame["people"] > MAX_PEOPLE:
            return 3
        sequence, time_us = frame["sequence"], frame["time_us"]
        for row in range(first, first + frame["people"]):
            skeleton = skeletons[row]
            if not 0 <= skeleton["score"] <= PERCENT:
                return 4
            for confidence in skeleton["confidence"]:
                if not 0 <= confidence <= PERCENT:
                    return 4
            if skeleton["box"][2] < skeleton["box"][0] or skeleton["box"][3] < skeleton["box"][1]:
                return 5
            if skeleton["source_track"] < NO_TRACK:
                return 6
            for other in range(first, row):
                if NO_TRACK != skeleton["source_track"] == skeletons[other]["source_track"]:
                    return 7
        first += frame["people"]
    return 0
