"""Capture as the child process of `posewire run`: `python -m posewire.capture.child`.

It reads a Job from standard input, sends skeletons to the gate, and reports on standard output, a JSON object a line:
`{"expected": n}` as it starts each video, `{"sent": n}` for frames that the gate took, and `{"error": text}` for each
fault. SIGTERM flushes and stops it.
"""

import json
import logging
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

from posewire.capture.network import load_network
from posewire.capture.pipeline import record
from posewire.capture.video import Video
from posewire.core.errors import InputError, Unavailable
from posewire.core.job import Job
from posewire.core.message import Batch
from posewire.core.relay import relay
from posewire.runtime.clients import GateClient


def _report(**event: object) -> None:
    print(json.dumps(event), flush=True)


def _capture(job: Job) -> None:
    stop, network = threading.Event(), None
    gate = GateClient(job.gate, job.patience, stop)

    def deliver(batch: Batch) -> None:
        gate.take(batch)
        _report(sent=sum(len(message.frames) for message in batch))

    for path, camera in job.videos:
        try:
            video = Video(Path(path))
        except InputError as error:
            _report(error=str(error))
            continue
        network = network or load_network(job.model)
        signal.signal(signal.SIGTERM, lambda *_: stop.set())  # until now there was nothing to flush
        try:
            recording = replace(record(video, network), camera=camera)
            _report(expected=recording.frame_count)
            relay([recording], job.site, deliver, stop, realtime=job.realtime)
        except Unavailable:
            raise
        except InputError as error:
            _report(error=str(error))
        if stop.is_set():
            return


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("posewire").setLevel(logging.INFO)
    try:
        _capture(Job(**json.load(sys.stdin)))
    except InputError as fault:
        _report(error=str(fault))
