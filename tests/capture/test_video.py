import os
import wave
from datetime import UTC, datetime
from fractions import Fraction

import av
import numpy as np
import pytest

from posewire.capture.pipeline import record
from posewire.capture.video import Video
from posewire.core.errors import InputError
from posewire.core.recording import file_epoch
from tests.capture.fakes import RedFinder, floor, picture, shows, walk, write_video

INDEX_FIRST = {"movflags": "faststart"}
FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}


def frames_of(path):
    return list(record(Video(path), RedFinder()).frames)


def frames_before_fault(path, cause):
    frames = []
    with pytest.raises(InputError, match=cause):
        frames.extend(record(Video(path), RedFinder()).frames)
    return frames


def refusal(path):
    with pytest.raises(InputError) as raised:
        Video(path)
    assert str(path) in str(raised.value)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_what_is_not_a_file_with_content_is_refused(tmp_path):
    (tmp_path / "empty.mp4").touch()
    os.mkfifo(tmp_path / "pipe.mp4")
    assert "No such file" in refusal(tmp_path / "missing.mp4")
    assert "is empty" in refusal(tmp_path / "empty.mp4")
    assert "not a file" in refusal(tmp_path / "pipe.mp4")
    assert "not a file" in refusal(tmp_path)


@pytest.mark.parametrize("name", ["notes.txt", "notes.mp4", "notes.h264", "notes.nfo", "notes.mjpeg"])
def test_text_is_not_a_video_whatever_it_is_called(tmp_path, capfd, name):
    (tmp_path / name).write_text("The shop opens at nine.\n" * 500)
    refusal(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_sound_alone_is_not_a_video(tmp_path):
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with av.open(tmp_path / "sound.wav") as source, av.open(tmp_path / "sound.mp4", "w") as target:
        stream = target.add_stream("aac", 8000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    assert "not a video" in refusal(tmp_path / "sound.wav")
    assert "holds no video" in refusal(tmp_path / "sound.mp4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_does_not_lead_to_another_file(tmp_path, name, text):
    write_video(tmp_path / "other.ts", walk(10))
    (tmp_path / name).write_text(text)
    assert "not a video" in refusal(tmp_path / name)


def test_a_name_with_a_colon_is_a_file_and_not_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_video(tmp_path / "aisle 12:30.mp4", walk(3))
    assert len(frames_of(path.relative_to(tmp_path))) == 3


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", None),
        ("a.mp4", "libx264", FRAGMENTS),
        ("a.mkv", "libx264", None),
        ("a.mkv", "libx264", {"live": "1"}),
        ("a.avi", "mpeg4", None),
        ("a.avi", "libx264", None),
        ("a.ts", "libx264", None),
        ("a.flv", "libx264", None),
        ("a.h264", "libx264", None),
    ],
)
def test_a_sound_file_gives_every_frame_timed_from_zero(tmp_path, name, codec, options):
    frames = frames_of(write_video(tmp_path / name, walk(30), codec, options=options))
    assert [(frame.sequence, frame.time_us) for frame in frames] == [(index, 100_000 * index) for index in range(30)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_keeps_its_times(tmp_path, name):
    times_ms = [5000, 5033, 5066, 5500, 9000, 9010, 30_000]
    frames = frames_of(write_video(tmp_path / name, walk(7), times_ms=times_ms))
    assert [frame.time_us for frame in frames] == [1000 * (time - 5000) for time in times_ms]


def test_frames_that_an_edit_list_hides_are_not_a_fault(tmp_path):
    path = write_video(tmp_path / "trimmed.mp4", walk(40), times_ms=range(-2500, 1500, 100))
    assert len(frames_of(path)) == 15


def test_time_goes_on_when_stamps_start_again(tmp_path):
    write_video(tmp_path / "part.mpg", walk(20), "mpeg2video")
    (tmp_path / "joined.mpg").write_bytes((tmp_path / "part.mpg").read_bytes() * 2)
    times = [frame.time_us for frame in frames_of(tmp_path / "joined.mpg")]
    assert len(times) == 40
    assert np.diff(times).min() >= 1000
    assert times[-1] == pytest.approx(3_900_000, abs=200_000)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", INDEX_FIRST),
        ("a.mp4", "libx264", FRAGMENTS),
        ("a.mkv", "libx264", None),
        ("a.avi", "mpeg4", None),
    ],
)
@pytest.mark.parametrize("share", [0.55, 0.8])
def test_a_cut_file_gives_the_frames_before_the_cut_and_then_says_so(tmp_path, name, codec, options, share):
    path = write_video(tmp_path / name, walk(), codec, options=options)
    whole = frames_of(path)
    os.truncate(path, int(path.stat().st_size * share))
    frames = frames_before_fault(path, "cut short")
    assert 10 <= len(frames) < len(whole)
    assert np.array_equal(frames[5].skeletons, whole[5].skeletons)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp4", "libx264", INDEX_FIRST), ("a.mkv", "libx264", None), ("a.avi", "mpeg4", None)],
)
def test_a_file_whose_end_was_never_written_is_a_fault(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, walk(), codec, options=options)
    size = path.stat().st_size
    os.truncate(path, size // 2)
    os.truncate(path, size)
    assert 5 <= len(frames_before_fault(path, "damaged")) < 60


def test_an_mp4_cut_before_its_index_is_refused_as_cut(tmp_path):
    path = write_video(tmp_path / "a.mp4", walk())
    os.truncate(path, path.stat().st_size // 2)
    assert "cut short" in refusal(path)


def test_a_recording_may_begin_between_key_frames(tmp_path):
    path = write_video(tmp_path / "a.ts", walk())
    path.write_bytes(path.read_bytes()[188 * 12 :])
    assert 30 <= len(frames_of(path)) < 60


def test_a_picture_beyond_the_limit_is_refused(tmp_path):
    assert "8192" in refusal(write_video(tmp_path / "wide.mp4", [floor(size=(8200, 16))]))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_skeletons_are_upright_whatever_the_display_matrix(tmp_path, degrees, mirrored):
    figure = (30, 20, 70, 120)
    upright = floor(figure, size=(240, 160))
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90)
    path = write_video(
        tmp_path / "a.mp4", [stored], prepare=lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored)
    )
    (frame,) = frames_of(path)
    assert (frame.width, frame.height) == (240, 160)
    assert shows(frame.skeletons, [figure])


def test_non_square_pixels_are_stretched(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    (frame,) = frames_of(write_video(tmp_path / "a.mp4", [floor((30, 20, 50, 120), size=(120, 160))], prepare=widen))
    assert (frame.width, frame.height) == (240, 160)
    assert shows(frame.skeletons, [(60, 20, 100, 120)])


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p", "yuv420p10le", "bgr0", "gray"])
def test_colours_survive_any_pixel_format_at_an_odd_size(tmp_path, pixels):
    colour = (90, 90, 90) if pixels == "gray" else (200, 120, 40)
    path = write_video(tmp_path / "a.mkv", [np.full((51, 75, 3), colour, np.uint8)], "ffv1", pixels=pixels)
    seen = next(Video(path).pictures())
    assert (seen.width, seen.height) == (75, 51)
    assert np.abs(seen.rgb(seen.bounds, 8, 8) - np.array(colour)).max() <= 3


def test_a_part_of_a_picture_matches_that_part_of_the_image():
    image = floor((100, 100, 164, 260))
    seen = picture(image)
    part = seen.rgb(seen.bounds._replace(left=64, top=32, right=256, bottom=320), 192, 288)
    assert np.abs(part - image[32:320, 64:256].astype(int)).mean() < 2


@pytest.mark.parametrize(
    ("created", "anchor"),
    [("2021-03-04T05:06:07Z", datetime(2021, 3, 4, 5, 6, 7, tzinfo=UTC).timestamp())]
    + [(implausible, 1_500_000_000) for implausible in ("1970-01-01T00:00:05Z", "2200-01-01T00:00:00Z", "")],
)
def test_the_anchor_is_a_plausible_creation_time_or_else_the_files_own(tmp_path, created, anchor):
    def stamp(container, _):
        container.metadata["creation_time"] = created

    path = write_video(tmp_path / "front door.mkv", walk(2), prepare=stamp)
    os.utime(path, (1_500_000_000, 1_500_000_000))
    recording = record(Video(path), RedFinder())
    assert (recording.camera, recording.epoch, recording.frame_count) == ("front-door", file_epoch(path), 2)
    assert recording.anchor_us == anchor * 1_000_000
