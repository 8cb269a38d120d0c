"""Cameras on loopback: a real RTSP server, a publisher that loops a video to it, and an MJPEG camera."""

import base64
import hashlib
import json
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs, urlsplit

import av

from scripts.rig.processes import Missing, Process, free_port

FPS = 10
USERNAME, PASSWORD = "admin", "a@b:/#%21"
RTSP_PASSWORD = PASSWORD.replace(":", "")  # mediamtx refuses any password with a colon, whoever sends it


def self_signed(folder: Path, name: str) -> tuple[Path, Path]:
    """A certificate for 127.0.0.1 alone, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", *subject]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


class MediaMtx(Process):
    """RTSP and RTSPS over TCP, and nothing else. Reading a path that does not start with "open" needs a login."""

    def __init__(self, folder: Path) -> None:
        if not (shutil.which("mediamtx") and shutil.which("openssl")):
            raise Missing("RTSP needs mediamtx (conda-forge: mediamtx) and openssl on the path")
        self.port, self.tls_port = free_port(), free_port()
        self.certificate, key = self_signed(folder, "camera")
        hashed = base64.b64encode(hashlib.sha256(RTSP_PASSWORD.encode()).digest()).decode()
        values = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False) | {
            "rtspTransports": ["tcp"],
            "rtspEncryption": "optional",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspsAddress": f"127.0.0.1:{self.tls_port}",
            "rtspServerCert": str(self.certificate),
            "rtspServerKey": str(key),
            "readTimeout": "60s",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}, {"action": "read", "path": "~^open"}]},
                {"user": USERNAME, "pass": f"sha256:{hashed}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(values, indent=1))
        super().__init__(["mediamtx", folder / "mediamtx.yml"], folder / "mediamtx.log", cwd=folder)

    def __enter__(self) -> Self:
        return self.start().wait_for(self.answers, "to answer")

    def answers(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.tls_port), 1):
            return True
        return False

    def url(self, path: str) -> str:
        return f"rtsp://127.0.0.1:{self.port}/{path}"


class Publisher:
    """While in a `with` block, loops a video without B-frames to an RTSP server, at 10 frames a second.

    It begins `skip` frames in.
    """

    def __init__(self, video: Path, url: str, skip: int = 0) -> None:
        self._video, self._url, self._skip = video, url, skip

    def __enter__(self) -> Self:
        self._output = av.open(self._url, "w", format="rtsp", options={"rtsp_transport": "tcp"})
        with av.open(str(self._video)) as source:
            self._stream = self._output.add_stream_from_template(source.streams.video[0])
            packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux(video=0) if packet.size]
        self._output.start_encoding()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._publish, args=[packets], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _publish(self, packets: list[tuple[bytes, bool]]) -> None:
        began = time.monotonic()
        with suppress(av.FFmpegError), self._output:
            for index, (data, is_key) in enumerate(islice(cycle(packets), self._skip, None)):
                if self._done.wait(began + index / FPS - time.monotonic()):
                    return
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = self._stream, self._stream.time_base, is_key
                packet.pts = packet.dts = round(index / FPS / self._stream.time_base)
                self._output.mux(packet)


class MjpegCamera(ThreadingHTTPServer):
    """Loops JPEGs at 10 a second, while in a `with` block. `requests` lists the paths that were asked for.

    /basic wants the login in a header, and /query as `user` and `pwd`. /silent never answers, /stalls stops after
    20 frames, and /moved redirects to /open.
    """

    def __init__(self, jpegs: Sequence[bytes]) -> None:
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.jpegs, self.requests, self.done = jpegs, list[str](), threading.Event()
        self.viewers = set[object]()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.shutdown()
        self.server_close()

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{path}"


class _MjpegHandler(BaseHTTPRequestHandler):
    server: MjpegCamera

    def do_GET(self) -> None:
        _, _, path, query, _ = urlsplit(self.path)
        self.server.requests.append(path)
        login = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        if path == "/basic" and self.headers["Authorization"] != f"Basic {login}":
            self._reply(401, "WWW-Authenticate", 'Basic realm="camera"')
        elif path == "/query" and parse_qs(query) != {"user": [USERNAME], "pwd": [PASSWORD]}:
            self._reply(403, "Content-Length", "0")
        elif path == "/moved":
            self._reply(302, "Location", self.server.url("open"))
        elif path == "/silent":
            self.server.done.wait()
        else:
            self._reply(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.server.viewers.add(self)
            with suppress(OSError):
                self._stream(20 if path == "/stalls" else None)
            self.server.viewers.remove(self)

    def _reply(self, status: int, header: str, value: str) -> None:
        self.send_response(status)
        self.send_header(header, value)
        self.end_headers()

    def _stream(self, frames: int | None) -> None:
        for jpeg in islice(cycle(self.server.jpegs), frames):
            self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
            self.wfile.write(jpeg + b"\r\n")
            if self.server.done.wait(1 / FPS):
                return
        self.server.done.wait()

    def log_message(self, *_: object) -> None:
        pass
