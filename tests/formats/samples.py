"""Small pose files, made in each test's own folder."""

import json

import numpy as np

from posewire.core.limits import MAX_PEOPLE, MAX_SIDE
from posewire.core.skeleton import SKELETON


def standing(x=100.0, y=50.0):
    """(17, 3) keypoints of an upright person 160 pixels tall."""
    return np.array([[x + 20 * (joint % 2), y + 10 * joint, 0.75] for joint in range(17)])


def person(**changes):
    return {"box": [90, 40, 130, 220], "score": 0.5, "keypoints": standing().tolist()} | changes


def line(sequence=0, **changes):
    frame = {"camera": "aisle-1", "frame": sequence, "time": sequence / 10, "width": 640, "height": 480}
    return json.dumps(frame | {"people": [person()]} | changes) + "\n"


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contents(recording):
    """Everything in a recording's frames, in a form that compares with ==. Checks the promises of Frame on the way."""
    result = []
    for frame in recording.frames:
        skeletons = frame.skeletons
        assert skeletons.dtype == SKELETON
        assert len(skeletons) <= MAX_PEOPLE
        assert 1 <= min(frame.width, frame.height) <= max(frame.width, frame.height) <= MAX_SIDE
        assert all(np.isfinite(skeletons[name]).all() for name in ("box", "keypoints"))
        assert all(((c >= 0) & (c <= 1)).all() for c in (skeletons["score"], skeletons["keypoints"][..., 2]))
        assert not result or (frame.sequence > result[-1][0] and frame.time_us >= result[-1][1] + 1000)
        result.append((*frame[:4], [skeletons[name].tolist() for name in SKELETON.names]))
    return result
