"""What both runtimes share: which anchors are worth reading, and how their raw values become skeletons."""

import math

import cv2
import numpy as np

from posewire.core.arrays import Array
from posewire.core.limits import MAX_PEOPLE
from posewire.core.skeleton import Coco, blank_skeletons

KEYPOINT_VALUES = 3 * len(Coco)
FAINT = 0.1  # the lowest score that a network gives: too low to report, but worth a closer look


def peaks(logits: Array) -> tuple[Array, Array]:
    """Rows and columns of the anchors in a (rows, columns) map that score at least FAINT and top their neighbours.

    The anchors around a peak see the same person, and suppression would drop them after they had been paid for.
    """
    rows, columns = np.nonzero((logits >= math.log(FAINT / (1 - FAINT))) & (logits >= cv2.dilate(logits, None)))
    best = np.argsort(-logits[rows, columns], kind="stable")[:MAX_PEOPLE]
    return rows[best], columns[best]


def decode(raw: Array, logits: Array, rows: Array, columns: Array, stride: float) -> Array:
    """SKELETON rows in canvas pixels, from (anchors, 4 * bins + 51) raw values at those places in the `logits` map.

    Each side of a box is one distance (YOLO26) or a distribution over distances. All are in strides from the anchor's
    centre. Decoding outside the graph keeps coordinates in float32 when the network runs in 16 bits.
    """
    count = len(raw)
    sides = raw[:, :-KEYPOINT_VALUES].reshape(count, 4, -1)
    if sides.shape[2] > 1:
        odds = np.exp(sides - sides.max(2, keepdims=True))
        sides = (odds * np.arange(sides.shape[2])).sum(2, keepdims=True) / odds.sum(2, keepdims=True)
    centres = np.stack([columns, rows], 1) + 0.5
    keypoints = raw[:, -KEYPOINT_VALUES:].reshape(count, -1, 3)
    skeletons = blank_skeletons(count)
    skeletons["box"][:, :2] = (centres - sides[:, :2, 0]) * stride
    skeletons["box"][:, 2:] = (centres + sides[:, 2:, 0]) * stride
    skeletons["score"] = sigmoid(logits[rows, columns])
    skeletons["keypoints"][..., :2] = (keypoints[..., :2] + centres[:, None]) * stride
    skeletons["keypoints"][..., 2] = sigmoid(keypoints[..., 2])
    return skeletons


def sigmoid(values: Array) -> Array:
    result: Array = 0.5 + 0.5 * np.tanh(0.5 * values)
    return result
