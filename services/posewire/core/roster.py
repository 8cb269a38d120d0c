"""A stage's table of live tracks: any structured array with `track` and `seen_us` columns."""

import numpy as np

from posewire.core.arrays import Array
from posewire.core.kernels import kernel

TRACK_TIMEOUT_US = 2_000_000  # tracking never continues a track that was unseen for longer


@kernel
def grown(table: Array, size: int) -> Array:
    """A copy with room for `size` rows. The new ones are zero."""
    copy = np.zeros(size, table.dtype)
    for row in range(min(size, len(table))):
        copy[row] = table[row]
    return copy


@kernel
def enrol(roster: Array, tracks: Array) -> tuple[Array, Array]:
    """A copy of the roster with a zeroed row for each new track, and the row of each of `tracks`."""
    count = len(roster)
    rows = np.zeros(len(tracks), np.int64)
    for pose in range(len(tracks)):
        row = 0
        while row < count and roster[row]["track"] != tracks[pose]["track"]:
            row += 1
        if row == count:
            if count == len(roster):
                roster = grown(roster, 2 * count + 4)
            roster[row]["track"] = tracks[pose]["track"]
            count += 1
        rows[pose] = row
    return grown(roster, count), rows


@kernel
def retire(roster: Array, frames: Array, last: bool) -> tuple[Array, Array]:
    """Split the roster into tracks that may go on after these frames, and tracks that have ended."""
    live, ended = np.zeros(len(roster), roster.dtype), np.zeros(len(roster), roster.dtype)
    kept = 0
    for row in range(len(roster)):
        if last or (len(frames) > 0 and frames[-1]["time_us"] - roster[row]["seen_us"] > TRACK_TIMEOUT_US):
            ended[row - kept] = roster[row]
        else:
            live[kept] = roster[row]
            kept += 1
    return live[:kept], ended[: len(roster) - kept]
