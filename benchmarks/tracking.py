"""Tracking beside the `trackers` package, each with its default settings: `python -m benchmarks.tracking`."""

import configparser
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import supervision
import trackers
from trackers.eval import evaluate_mot_sequences

from benchmarks import DATA, print_table
from posewire.core.pose import SURE, UNITS_PER_PIXEL
from posewire.core.recording import Recording
from posewire.core.settings import Settings
from posewire.embedded.line import through
from posewire.formats.mot import read_detections, write_tracks
from posewire.tracking.stage import Tracking

SETS = ("mot17-second-half", "dancetrack")
Tracker = Callable[[Recording, float, TextIO], float]  # writes tracks, and returns the CPU seconds of tracking alone


def ours(recording: Recording, fps: float, file: TextIO) -> float:
    """The time includes packing and the gate."""
    settings, stage = Settings(model=""), Tracking()
    frames = list(recording.frames)
    list(through(replace(recording, frames=iter(frames[:9])), [stage], settings))
    started = time.process_time()
    messages = list(through(replace(recording, frames=iter(frames)), [stage], settings))
    seconds = time.process_time() - started
    for message in messages:
        boxes, scores = message.poses["box"] / UNITS_PER_PIXEL, message.poses["score"] / SURE
        write_tracks(file, message.each_row("sequence"), message.tracks["track"], boxes, scores)
    return seconds


def peer(kind: Any, recording: Recording, fps: float, file: TextIO) -> float:
    frames = [
        supervision.Detections(f.skeletons["box"].copy(), confidence=f.skeletons["score"].copy())
        for f in recording.frames
    ]
    tracker, started = kind(frame_rate=fps), time.process_time()
    results = [tracker.update(detections) for detections in frames]
    seconds = time.process_time() - started
    for sequence, result in enumerate(results):
        if len(result):
            kept = result[result.tracker_id >= 0]
            write_tracks(file, np.full(len(kept), sequence), kept.tracker_id + 1, kept.xyxy, np.ones(len(kept)))
    return seconds


def measure(tracker: Tracker, folder: Path) -> tuple[float, float]:
    """HOTA, and detections for each CPU second."""
    seconds = detections = 0.0
    with tempfile.TemporaryDirectory() as out:
        for sequence in sorted(folder.iterdir()):
            info, path = configparser.ConfigParser(), sequence / "det" / "det.txt"
            info.read(sequence / "seqinfo.ini")
            fps = info.getfloat("Sequence", "frameRate")
            detections += sum(len(frame.skeletons) for frame in read_detections(path, fps).frames)
            with Path(out, f"{sequence.name}.txt").open("w") as file:
                seconds += tracker(read_detections(path, fps), fps, file)
        return 100 * evaluate_mot_sequences(folder, out, metrics=["HOTA"]).aggregate.HOTA.HOTA, detections / seconds


def rows() -> Iterator[list[str]]:
    yield ["Tracker", "HOTA, MOT17 second halves", "HOTA, DanceTrack", "Detections per CPU second, MOT17"]
    peers = {
        f"`trackers` {name}": partial(peer, getattr(trackers, f"{name}Tracker"))
        for name in ("ByteTrack", "OCSORT", "CBIoU")
    }
    for name, tracker in {"Posewire": ours, **peers}.items():
        (mot, speed), (dance, _) = (measure(tracker, DATA / "mot" / folder) for folder in SETS)
        yield [name, f"{mot:.1f}", f"{dance:.1f}", f"{speed:,.0f}"]


if __name__ == "__main__":
    print_table(rows())
