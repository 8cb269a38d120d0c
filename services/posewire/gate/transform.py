"""COCO17 skeletons to faceless, rounded poses."""

import numpy as np

from posewire.core.arrays import Array, Record
from posewire.core.kernels import kernel
from posewire.core.message import FRAME, PERCENT, SOURCE_UNITS_PER_PIXEL
from posewire.core.pose import CARRIED, HEAD, INFERRED, JOINTS, POSE, SEEN, SURE, UNITS_PER_PIXEL
from posewire.core.zones import NOWHERE, Areas, area_at
from posewire.gate.checks import TICK_US
from posewire.gate.head import FACE_POINTS, head_direction, head_position


@kernel
def _coordinate(value: float, side: int) -> int:
    """Source units to pose units, at most half a frame outside the frame."""
    pixels = min(max(value / SOURCE_UNITS_PER_PIXEL, -side / 2), 1.5 * side)
    return round(pixels * UNITS_PER_PIXEL)


@kernel
def _place(pose: Record, joint: int, x: float, y: float, percent: int, width: int, height: int) -> None:
    pose["confidence"][joint] = round(percent * SURE / PERCENT)
    placed = pose["confidence"][joint] > 0
    pose["joints"][joint, 0] = _coordinate(x, width) if placed else 0
    pose["joints"][joint, 1] = _coordinate(y, height) if placed else 0


@kernel
def _rebuild(skeleton: Record, pose: Record, width: int, height: int) -> None:
    for edge in range(4):
        pose["box"][edge] = _coordinate(float(skeleton["box"][edge]), height if edge % 2 else width)
    pose["score"] = round(skeleton["score"] * SURE / PERCENT)
    for joint in range(HEAD):
        point = FACE_POINTS + joint
        x, y = float(skeleton["keypoints"][point, 0]), float(skeleton["keypoints"][point, 1])
        _place(pose, joint, x, y, np.int64(skeleton["confidence"][point]), width, height)  # type: ignore[arg-type]
    x, y, percent = head_position(skeleton)
    _place(pose, HEAD, x, y, percent, width, height)
    pose["yaw"], pose["pitch"] = head_direction(skeleton)
    pose["origin"] = CARRIED if skeleton["carried"] else INFERRED
    pose["source_track"] = skeleton["source_track"]


@kernel
def _is_hidden(pose: Record, limits: tuple[Areas, Areas], width: int, height: int) -> bool:
    """True if the box's middle or any joint that is seen lies in a mask, or the middle is outside every area."""
    masks, areas = limits
    wide, high, box = width * UNITS_PER_PIXEL, height * UNITS_PER_PIXEL, pose["box"]
    for joint in range(JOINTS):
        x, y = pose["joints"][joint, 0] / wide, pose["joints"][joint, 1] / high
        if pose["confidence"][joint] >= SEEN and area_at(masks, x, y) != NOWHERE:
            return True
    x, y = (box[0] + box[2]) / 2 / wide, (box[1] + box[3]) / 2 / high
    return area_at(masks, x, y) != NOWHERE or (len(areas) > 0 and area_at(areas, x, y) == NOWHERE)


@kernel
def to_poses(
    frames: Array, skeletons: Array, width: int, height: int, own: tuple[Areas, Areas], revised: tuple[Areas, Areas]
) -> tuple[Array, Array]:
    """New frames and poses, built from checked skeletons. People whom either's masks and areas hide are left out."""
    rebuilt, poses = np.zeros(len(frames), FRAME), np.zeros(len(skeletons), POSE)
    row = kept = 0
    for index in range(len(frames)):
        frame = rebuilt[index]
        frame["sequence"] = frames[index]["sequence"]
        frame["time_us"] = frames[index]["time_us"] // TICK_US * TICK_US
        for _ in range(frames[index]["people"]):
            pose = poses[kept]
            _rebuild(skeletons[row], pose, width, height)
            row += 1
            if not (_is_hidden(pose, own, width, height) or _is_hidden(pose, revised, width, height)):
                frame["people"] += 1
                kept += 1
    return rebuilt, poses[:kept]
