from dataclasses import replace

import numpy as np
import pytest
from google.protobuf.descriptor import FieldDescriptor
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from posewire.core.errors import InputError
from posewire.core.message import FRAME, Camera
from posewire.core.packing import pack
from posewire.core.pose import HEAD, SURE, WRIST
from posewire.core.settings import CameraSettings
from posewire.core.skeleton import Coco
from posewire.core.wire import decode, encode
from posewire.gate.stage import EpochError, Gate
from posewire_client.v1.pose_pb2 import Pitch, PoseBatch, SkeletonBatch, Yaw
from tests.streams import SETTINGS, column, film, gated, person

CAMERA = Camera("shop", "aisle")
LEFT_HALF = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]
RIGHT_QUARTER = [(0.75, 0), (1, 0), (1, 1), (0.75, 1)]


def sent(people=None, seconds=1, epoch=1):
    """Messages that a test may change."""
    recording = film(lambda _: people or [person()], seconds, epoch=epoch)
    return [decode(encode(message, SkeletonBatch)) for message in pack(recording, "shop")]


def new_gate(**camera):
    return Gate({CAMERA: CameraSettings(**camera)})


def admit(gate, message, now_us=5, settings=SETTINGS):
    return gate.admit(message, now_us, 7, lambda *_: settings)


def pose_of(skeleton):
    return gated(film(lambda _: [skeleton], 0.1))[0].poses[0]


def test_a_pose_message_has_no_field_for_bytes_floats_or_free_text():
    fields = [field for section in PoseBatch.DESCRIPTOR.fields for field in section.message_type.fields]
    integers = {
        FieldDescriptor.CPPTYPE_INT32,
        FieldDescriptor.CPPTYPE_INT64,
        FieldDescriptor.CPPTYPE_BOOL,
        FieldDescriptor.CPPTYPE_ENUM,
    }
    assert {field.name for field in fields if field.cpp_type not in integers} == {"site", "camera"}


def test_joints_are_rounded_to_half_pixels_and_confidence_to_twentieths():
    skeleton = person()
    skeleton["keypoints"][0, Coco.RIGHT_WRIST] = 100.3, 200.8, 0.63
    pose = pose_of(skeleton)
    assert (*pose["joints"][WRIST + 1], pose["confidence"][WRIST + 1]) == (201, 402, 13)


def test_two_faces_with_other_proportions_give_the_same_pose():
    wide = person()
    wide["keypoints"][0, [Coco.LEFT_EYE, Coco.RIGHT_EYE, Coco.LEFT_EAR, Coco.RIGHT_EAR], 0] += 2, -2, 3, -3
    assert pose_of(wide) == pose_of(person())


@pytest.mark.parametrize(
    ("face", "yaw", "pitch"),
    [
        ({0: (0, 1), 1: (4, -3), 2: (-4, -3), 3: (10, 0), 4: (-10, 0)}, "TOWARD", "LEVEL"),
        ({0: (10, 1), 1: (10, -3), 2: (5, -3), 3: (7, 0), 4: (-7, 0)}, "TOWARD_RIGHT", "LEVEL"),
        ({0: (-12, 14), 1: (-9, 8), 3: (0, 0)}, "LEFT", "DOWN"),
        ({0: (12, -5), 2: (9, -8), 4: (0, 0)}, "RIGHT", "UP"),
        ({3: (-10, 0), 4: (10, 0)}, "AWAY", "UNSPECIFIED"),
        ({}, "UNSPECIFIED", "UNSPECIFIED"),
    ],
)
def test_a_head_alone_is_a_pose_with_a_coarse_direction(face, yaw, pitch):
    skeleton = person()
    skeleton["keypoints"][0, :, 2] = 0
    for point, (x, y) in face.items():
        skeleton["keypoints"][0, point] = 400 + x, 300 + y, 0.9
    pose = pose_of(skeleton)
    assert (Yaw.Name(pose["yaw"]), Pitch.Name(pose["pitch"])) == (f"YAW_{yaw}", f"PITCH_{pitch}")
    assert not pose["joints"][:HEAD].any()
    assert bool(pose["confidence"][HEAD]) == bool(face)


def test_fields_that_the_schema_does_not_know_do_not_pass():
    batch, hidden = encode(sent()[0], SkeletonBatch), b"\xfa\x07\x09thumbnail"
    for part in (batch, batch.header, batch.frames, batch.skeletons):
        part.MergeFromString(hidden)
    assert batch.SerializeToString().count(b"thumbnail") == 4
    (passed,) = admit(new_gate(), decode(batch))
    assert b"thumbnail" not in encode(passed, PoseBatch).SerializeToString()


@given(arrays("i4", (17, 2)), arrays("i4", 17, elements=st.integers(0, 100)))
def test_whatever_the_numbers_what_passes_is_within_the_stated_ranges(keypoints, confidence):
    message = sent()[0]
    message.skeletons["keypoints"], message.skeletons["confidence"] = keypoints, confidence
    message.skeletons["box"] = keypoints[:2].min(0).tolist() + keypoints[:2].max(0).tolist()
    (passed,) = admit(new_gate(), message)
    for points in (passed.poses["joints"], passed.poses["box"].reshape(-1, 2)):
        assert ((points >= (-1280, -800)) & (points <= (3840, 2400))).all()
    assert ((passed.poses["confidence"] >= 0) & (passed.poses["confidence"] <= SURE)).all()
    assert not passed.poses["joints"][passed.poses["confidence"] == 0].any()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: setattr(m.header, "camera", "free text"), "id is up to 64 letters"),
        (lambda m: setattr(m.header, "site", "other"), "not in the gate's configuration"),
        (lambda m: setattr(m.header, "width", 9000), "width and height"),
        (lambda m: setattr(m.header, "anchor_us", -1), "anchor"),
        (lambda m: m.frames["sequence"].fill(0), "numbers must rise"),
        (lambda m: m.frames["time_us"].put(2, 0), "times must rise"),
        (lambda m: m.frames["time_us"].put(4, 2**62), "under ten years"),
        (lambda m: m.skeletons["confidence"].fill(101), "confidence"),
        (lambda m: m.skeletons["score"].fill(-1), "confidence"),
        (lambda m: m.skeletons["box"].put(0, 99_999), "x2 or y2"),
        (lambda m: m.skeletons["source_track"].fill(-2), "below -1"),
        (lambda m: m.skeletons["source_track"].fill(4), "same track id"),
        (
            lambda m: replace(m, frames=np.array([(0, 0, 257)], FRAME), skeletons=m.skeletons[:1].repeat(257)),
            "more than 256",
        ),
        (lambda m: replace(m, frames=np.array([(i, i * 1000, 0) for i in range(65)], FRAME)), "more than 64"),
        (lambda m: replace(m, frames=m.frames[:0]), "no frames"),
    ],
)
def test_a_bad_message_is_refused_and_leaves_the_open_epoch_alone(damage, cause):
    gate, good, bad = new_gate(), sent(), sent([person(), person(900)], epoch=2)[0]
    admit(gate, good[0])
    with pytest.raises(InputError, match=cause):
        admit(gate, damage(bad) or bad)
    assert len(admit(gate, good[1])) == 1


def test_a_repeated_message_is_taken_once_and_a_skipped_one_is_refused():
    gate, messages = new_gate(), sent()
    assert [len(admit(gate, messages[index])) for index in (0, 0, 1, 1, 2, 1)] == [1, 0, 1, 0, 1, 0]
    with pytest.raises(EpochError):
        admit(gate, sent(seconds=2)[4])


def test_a_new_epoch_ends_the_open_one_and_sorts_after_it_even_if_the_clock_went_back():
    gate = new_gate()
    admit(gate, sent()[0], now_us=100)
    end, start = admit(gate, sent(epoch=2)[0], now_us=50)
    assert (end.header.epoch, end.header.position, end.header.last, end.stamp.opened_us) == (1, 1, True, 100)
    assert (start.header.epoch, start.stamp.opened_us, start.stamp.received_us, start.stamp.revision) == (2, 101, 50, 7)


def test_a_source_whose_epoch_was_ended_for_it_is_told_so():
    gate, messages = new_gate(), sent()
    admit(gate, messages[0])
    gate.end(CAMERA, 6, 7, lambda *_: SETTINGS)
    with pytest.raises(EpochError):
        admit(gate, messages[1])


def test_a_revision_adds_masks_but_cannot_remove_the_site_s_own():
    revised = SETTINGS.model_copy(update={"cameras": {"aisle": CameraSettings(masks=[RIGHT_QUARTER])}})
    people = [person(300), person(800), person(1100), person(900, arm="out")]
    passed = admit(new_gate(masks=[LEFT_HALF]), sent(people)[0], settings=revised)
    assert set(column(passed, "poses", "joints")[:, HEAD, 0]) == {1600}
    assert column(passed, "frames", "people").tolist() == [1] * 5


@pytest.mark.parametrize(
    ("own", "revised", "kept"),
    [([LEFT_HALF], [], [300]), ([], [RIGHT_QUARTER], [1100]), ([LEFT_HALF], [RIGHT_QUARTER], [])],
)
def test_a_revision_narrows_the_areas_but_cannot_widen_the_site_s_own(own, revised, kept):
    settings = SETTINGS.model_copy(update={"cameras": {"aisle": CameraSettings(areas=revised)}})
    passed = admit(new_gate(areas=own), sent([person(300), person(800), person(1100)])[0], settings=settings)
    assert set(column(passed, "poses", "joints")[:, HEAD, 0] / 2) == set(kept)


def test_nobody_passes_outside_the_site_s_own_schedule_or_the_revision_s():
    own, revised = ({"timezone": "UTC", "hours": [hours]} for hours in ("08:01-08:09", "07:00-08:02"))
    gate = new_gate(schedule=own)
    settings = SETTINGS.model_copy(update={"cameras": {"aisle": CameraSettings(schedule=revised)}})
    messages = pack(film(lambda t: [person(100 + t)], 180, fps=10), "shop")  # from 08:00:00
    passed = [out for message in messages for out in admit(gate, message, settings=settings)]
    assert column(passed, "frames", "people").tolist() == [0] * 600 + [1] * 600 + [0] * 600
    assert column(passed, "poses", "joints")[[0, -1], HEAD, 0].tolist() == [320, 440]
