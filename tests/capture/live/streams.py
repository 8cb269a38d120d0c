"""Coded streams, and cameras being watched, for tests."""

import threading
from contextlib import contextmanager
from fractions import Fraction

import av
import numpy as np

from posewire.capture.live.connection import Packet
from posewire.capture.live.pictures import Pictures
from posewire.capture.live.tally import Tally
from posewire.capture.live.watch import Watch
from posewire.core.sources import Source
from posewire.core.urls import full_url
from scripts.rig.processes import wait_until
from tests.capture.fakes import RedFinder, floor

FIGURE = (40, 30, 80, 130)
STILL = floor(FIGURE, size=(256, 160))
LOW_DELAY = {
    "libx264": {"tune": "zerolatency", "x264-params": "scenecut=0:threads=1"},
    "libx265": {"tune": "zerolatency", "x265-params": "log-level=none:scenecut=0:open-gop=0:pools=none"},
}


def coded(images, codec="libx264", options=None, prepare=None, pixels="yuv420p"):
    """Packets as a camera sends them: ten a second, with a key frame each second."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.gop_size, encoder.time_base = pixels, 10, Fraction(1, 10)
    encoder.options = dict(options or LOW_DELAY.get(codec, {}))
    if prepare:
        prepare(encoder)
    packets = []
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
        frame.pts = index
        packets += encoder.encode(frame)
    return [
        Packet(bytes(packet), 100_000 * packet.pts, 100_000 * index, packet.is_keyframe, False)
        for index, packet in enumerate(packets + encoder.encode(None))
    ]


def decoded(packets, codec="libx264", max_fps=240, delay_us=lambda _: 0):
    """The pictures, and the tally."""
    tally = Tally()
    context = av.CodecContext.create({"libx264": "h264", "libx265": "hevc"}.get(codec, codec), "r")
    pictures = Pictures(context, tally, max_fps)
    shown = [pair for packet in packets for pair in pictures.from_packet(packet, packet.arrived_us + delay_us(packet))]
    return [picture for _, picture in shown], tally


def source(url, **options):
    return Source(**{"url": full_url(url, None, None), "max_fps": 15, "timeout_seconds": 20} | options)


class Watching(Watch):
    """Keeps everything that it has seen."""

    def __init__(self, network):
        super().__init__(network)
        self.seen = []

    def frames(self, camera):
        return [frame for epoch, frame in list(self.seen) if frame and epoch.camera == camera]

    def epochs(self, camera):
        return list(dict.fromkeys(epoch for epoch, _ in list(self.seen) if epoch.camera == camera))

    def ended(self, camera):
        return [epoch for epoch, frame in list(self.seen) if frame is None and epoch.camera == camera]

    def more_frames(self, camera, count=3):
        before = len(self.frames(camera))
        wait_until(lambda: len(self.frames(camera)) >= before + count, f"frames from {camera}", 40)
        return self.frames(camera)[before:]

    def fault(self, camera):
        return wait_until(lambda: self.cameras[camera].fault, f"{camera} to fail", 40)


@contextmanager
def watching(network=None, **sources):
    watch, stop = Watching(network or RedFinder()), threading.Event()
    watch.configure(sources)
    thread = threading.Thread(target=lambda: [watch.seen.extend(seen) for seen in watch.rounds(stop)])
    thread.start()
    try:
        yield watch
    finally:
        stop.set()
        thread.join()
