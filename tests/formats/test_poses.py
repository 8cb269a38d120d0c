import json
import pickle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posewire.core.errors import InputError
from posewire.formats.axes import Axes
from posewire.formats.mot import read_detections
from posewire.formats.poses import is_pose_file, read_poses
from tests.formats.samples import contents, line, person, saved, standing

NAMES = ["a.jsonl", "a.json", "a.pkl", "a.txt"]


def sample(name, keypoints):
    """A file whose keypoints, in the format's usual axis order, are these."""
    return {
        "a.jsonl": (line(0, people=[person(keypoints=keypoints.tolist(), track=1)]) + line(1, people=[])).encode(),
        "a.json": json.dumps({"1": {"0": {"keypoints": keypoints.ravel().tolist(), "scores": None}}}).encode(),
        "a.pkl": pickle.dumps({0: {1: [[90, 40, 130, 220], keypoints[:, [1, 0, 2]].astype("f2")]}}),
        "a.txt": b"1,-1,10,20,30,40,0.5,-1,-1,-1\n2,-1,10,20,30,40,0.5,-1,-1,-1\n",
    }[name]


def read(path):
    return contents((read_detections if path.suffix == ".txt" else read_poses)(path, 15))


def is_read_or_refused_in_one_line(path):
    try:
        read(path)
    except InputError as error:
        return str(error).startswith(f"{path}: ") and len(str(error).splitlines()) == 1
    return True


def test_pose_files_are_known_by_their_suffix_in_any_case():
    assert all(is_pose_file(Path(name)) for name in ("a.JSONL", "a.ndjson", "a.Json", "a.pkl", "a.pickle"))
    assert not any(is_pose_file(Path(name)) for name in ("a.mp4", "a.txt", "json"))
    with pytest.raises(InputError, match="not a pose file"):
        read_poses(Path("a.mp4"))


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_empty_or_cut_file_or_a_folder_is_named_with_the_cause(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: No such file"):
        read(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: the file is empty"):
        read(saved(tmp_path, name, b""))
    with pytest.raises(InputError, match=f"{name}: .*cut short"):
        read(saved(tmp_path, name, sample(name, standing())[:-15]))
    (tmp_path / f"folder-{name}").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        read(tmp_path / f"folder-{name}")


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_file_too_large_to_read_whole_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(InputError, match="larger than 256 MiB"):
        read(tmp_path / name)


@pytest.mark.parametrize("fps", [0, -1, 241, float("nan")])
def test_an_impossible_frame_rate_is_refused(tmp_path, fps):
    with pytest.raises(InputError, match="--fps must be"):
        read_poses(saved(tmp_path, "a.jsonl", line()), fps)


@pytest.mark.parametrize(
    ("name", "usual", "other"), [("a.jsonl", "xy", "yx"), ("a.json", "xy", "yx"), ("a.pkl", "yx", "xy")]
)
def test_skeletons_on_their_side_are_refused_until_the_axis_order_is_given(tmp_path, name, usual, other):
    lying = standing()[:, [1, 0, 2]]
    path = saved(tmp_path, name, sample(name, lying))
    with pytest.raises(InputError, match=f"on their side.*give --axes {other}"):
        read(path)
    assert (next(read_poses(path, 15, Axes(other)).frames).skeletons["keypoints"] == standing()).all()
    assert (next(read_poses(path, 15, Axes(usual)).frames).skeletons["keypoints"] == lying).all()


@pytest.mark.parametrize("name", NAMES)
@given(data=st.binary(max_size=200))
def test_arbitrary_bytes_are_read_or_refused_in_one_line(tmp_path_factory, name, data):
    assert is_read_or_refused_in_one_line(saved(tmp_path_factory.getbasetemp(), name, data))


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=200)
@given(place=st.integers(0, 1000), cut=st.integers(0, 3), patch=st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path_factory, name, place, cut, patch):
    data = sample(name, standing())
    place %= len(data)
    damaged = data[:place] + patch + data[place + cut :]
    assert is_read_or_refused_in_one_line(saved(tmp_path_factory.getbasetemp(), name, damaged))


@settings(max_examples=200)
@given(
    st.sampled_from(["camera", "frame", "time", "width", "people", "box", "score", "keypoints", "track", "carried"]),
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
        max_leaves=5,
    ),
)
def test_any_value_in_any_field_is_read_or_refused_in_one_line(tmp_path_factory, key, value):
    text = line(**{"people": [person(**{key: value})], key: value})
    assert is_read_or_refused_in_one_line(saved(tmp_path_factory.getbasetemp(), "a.jsonl", text))
