import cv2
import pytest

from scripts.rig.cameras import MediaMtx, MjpegCamera, Publisher
from tests.capture.fakes import write_video
from tests.capture.live.streams import LOW_DELAY, STILL


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """By codec: one second of someone standing."""
    folder = tmp_path_factory.mktemp("clips")

    def write(codec):
        def prepare(_, stream):
            stream.options = LOW_DELAY[codec]

        return write_video(folder / f"{codec}.mp4", [STILL] * 10, codec, prepare=prepare)

    return {codec: write(codec) for codec in LOW_DELAY}


@pytest.fixture(scope="module")
def rtsp(start_server, tmp_path_factory, clips):
    with (
        start_server(MediaMtx, tmp_path_factory.mktemp("mediamtx")) as server,
        Publisher(clips["libx264"], server.url("open")),
        Publisher(clips["libx265"], server.url("open-hevc")),
        Publisher(clips["libx264"], server.url("locked")),
    ):
        yield server


@pytest.fixture
def mjpeg():
    with MjpegCamera([cv2.imencode(".jpg", STILL[..., ::-1])[1].tobytes()]) as camera:
        yield camera
