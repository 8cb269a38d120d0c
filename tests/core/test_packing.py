import contextlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posewire.core.errors import InputError
from posewire.core.limits import MAX_FRAMES
from posewire.core.packing import pack
from posewire.core.recording import Frame, Recording, camera_name
from posewire.core.wire import decode, encode
from posewire_client.v1.pose_pb2 import SkeletonBatch
from tests.streams import column, film, person


@given(
    st.lists(
        st.tuples(st.integers(1000, 400_000), st.integers(0, 3), st.sampled_from([640, 640, 640, 800])),
        min_size=1,
        max_size=200,
    )
)
def test_every_frame_is_sent_once_in_order_under_its_own_size(steps):
    times = np.cumsum([step for step, _, _ in steps]).tolist()
    frames = [Frame(i, times[i], width, 480, person().repeat(people)) for i, (_, people, width) in enumerate(steps)]
    messages = [decode(encode(m, SkeletonBatch)) for m in pack(Recording("a", 1, 0, None, iter(frames)), "shop")]
    assert [(*row, m.header.width) for m in messages for row in m.frames.tolist()] == [
        (frame.sequence, frame.time_us, len(frame.skeletons), frame.width) for frame in frames
    ]
    assert [(m.header.position, m.header.last) for m in messages] == [
        (i, i == len(messages) - 1) for i in range(len(messages))
    ]
    assert all(len(m.frames) <= MAX_FRAMES for m in messages)


def test_a_message_holds_about_a_quarter_second():
    assert [len(m.frames) for m in pack(film(lambda _: [], 1.2, fps=20), "shop")] == [6, 5, 5, 5, 3]


def test_frames_before_a_fault_are_sent_and_the_epoch_is_ended():
    def frames():
        yield from film(lambda _: [person()], 0.5).frames
        raise InputError("cut short")

    sent = []
    with pytest.raises(InputError, match="cut short"):
        sent.extend(pack(replace(film(None, 0), frames=frames()), "shop"))
    assert column(sent, "frames", "sequence").tolist() == list(range(8))
    assert sent[-1].header.last


def test_a_recording_without_frames_sends_nothing():
    assert list(pack(film(None, 0), "shop")) == []


@given(st.data())
def test_a_damaged_message_decodes_to_agreeing_columns_or_is_refused(data):
    batch = encode(next(pack(film(lambda _: [person()], 0.2), "shop")), SkeletonBatch)
    section = getattr(batch, data.draw(st.sampled_from(["frames", "skeletons"])))
    values = getattr(section, data.draw(st.sampled_from([field.name for field in section.DESCRIPTOR.fields])))
    values[:] = data.draw(st.lists(st.integers(-2, 2) | st.just(2**31 - 1), max_size=4))
    with contextlib.suppress(InputError):
        message = decode(batch)
        assert message.frames["people"].min() >= 0
        assert message.frames["people"].sum() == len(message.skeletons) == 3


def test_names_that_lose_letters_stay_apart():
    assert camera_name("aisle 1 (copy)") == "aisle-1-copy"
    assert len({camera_name(name) for name in ("入口", "出口", "é", "e")}) == 4
