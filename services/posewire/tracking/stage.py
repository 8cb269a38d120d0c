"""Tracking as a plain object: poses in, tracks out."""

import numpy as np

from posewire.core.arrays import Array
from posewire.core.kernels import kernel
from posewire.core.message import FRAME, Message
from posewire.core.pose import POSE, SURE, TRACK
from posewire.core.roster import grown
from posewire.core.settings import Settings
from posewire.core.stage import Stage, State
from posewire.tracking.lifecycle import CLOCK, LIVE_TRACK, ROW, follow, frames_to_hold


class Tracking(Stage):
    """Frames are held back only while a gap in them could be filled, or a new track in them confirmed."""

    version = 1

    def fresh(self) -> State:
        return {
            "tracks": np.zeros(0, LIVE_TRACK),
            "clock": np.zeros(1, CLOCK),
            "held_frames": np.zeros(0, FRAME),
            "held_rows": np.zeros(0, ROW),
        }

    def step(self, state: State, message: Message, settings: Settings) -> Message:
        scores = settings.tracking.strong_score * SURE - 1e-9, settings.tracking.start_score * SURE - 1e-9
        known = state["tracks"], state["clock"], state["held_frames"], state["held_rows"]
        state["tracks"], state["held_frames"], state["held_rows"], frames, poses, tracks = _track(
            *known, message.frames, message.poses, message.header.last, *scores
        )
        return Message(message.header, message.stamp, frames, poses=poses, tracks=tracks)


@kernel
def _track(
    tracks: Array,
    clock: Array,
    held_frames: Array,
    held_rows: Array,
    new_frames: Array,
    poses: Array,
    last: bool,
    strong_score: float,
    start_score: float,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Returns the live tracks, the frames and rows still held, and the frames, poses and tracks to give out."""
    frames = grown(held_frames, len(held_frames) + len(new_frames))
    for index in range(len(new_frames)):
        frames[len(held_frames) + index] = new_frames[index]
    tracks, rows = follow(tracks, clock[0], frames, len(held_frames), poses, held_rows, strong_score, start_score)
    ready = len(frames) if last else max(len(frames) - frames_to_hold(tracks, clock[0]["time_us"]), 0)

    for frame in frames:
        frame["people"] = 0
    for row in rows:
        frames[row["frame"]]["people"] += 1
    next_row = np.full(len(frames) + 1, 0)
    for index in range(len(frames)):
        next_row[index + 1] = next_row[index] + frames[index]["people"]
    given = next_row[ready]
    out_poses, out_tracks, waiting = np.zeros(given, POSE), np.zeros(given, TRACK), np.zeros(len(rows) - given, ROW)
    for row in rows:
        place = next_row[row["frame"]]
        next_row[row["frame"]] += 1
        if place < given:
            out_poses[place], out_tracks[place] = row["pose"], row["track"]
        else:
            waiting[place - given] = row
            waiting[place - given]["frame"] -= ready
    return tracks[:0] if last else tracks, frames[ready:], waiting, frames[:ready], out_poses, out_tracks
