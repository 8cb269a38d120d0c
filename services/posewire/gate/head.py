"""Reduces five face keypoints to one position and a coarse direction, from which no face can be rebuilt."""

import math

from posewire.core.arrays import Record
from posewire.core.kernels import kernel
from posewire.core.message import PERCENT
from posewire.core.pose import SEEN, SURE
from posewire.core.skeleton import Coco
from posewire_client.v1 import pose_pb2

FACE_POINTS = 5
_NOSE, _LEFT_EYE, _RIGHT_EYE, _LEFT_EAR, _RIGHT_EAR = (int(point) for point in list(Coco)[:FACE_POINTS])
_SEEN_PERCENT = SEEN * PERCENT // SURE
_UNKNOWN = 0
_TOWARD = int(pose_pb2.YAW_TOWARD)
_UP, _LEVEL, _DOWN = int(pose_pb2.PITCH_UP), int(pose_pb2.PITCH_LEVEL), int(pose_pb2.PITCH_DOWN)
_NOSE_DEPTH = 0.7  # from the line between the ears to the nose, as a share of that line


@kernel
def head_position(skeleton: Record) -> tuple[float, float, int]:
    """The face points' mean, weighted by confidence, and the highest of those confidences."""
    x, y, total, surest = 0.0, 0.0, 0, 0
    for point in range(FACE_POINTS):
        confidence = skeleton["confidence"][point]
        x += float(skeleton["keypoints"][point, 0]) * confidence
        y += float(skeleton["keypoints"][point, 1]) * confidence
        total += confidence
        surest = max(surest, confidence)
    return x / max(total, 1), y / max(total, 1), surest


@kernel
def _seen(skeleton: Record, point: int) -> bool:
    return bool(skeleton["confidence"][point] >= _SEEN_PERCENT)


@kernel
def _yaw(eighths: int) -> int:
    """Eighths of a turn from facing the camera, positive toward the picture's right, as a Yaw."""
    return _TOWARD + eighths % 8


@kernel
def head_direction(skeleton: Record) -> tuple[int, int]:
    """Yaw and Pitch, from which points are seen and where the nose is against the ears."""
    points = skeleton["keypoints"]
    left, right = _seen(skeleton, _LEFT_EAR), _seen(skeleton, _RIGHT_EAR)
    both_eyes = _seen(skeleton, _LEFT_EYE) and _seen(skeleton, _RIGHT_EYE)
    if not _seen(skeleton, _NOSE):
        if left and right:
            return _yaw(4 if points[_LEFT_EAR, 0] < points[_RIGHT_EAR, 0] else 0), _UNKNOWN
        return _yaw(-3) if left else _yaw(3) if right else _UNKNOWN, _UNKNOWN
    if not (left or right):
        return _yaw(0) if both_eyes else _UNKNOWN, _UNKNOWN
    one, other = _LEFT_EAR if left else _RIGHT_EAR, _RIGHT_EAR if right else _LEFT_EAR
    aside = float(points[_NOSE, 0]) - (float(points[one, 0]) + points[other, 0]) / 2
    below = float(points[_NOSE, 1]) - (float(points[one, 1]) + points[other, 1]) / 2
    toward = _NOSE_DEPTH * (float(points[one, 0]) - points[other, 0])
    if left and right:
        eighths = round(math.atan2(aside, toward) * 4 / math.pi)
    else:
        eighths = (1 if aside > 0 else -1) * (1 if both_eyes else 2)
    tilt = math.degrees(math.atan2(below, math.hypot(aside, toward)))
    return _yaw(eighths), _DOWN if tilt > 40 else _UP if tilt < -5 else _LEVEL
