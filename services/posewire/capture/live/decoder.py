"""Decodes a live stream, and after damage or a backlog goes on from the next key frame."""

import av
from av.video.codeccontext import VideoCodecContext

from posewire.capture.live.connection import Packet
from posewire.capture.live.references import References
from posewire.capture.live.tally import Tally
from posewire.core.limits import MAX_SIDE

LATE_US = 1_000_000  # a packet that has waited longer shows that decoding cannot keep up


class Decoder:
    """Gives no frame that was built on a missing one: a smeared person would be found where they no longer are."""

    def __init__(self, codec: VideoCodecContext, tally: Tally) -> None:
        codec.thread_count = 1  # more threads use more CPU for the same frames, and each holds one back
        codec.options = {"err_detect": "explode", "max_pixels": str(MAX_SIDE**2)}
        self._codec, self._tally = codec, tally
        self._references = References(codec.extradata) if codec.name == "h264" else None
        self._needs_key, self._is_late = True, False

    def decode(self, packet: Packet, now_us: int) -> list[av.VideoFrame]:
        """The frames that the packet completes. Their `pts` is the camera's stamp, in microseconds."""
        follows = self._references is None or self._references.are_whole(packet.data)
        if now_us - packet.arrived_us > LATE_US:
            self._needs_key = self._is_late = True
        elif self._needs_key and packet.is_key:
            self._codec.flush_buffers()
            self._needs_key = self._is_late = False
        if self._needs_key:
            self._tally.drop(int(self._is_late))
            return []
        coded = av.Packet(len(packet.data))
        coded.update(packet.data)
        coded.pts = packet.stamp_us
        try:
            if (follows or packet.is_key) and not packet.is_damaged:
                frames = self._codec.decode(coded)
                if not any(frame.is_corrupt for frame in frames):
                    return frames
        except av.FFmpegError:
            pass
        self._tally.note_damage()
        self._needs_key = True
        return []
