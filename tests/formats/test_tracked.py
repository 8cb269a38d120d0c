import json
import pickle

import numpy as np
import pytest

from posewire.core.errors import InputError
from posewire.formats.axes import Axes
from posewire.formats.poses import read_poses
from tests.data import public
from tests.formats.samples import contents, saved, standing

BOX = [90, 40, 130, 220]
YX = standing()[:, [1, 0, 2]]


def alphapose(folder, keypoints, frames=("0003", "0001")):
    pose = {"keypoints": keypoints.ravel().tolist(), "scores": 2.7}
    return saved(folder, "clip.json", json.dumps({"7": dict.fromkeys(frames, pose)}, indent=1))


def test_alphapose_people_keep_their_track_and_unlisted_frames_are_empty(tmp_path):
    frames = list(read_poses(alphapose(tmp_path, standing()), fps=25).frames)
    assert [(frame.sequence, frame.time_us) for frame in frames] == [(n, n * 40_000) for n in range(4)]
    assert [frame.skeletons["source_track"].tolist() for frame in frames] == [[], [7], [], [7]]
    (skeleton,) = frames[1].skeletons
    assert (skeleton["keypoints"] == standing()).all()
    assert skeleton["box"] == pytest.approx([85.6, 35.6, 134.4, 224.4])
    assert (frames[1].width, frames[1].height) == (135, 225)


def test_alphapose_needs_a_frame_rate_unless_it_is_poselifts_form(tmp_path):
    with pytest.raises(InputError, match="give --fps"):
        read_poses(alphapose(tmp_path, standing()))
    assert contents(read_poses(alphapose(tmp_path, YX), axes=Axes.YX))[3][1] == 200_000


def test_a_huge_frame_number_is_refused(tmp_path):
    with pytest.raises(InputError, match="frame number must be a whole number from 0 to 999,999"):
        read_poses(alphapose(tmp_path, standing(), [str(10**12)]), fps=15)


def test_one_track_listed_twice_in_a_frame_is_refused(tmp_path):
    with pytest.raises(InputError, match="listed twice"):
        read_poses(alphapose(tmp_path, standing(), ["1", "01"]), fps=15)


def test_poselift_is_y_first_at_15_fps_and_keeps_its_last_empty_frames(tmp_path):
    clip = {0: {}, 1: {4: [BOX, YX.astype(np.float16)]}, 3: {}}
    frames = list(read_poses(saved(tmp_path, "1_7.pkl", pickle.dumps(clip))).frames)
    assert [frame.time_us for frame in frames] == [0, 66_667, 133_333, 200_000]
    (skeleton,) = frames[1].skeletons
    assert (skeleton["keypoints"] == standing()).all()
    assert (skeleton["box"].tolist(), skeleton["source_track"], skeleton["carried"]) == (BOX, 4, False)


def test_a_pose_that_poselift_interpolated_is_carried_and_gets_a_box_that_fits(tmp_path):
    clip = {0: {4: [[90, 40, 900, 600], YX * (1, 1, np.nan)]}}
    ((skeleton,),) = (frame.skeletons for frame in read_poses(saved(tmp_path, "a.pkl", pickle.dumps(clip))).frames)
    assert skeleton["carried"]
    assert (skeleton["keypoints"] == standing() * (1, 1, 0)).all()
    assert skeleton["box"] == pytest.approx(BOX, abs=5)


def test_every_labelled_poselift_clip_reads_upright():
    for path in public("poselift/labelled").glob("*.pkl"):
        assert contents(read_poses(path))


def test_poselifts_two_forms_hold_the_same_keypoints():
    pickled = read_poses(public("poselift/labelled/1_242.pkl"))
    as_json = read_poses(public("poselift/json-form/01_0242_alphapose_tracked_person.json"), axes=Axes.YX)
    for first, second in zip(pickled.frames, as_json.frames, strict=True):
        assert first.time_us == second.time_us
        for name in ("keypoints", "source_track", "carried"):
            assert np.array_equal(first.skeletons[name], second.skeletons[name])
