"""The two formats of people already tracked: AlphaPose's JSON and PoseLift's pickles."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from posewire.core.arrays import Array
from posewire.core.recording import Recording
from posewire.formats.axes import Axes
from posewire.formats.people import Person, read_person, skeletons_of
from posewire.formats.pickles import load_plain
from posewire.formats.source import Fault, check_size, decode, opened
from posewire.formats.sparse import MAX_LISTED_FRAMES, MAX_LISTED_PEOPLE, sparse_recording
from posewire.formats.upright import check_upright
from posewire.formats.values import fields, parse_json, shown, whole_number

POSELIFT_FPS = 15

_ALPHAPOSE = 'AlphaPose\'s tracked-person JSON, {track: {frame: {"keypoints": [51 numbers]}}}'
_POSELIFT = "a PoseLift pickle, {frame: {track: [box, keypoints]}}"

Listed: TypeAlias = dict[tuple[int, int], Person]  # by sequence and track


def read_alphapose(path: Path, fps: float | None, axes: Axes | None) -> Recording:
    """Keypoints are (x, y) by default. The (y, x) form is PoseLift's, so it has PoseLift's frame rate by default."""
    with opened(path) as file:
        check_size(path)
        listed: Listed = {}
        for track, poses in _items(parse_json(decode(file.read())), _ALPHAPOSE):
            for frame, pose in _items(poses, _ALPHAPOSE):
                given = fields(pose, f"track {shown(track)}, frame {shown(frame)}")
                _add(listed, frame, track, None, given.get("keypoints"), given.get("scores", given.get("score")))
        if not listed:
            raise Fault("the file lists no frames")
        if fps is None and axes is Axes.YX:
            fps = POSELIFT_FPS
        return _recording(path, listed, max(listed)[0] + 1, fps, axes, Axes.XY)


def read_poselift(path: Path, fps: float | None, axes: Axes | None) -> Recording:
    """Keypoints are (y, x) at 15 frames a second by default."""
    with opened(path) as file:
        check_size(path)
        listed: Listed = {}
        frame_count = 0
        for frame, people in _items(load_plain(file.read()), _POSELIFT):
            frame_count = max(frame_count, _sequence(frame) + 1)
            for track, pose in _items(people, _POSELIFT):
                if not (isinstance(pose, list | tuple) and len(pose) == 2):
                    raise Fault(f"frame {shown(frame)}, track {shown(track)}: expected {_POSELIFT}")
                _add(listed, frame, track, pose[0], pose[1], None)
        if not frame_count:
            raise Fault("the file lists no frames")
        return _recording(path, listed, frame_count, fps or POSELIFT_FPS, axes, Axes.YX)


def _items(value: object, expected: str) -> Iterator[tuple[Any, Any]]:
    if not isinstance(value, dict):
        raise Fault(f"expected {expected}")
    return iter(value.items())


def _sequence(frame: object) -> int:
    return whole_number(frame, "a frame number", 0, MAX_LISTED_FRAMES - 1)


def _add(listed: Listed, frame: object, track: object, box: object, keypoints: object, score: object) -> None:
    try:
        if keypoints is None:
            raise Fault("keypoints are missing")
        person = read_person(box, keypoints, score, track)
        key = _sequence(frame), person.track
        if key in listed:
            raise Fault("listed twice")
    except Fault as fault:
        raise Fault(f"frame {shown(frame)}, track {shown(track)}: {fault}") from None
    if len(listed) == MAX_LISTED_PEOPLE:
        raise Fault(f"holds more than {MAX_LISTED_PEOPLE:,} poses: split it")
    if _is_interpolated(person.keypoints):
        person = read_person(None, keypoints, score, track, carried=True)
    listed[key] = person


def _is_interpolated(keypoints: Array) -> bool:
    """PoseLift fills gaps with poses that have places but no confidences, and a box several times too wide."""
    return math.isnan(keypoints[0, 2]) and bool((np.isnan(keypoints) == (False, False, True)).all())


def _recording(
    path: Path, listed: Listed, frame_count: int, fps: float | None, axes: Axes | None, default_axes: Axes
) -> Recording:
    keys = sorted(listed)
    skeletons = skeletons_of([listed[key] for key in keys], axes or default_axes)
    if axes is None:
        check_upright([skeletons], default_axes)
    if fps is None:
        raise Fault("AlphaPose JSON has no times: give --fps, or --axes yx if this is PoseLift's JSON form")
    return sparse_recording(path, np.array([sequence for sequence, _ in keys], np.int64), skeletons, frame_count, fps)
