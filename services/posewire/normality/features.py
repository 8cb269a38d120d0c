"""Describes each pose as four parts: each arm, the two hands together, and the head and trunk.

Every feature is relative to the torso and unchanged by a mirror. Legs are left out: shelves hide them, and a limp
or a wheelchair should not count.
"""

import math

import numpy as np

from posewire.core.arrays import Array, Record
from posewire.core.body import SMALLEST_TORSO, arm_seen, facing, relative, seen, torso_of
from posewire.core.kernels import kernel
from posewire.core.message import Message
from posewire.core.pose import ELBOW, HEAD, WRIST
from posewire.core.roster import enrol, retire
from posewire.core.stage import State
from posewire_client.v1 import score_pb2

FEATURES = 6
KIND_OF_PART = (0, 0, 1, 2)  # both arms share one distribution
PARTS, KINDS = len(KIND_OF_PART), 3
_HANDS, _TRUNK = 2, 3
_HIPS_POINT, _HEAD_POINT = 2, 3  # points 0 and 1 are the wrists

_TOO_SMALL, _HIDDEN = int(score_pb2.UNSCORED_TOO_SMALL), int(score_pb2.UNSCORED_HIDDEN)
_RECENT_SECONDS = 0.3
_LONGEST_STEP_SECONDS = 0.6
_JITTER = 0.15  # torso lengths a second that a pose model shows for someone at rest

_POINT = np.dtype([("known", "i8"), ("time_us", "i8"), ("place", "f8", (2,)), ("lead", "f8", (2,))])
MOVER = np.dtype([("track", "i8"), ("started", "i8"), ("seen_us", "i8"), ("level", "f8"), ("points", _POINT, (4,))])
DESCRIPTION = np.dtype(
    [
        ("features", "f8", (PARTS, FEATURES)),
        ("visible", "i8", (PARTS,)),
        ("unscored", "i8"),
        ("mover", "i8"),  # the row in the roster
        ("seconds", "f8"),  # since the track's pose before
    ]
)


def describe(state: State, message: Message) -> Array:
    """A DESCRIPTION for each pose. Enrols new tracks in `state["movers"]`."""
    state["movers"], descriptions = _describe(
        state["movers"], message.each_row("time_us"), message.poses, message.tracks
    )
    return descriptions


def retire_movers(state: State, message: Message) -> None:
    state["movers"], _ = retire(state["movers"], message.frames, message.header.last)


@kernel
def _log_speed(point: Record, x: float, y: float, time_us: int, unit: float) -> float:
    """How fast a point has moved lately, from its lead over its own running mean: exact at any frame rate."""
    seconds = (time_us - point["time_us"]) / 1e6
    place, lead = point["place"], point["lead"]
    if point["known"] and 0 < seconds <= _LONGEST_STEP_SECONDS:
        kept = math.exp(-seconds / _RECENT_SECONDS)
        gain = (1 - kept) / seconds / unit
        lead[0], lead[1] = kept * lead[0] + gain * (x - place[0]), kept * lead[1] + gain * (y - place[1])
    else:
        lead[0] = lead[1] = 0.0
    point["known"], point["time_us"], place[0], place[1] = 1, time_us, x, y
    return math.log(_JITTER + math.sqrt(lead[0] ** 2 + lead[1] ** 2))


@kernel
def _set(out: Record, part: int, values: tuple[float, float, float, float, float, float]) -> None:
    out["visible"][part] = 1
    for index, value in enumerate(values):
        out["features"][part, index] = value


@kernel
def _describe_pose(mover: Record, pose: Record, time_us: int, out: Record) -> None:
    torso, points = torso_of(pose), mover["points"]
    if torso.length < SMALLEST_TORSO or not (arm_seen(pose, 0) or arm_seen(pose, 1)):
        out["unscored"] = _TOO_SMALL if 0 < torso.length < SMALLEST_TORSO else _HIDDEN
        return
    turn = facing(pose, torso)
    pace = _log_speed(points[_HIPS_POINT], torso.x, torso.y, time_us, torso.length)
    for side in range(2):
        if arm_seen(pose, side):
            across, up = relative(pose, torso, WRIST + side)
            elbow_across, elbow_up = relative(pose, torso, ELBOW + side)
            speed = _log_speed(points[side], across, up, time_us, 1.0)
            _set(out, side, (across, up, elbow_across, elbow_up, turn, speed))
    if out["visible"][0] and out["visible"][1]:
        left, right = out["features"][0], out["features"][1]
        apart, aside = left[0] + right[0], abs(left[0] - right[0])
        _set(out, _HANDS, (apart, aside, (left[1] + right[1]) / 2, abs(left[1] - right[1]), turn, pace))
    if seen(pose, HEAD):
        across, up = relative(pose, torso, HEAD)
        speed = _log_speed(points[_HEAD_POINT], across, up, time_us, 1.0)
        _set(out, _TRUNK, (abs(across), up, abs(math.atan2(torso.up_x, -torso.up_y)), speed, turn, pace))


@kernel
def _describe(movers: Array, times_us: Array, poses: Array, tracks: Array) -> tuple[Array, Array]:
    movers, rows = enrol(movers, tracks)
    descriptions = np.zeros(len(poses), DESCRIPTION)
    for index in range(len(poses)):
        mover, out, time_us = movers[rows[index]], descriptions[index], times_us[index]
        out["mover"] = rows[index]
        out["seconds"] = min((time_us - mover["seen_us"]) / 1e6, _LONGEST_STEP_SECONDS) if mover["started"] else 0.0
        mover["started"], mover["seen_us"] = 1, time_us
        _describe_pose(mover, poses[index], time_us, out)
    return movers, descriptions
