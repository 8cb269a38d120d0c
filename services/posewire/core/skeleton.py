"""COCO17 skeletons, as a source gives them before the gate: in upright source pixels, face included."""

from enum import IntEnum

import numpy as np

NO_TRACK = -1


class Coco(IntEnum):
    """The order of keypoints. Left and right are the person's own."""

    NOSE = 0
    LEFT_EYE = 1
    RIGHT_EYE = 2
    LEFT_EAR = 3
    RIGHT_EAR = 4
    LEFT_SHOULDER = 5
    RIGHT_SHOULDER = 6
    LEFT_ELBOW = 7
    RIGHT_ELBOW = 8
    LEFT_WRIST = 9
    RIGHT_WRIST = 10
    LEFT_HIP = 11
    RIGHT_HIP = 12
    LEFT_KNEE = 13
    RIGHT_KNEE = 14
    LEFT_ANKLE = 15
    RIGHT_ANKLE = 16


SKELETON = np.dtype(
    [
        ("box", "f4", (4,)),  # x1, y1, x2, y2
        ("score", "f4"),  # the box's confidence, 0 to 1
        ("keypoints", "f4", (len(Coco), 3)),  # x, y, confidence 0 to 1; all finite; confidence 0 means not seen
        ("source_track", "i4"),  # the source's own id for this person, or NO_TRACK
        ("carried", "?"),  # repeated from an earlier frame, not inferred from this one
    ],
    align=True,
)


def blank_skeletons(count: int) -> np.ndarray:
    """`count` SKELETON rows with nothing seen and no track, for a source to fill in."""
    skeletons = np.zeros(count, SKELETON)
    skeletons["source_track"] = NO_TRACK
    return skeletons
