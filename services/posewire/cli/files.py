"""`posewire capture`, `track` and `score`: a file in, a file out, and no store."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from posewire.cli.options import AxisOrder, ConfigFile, Fps, Out, PoseModel
from posewire.cli.terminal import (
    INTERRUPTED,
    check_out,
    progress,
    require_extra,
    require_files,
    results,
    stop_on_interrupt,
)
from posewire.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable

    from posewire.core.recording import Recording

T = TypeVar("T")


def capture(
    source: Annotated[Path, typer.Argument(help="A video.")],
    model: PoseModel = None,
    out: Out = None,
    config_file: ConfigFile = None,
) -> None:
    """Turn a video into a pose file, in JSON Lines."""
    require_files([source])
    check_out(out, [source])
    require_extra("capture")
    from posewire.capture.network import load_network
    from posewire.capture.pipeline import record
    from posewire.capture.video import Video
    from posewire.core.config import load_config
    from posewire.formats.jsonl import write_frame

    model = model or load_config(config_file).capture.model
    recording = record(Video(source), load_network(model))
    with _watching() as watched:
        frames = _started(watched(recording).frames)
        with results(out) as file:
            for frame in frames:
                write_frame(file.buffer, recording.camera, frame)


def track(
    source: Annotated[Path, typer.Argument(help="MOTChallenge detections, or a pose file. Ids in it are ignored.")],
    fps: Annotated[float | None, typer.Option(help="Frames a second. Detections need it.")] = None,
    out: Out = None,
    axes: AxisOrder = None,
    config_file: ConfigFile = None,
) -> None:
    """Join detections into tracks, written as MOTChallenge text."""
    require_files([source])
    check_out(out, [source])
    from posewire.core.config import load_config
    from posewire.core.pose import SURE, UNITS_PER_PIXEL
    from posewire.core.recording import without_tracks
    from posewire.embedded.line import through
    from posewire.formats.mot import read_detections, write_tracks
    from posewire.formats.poses import is_pose_file, read_poses
    from posewire.tracking.stage import Tracking

    settings = load_config(config_file).with_model("")
    if is_pose_file(source):
        recording = without_tracks(read_poses(source, fps, axes))
    elif fps is None:
        raise InputError(f"{source}: detections have no times: give their frame rate with --fps")
    else:
        recording = read_detections(source, fps)
    with _watching() as watched:
        messages = _started(through(watched(recording), [Tracking()], settings))
        with results(out) as file:
            for message in messages:
                boxes, scores = message.poses["box"] / UNITS_PER_PIXEL, message.poses["score"] / SURE
                write_tracks(file, message.each_row("sequence"), message.tracks["track"], boxes, scores)


def score(
    sources: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Pose files. Tracks in them are kept.")],
    fps: Fps = None,
    out: Out = None,
    axes: AxisOrder = None,
    model: Annotated[Path | None, typer.Option(help="A model from `posewire train`. Default: the shipped one.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Write the scores that a live stream would get, as CSV: clip, frame, track, score."""
    require_files(sources)
    check_out(out, sources)
    from posewire.core.config import load_config
    from posewire.embedded.line import through
    from posewire.formats.poses import read_poses
    from posewire.formats.scores import HEADER, score_lines
    from posewire.normality.model import load_model
    from posewire.normality.stage import Normality
    from posewire.tracking.stage import Tracking

    config = load_config(config_file)
    normality = load_model(model or config.normality.model)
    stages, settings = (Tracking(), Normality(lambda _: normality)), config.with_model(normality.version)
    with _watching() as watched:
        clips = (
            score_lines(path.stem, through(watched(read_poses(path, fps, axes)), stages, settings)) for path in sources
        )
        lines = _started(chain.from_iterable(clips))
        with results(out) as file:
            file.write(HEADER)
            file.writelines(lines)


def _started(items: Iterator[T]) -> Iterator[T]:
    """The same items, after making sure that the first can be had."""
    return chain(list(islice(items, 1)), items)


@contextmanager
def _watching() -> Iterator["Callable[[Recording], Recording]"]:
    """Gives a function that makes a recording show its progress, and end at Ctrl-C."""
    from dataclasses import replace

    with stop_on_interrupt() as stop, progress() as bars:
        bar = bars.add_task("")

        def watched(recording: "Recording") -> "Recording":
            bars.reset(bar, description=recording.camera, total=recording.frame_count)
            frames = bars.track(recording.frames, recording.frame_count, task_id=bar)
            return replace(recording, frames=takewhile(lambda _: not stop.is_set(), frames))

        yield watched
    if stop.is_set():
        raise typer.Exit(INTERRUPTED)
