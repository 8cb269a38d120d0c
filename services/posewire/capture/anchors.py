"""What both runtimes share: which anchors are worth reading, and how their raw values become skeletons."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.arrays import Array
from posewire.core.limits import MAX_PEOPLE
from posewire.core.skeleton import Coco, blank_skeletons

KEYPOINT_VALUES = 3 * len(Coco)
FAINT = 0.15  # the lowest score that a network gives: too low to report, but worth a closer look
_AROUND = np.ones((3, 3), np.uint8)

Branch = Callable[[int, Array, Array], Array]  # from a level, rows and columns to (anchors, 4 * bins + 51) raw values


class Peak(NamedTuple):
    logit: float
    level: int
    row: int
    column: int
    stride: float  # canvas pixels between this level's anchors

    def is_beside(self, other: "Peak") -> bool:
        reach = max(self.stride, other.stride)
        return (
            abs((self.column + 0.5) * self.stride - (other.column + 0.5) * other.stride) <= reach
            and abs((self.row + 0.5) * self.stride - (other.row + 0.5) * other.stride) <= reach
        )


def read_skeletons(logits: Sequence[Array], canvas_height: int, branch: Branch) -> Array:
    """SKELETON rows in canvas pixels, given each level's (rows, columns) logits. `branch` runs only at peaks."""
    peaks = _peaks(logits, canvas_height)
    if not peaks:
        return blank_skeletons(0)
    raw = []
    for level, group in groupby(peaks, lambda peak: peak.level):
        rows, columns = np.array([(peak.row, peak.column) for peak in group]).T
        raw.append(branch(level, rows, columns))
    return _decode(np.concatenate(raw), peaks)


def _peaks(logits: Sequence[Array], canvas_height: int) -> list[Peak]:
    """Level by level, the anchors that score at least FAINT and top their neighbours, on their level and on others.

    Those neighbours see the same person, and suppression would drop them after they had been paid for.
    """
    peaks = []
    for level, scores in enumerate(logits):
        rows, columns = np.nonzero(scores >= np.maximum(cv2.dilate(scores, _AROUND), math.log(FAINT / (1 - FAINT))))
        places = zip(scores[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True)
        peaks += [Peak(logit, level, row, column, canvas_height / len(scores)) for logit, row, column in places]
    kept: list[Peak] = []
    for peak in sorted(peaks, reverse=True)[: 2 * MAX_PEOPLE]:
        if not any(map(peak.is_beside, kept)):
            kept.append(peak)
    return sorted(kept, key=lambda peak: peak.level)


def _decode(raw: Array, peaks: list[Peak]) -> Array:
    """Each side of a box is one distance (YOLO26) or a distribution over distances, in strides from the anchor.

    Decoding outside the graph keeps coordinates in float32 when the network runs in 16 bits.
    """
    count = len(raw)
    sides = raw[:, :-KEYPOINT_VALUES].reshape(count, 4, -1)
    if sides.shape[2] > 1:
        odds = np.exp(sides - sides.max(2, keepdims=True))
        sides = (odds * np.arange(sides.shape[2])).sum(2, keepdims=True) / odds.sum(2, keepdims=True)
    table = np.array(peaks)
    logits, centres, strides = table[:, 0], table[:, [3, 2]] + 0.5, table[:, 4:]
    keypoints = raw[:, -KEYPOINT_VALUES:].reshape(count, -1, 3)
    skeletons = blank_skeletons(count)
    skeletons["box"][:, :2] = (centres - sides[:, :2, 0]) * strides
    skeletons["box"][:, 2:] = (centres + sides[:, 2:, 0]) * strides
    skeletons["score"] = sigmoid(logits)
    skeletons["keypoints"][..., :2] = (keypoints[..., :2] + centres[:, None]) * strides[:, None]
    skeletons["keypoints"][..., 2] = sigmoid(keypoints[..., 2])
    return skeletons


def sigmoid(values: Array) -> Array:
    result: Array = 0.5 + 0.5 * np.tanh(0.5 * values)
    return result
