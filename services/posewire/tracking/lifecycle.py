"""Starts, continues and ends one camera's tracks, frame by frame."""

import numpy as np

from posewire.core.arrays import Array, Record
from posewire.core.kernels import kernel
from posewire.core.limits import MAX_FRAMES, MAX_PEOPLE
from posewire.core.message import MESSAGE_US
from posewire.core.pose import JOINTS, POSE, TRACK
from posewire.core.roster import TRACK_TIMEOUT_US, grown
from posewire.core.skeleton import NO_TRACK
from posewire.tracking.assignment import UNMATCHED
from posewire.tracking.matching import match
from posewire.tracking.motion import MOTION, correct, predict, start
from posewire.tracking.smoothing import fill, steady

MAX_TRACKS = 4 * MAX_PEOPLE  # live and lost; beyond it, no track starts

LIVE_TRACK = np.dtype(
    [
        ("track", "i8"),  # 0 until a second frame confirms it
        ("seen_us", "i8"),
        ("missed", "i8"),  # frames since then
        ("missed_us", "i8"),  # the first of those frames
        ("motion", MOTION),
        ("joints", "f8", (JOINTS, 2)),
        ("joint_speeds", "f8", (JOINTS, 2)),
        ("pose", POSE),  # the latest, as it was given out
    ],
    align=True,
)
ROW = np.dtype([("frame", "i8"), ("pose", POSE), ("track", TRACK)], align=True)  # frame: an index into those held
CLOCK = np.dtype([("time_us", "i8"), ("tracks", "i8")])  # the latest frame, and how many ids were given


@kernel
def _add_row(rows: Array, count: int, frame: int, track: Record, pose: Record) -> Array:
    if count == len(rows):
        rows = grown(rows, 2 * count + 16)
    rows[count]["frame"], rows[count]["pose"], rows[count]["track"]["track"] = frame, pose, track["track"]
    return rows


@kernel
def _can_fill(track: Record, time_us: int) -> bool:
    """Whether a pose at this time would fill the track's gap. A longer one would have to wait two messages."""
    return bool(0 < track["missed"] < MAX_FRAMES and time_us - track["missed_us"] <= MESSAGE_US)


@kernel
def _expire(tracks: Array, time_us: int) -> int:
    """Move the tracks that go on to the front, and count them."""
    kept = 0
    for index in range(len(tracks)):
        track = tracks[index]
        if time_us - track["seen_us"] <= TRACK_TIMEOUT_US and (track["track"] != 0 or track["missed"] == 0):
            tracks[kept] = track
            kept += 1
    return kept


@kernel
def follow(
    tracks: Array,
    clock: Record,
    frames: Array,
    first: int,
    poses: Array,
    rows: Array,
    strong_score: float,
    start_score: float,
) -> tuple[Array, Array]:
    """Take the poses of `frames[first:]`. Earlier frames were held back, and `rows` is their output so far.

    Returns the live tracks and all the output rows, which are not yet in frame order.
    """
    count, filled, taken = len(tracks), len(rows), 0
    tracks, rows = grown(tracks, count), grown(rows, filled + len(poses))
    before, blank = np.zeros(1, POSE), np.zeros(1, LIVE_TRACK)
    for frame in range(first, len(frames)):
        time_us, people = frames[frame]["time_us"], poses[taken : taken + frames[frame]["people"]]
        seconds = max(time_us - clock["time_us"], 0) / 1e6
        clock["time_us"], taken = time_us, taken + len(people)
        count = _expire(tracks[:count], time_us)
        for track in tracks[:count]:
            predict(track["motion"], seconds, track["missed"] > 0)
        track_of, contested = match(tracks[:count], people, seconds, strong_score)

        for person, pose in enumerate(people):
            is_new = track_of[person] == UNMATCHED
            if is_new:
                if (pose["score"] < start_score and pose["source_track"] == NO_TRACK) or count == MAX_TRACKS:
                    continue
                if count == len(tracks):
                    tracks = grown(tracks, 2 * count + 4)
                tracks[count], track_of[person], count = blank[0], count, count + 1
            track = tracks[track_of[person]]
            before[0], before_us = track["pose"], track["seen_us"]
            if is_new:
                start(track["motion"], pose["box"])
            else:
                correct(track["motion"], pose["box"])
            steady(track, pose, max(time_us - before_us, 1) / 1e6)

            if track["track"] == 0 and (not is_new or pose["source_track"] != NO_TRACK):
                clock["tracks"] += 1
                track["track"] = clock["tracks"]
                if not is_new:
                    rows, filled = _add_row(rows, filled, frame - 1, track, before[0]), filled + 1
            if _can_fill(track, time_us) and track["missed"] <= frame:
                for gap in range(frame - track["missed"], frame):
                    rows, filled = _add_row(rows, filled, gap, track, before[0]), filled + 1
                    share = (frames[gap]["time_us"] - before_us) / (time_us - before_us)
                    fill(rows[filled - 1]["pose"], track["pose"], share)
                    rows[filled - 1]["track"]["contested"] = contested[person]
            if track["track"] != 0:
                rows, filled = _add_row(rows, filled, frame, track, track["pose"]), filled + 1
                rows[filled - 1]["track"]["contested"] = contested[person]
            track["seen_us"], track["missed"] = time_us, 0

        for track in tracks[:count]:
            if track["seen_us"] != time_us:
                track["missed_us"] = track["missed_us"] if track["missed"] else time_us
                track["missed"] += 1
    return tracks[:count], rows[:filled]


@kernel
def frames_to_hold(tracks: Array, time_us: int) -> int:
    """How many of the latest frames a later one could still add a row to."""
    held = 0
    for track in tracks:
        if track["track"] == 0:
            held = max(held, 1 if track["missed"] == 0 else 0)
        elif _can_fill(track, time_us + 1):
            held = max(held, track["missed"])
    return held
