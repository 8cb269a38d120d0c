"""Predicts where each track's box will be: a constant-velocity Kalman filter in real time, not in frames.

The middle, width and height are filtered apart. All noise scales with the box, so they share one 2x2 covariance,
kept in units of the box's size.
"""

import numpy as np

from posewire.core.arrays import Array, Record
from posewire.core.kernels import kernel

MOTION = np.dtype(
    [
        ("place", "f8", (4,)),  # the middle's x and y, the width and the height, in pose units
        ("speed", "f8", (4,)),  # the same, each second
        ("place_variance", "f8"),
        ("covariance", "f8"),
        ("speed_variance", "f8"),
    ],
    align=True,
)

# ByteTrack's noise (1/20 and 1/160 of the box each frame), restated for one second at 30 frames a second.
_MEASUREMENT_VARIANCE = (1 / 20) ** 2
_PLACE_DRIFT = 30 * (1 / 20) ** 2
_SPEED_DRIFT = 30 * (30 / 160) ** 2
_FIRST_SPEED_VARIANCE = (10 * 30 / 160) ** 2


@kernel
def _measured(box: Array) -> tuple[float, float, float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, float(box[2] - box[0]), float(box[3] - box[1])


@kernel
def start(motion: Record, box: Array) -> None:
    for axis, value in enumerate(_measured(box)):
        motion["place"][axis] = value
    motion["place_variance"] = 4 * _MEASUREMENT_VARIANCE
    motion["speed_variance"] = _FIRST_SPEED_VARIANCE


@kernel
def predict(motion: Record, seconds: float, lost: bool) -> None:
    """A lost track keeps its size: a box that was shrinking behind a shelf would otherwise vanish."""
    for axis in range(2 if lost else 4):
        motion["place"][axis] += motion["speed"][axis] * seconds
    motion["place_variance"] += seconds * (2 * motion["covariance"] + seconds * motion["speed_variance"] + _PLACE_DRIFT)
    motion["covariance"] += seconds * motion["speed_variance"]
    motion["speed_variance"] += seconds * _SPEED_DRIFT


@kernel
def correct(motion: Record, box: Array) -> None:
    spread = motion["place_variance"] + _MEASUREMENT_VARIANCE
    place_gain, speed_gain = motion["place_variance"] / spread, motion["covariance"] / spread
    for axis, value in enumerate(_measured(box)):
        surprise = value - motion["place"][axis]
        motion["place"][axis] += place_gain * surprise
        motion["speed"][axis] += speed_gain * surprise
    motion["speed_variance"] -= speed_gain * motion["covariance"]
    motion["covariance"] *= 1 - place_gain
    motion["place_variance"] *= 1 - place_gain


@kernel
def corners(motion: Record) -> tuple[float, float, float, float]:
    """The box as x1, y1, x2, y2."""
    place = motion["place"]
    half_width, half_height = max(place[2], 0.0) / 2, max(place[3], 0.0) / 2
    return place[0] - half_width, place[1] - half_height, place[0] + half_width, place[1] + half_height
