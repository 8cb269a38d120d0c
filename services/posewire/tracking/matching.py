"""Pairs one frame's poses with predicted tracks, in ByteTrack's rounds (Zhang et al. 2022)."""

import numpy as np

from posewire.core.arrays import Array
from posewire.core.kernels import kernel
from posewire.core.pose import SURE
from posewire.core.skeleton import NO_TRACK
from posewire.tracking.assignment import UNMATCHED, assign
from posewire.tracking.motion import corners

# For each round: are the poses strong, are the tracks confirmed, and the least overlap that makes a pair.
_ROUNDS = ((True, True, 0.2), (False, True, 0.4), (True, False, 0.3))
_WEAKEST_SCORE = SURE // 10
_BOX_GROWTH_PER_SECOND = 2.5  # in box sizes; between slow frames, a walker's boxes would not overlap at all
_CONTESTED_OVERLAP = 0.5
_CONTESTED_MARGIN = 0.1


@kernel
def _overlap(predicted: tuple[float, float, float, float], box: Array, growth: float) -> float:
    """Intersection over union, after each box has grown by `growth` of its size on every side."""
    ax1, ay1, ax2, ay2 = predicted
    a_x, b_x = (ax2 - ax1) * growth, (box[2] - box[0]) * growth
    wide = min(ax2 + a_x, box[2] + b_x) - max(ax1 - a_x, box[0] - b_x)
    if wide <= 0:
        return 0.0
    a_y, b_y = (ay2 - ay1) * growth, (box[3] - box[1]) * growth
    high = min(ay2 + a_y, box[3] + b_y) - max(ay1 - a_y, box[1] - b_y)
    if high <= 0:
        return 0.0
    both = ((ax2 - ax1) * (ay2 - ay1) + float(box[2] - box[0]) * (box[3] - box[1])) * (1 + 2 * growth) ** 2
    return float(wide * high / (both - wide * high))


@kernel
def match(tracks: Array, poses: Array, seconds: float, strong_score: float) -> tuple[Array, Array]:
    """Each pose's row in `tracks`, or UNMATCHED, and whether another track fitted it nearly as well.

    A pose with a source's id joins only the track with that id.
    """
    growth = min(_BOX_GROWTH_PER_SECOND * seconds, 0.6)
    overlaps = np.zeros((len(poses), len(tracks)))
    track_of, taken = np.full(len(poses), UNMATCHED), np.full(len(tracks), 0)
    for track in range(len(tracks)):
        source, predicted = tracks[track]["pose"]["source_track"], corners(tracks[track]["motion"])
        for pose in range(len(poses)):
            if poses[pose]["source_track"] == source == NO_TRACK:
                overlaps[pose, track] = _overlap(predicted, poses[pose]["box"], growth)
            elif poses[pose]["source_track"] == source:
                track_of[pose], taken[track] = track, 1

    gain = np.zeros(overlaps.shape)
    for strong, confirmed, least in _ROUNDS:
        pairs = 0
        for pose in range(len(poses)):
            score = poses[pose]["score"]
            waiting = track_of[pose] == UNMATCHED and (score >= strong_score) == strong and score >= _WEAKEST_SCORE
            for track in range(len(tracks)):
                gain[pose, track] = 0.0
                if not waiting or overlaps[pose, track] <= least or taken[track]:
                    continue
                if (tracks[track]["track"] != 0) == confirmed and (strong or tracks[track]["missed"] == 0):
                    gain[pose, track] = (overlaps[pose, track] - least) * score
                    pairs += 1
        if pairs:
            for pose, track in enumerate(assign(gain)):
                if track != UNMATCHED:
                    track_of[pose], taken[track] = track, 1

    contested = np.full(len(poses), 0)
    for pose, own in enumerate(track_of):
        if own != UNMATCHED:
            nearly = max(overlaps[pose, own] - _CONTESTED_MARGIN, _CONTESTED_OVERLAP)
            for track in range(len(tracks)):
                if track != own and tracks[track]["track"] != 0 and overlaps[pose, track] > nearly:
                    contested[pose] = 1
    return track_of, contested
