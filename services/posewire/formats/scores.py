"""Scores as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np

from posewire.core.errors import InputError
from posewire.core.message import Message
from posewire.core.skeleton import NO_TRACK

HEADER = "clip,frame,track,score\n"


def cell(text: str) -> str:
    """Text as one CSV cell that no spreadsheet takes for a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(["'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text])
    return line.getvalue().removesuffix("\r\n")


def score_lines(clip: str, messages: Iterable[Message]) -> Iterator[str]:
    """One clip's rows, by frame and track. On a fault in the clip, the rows before it come first.

    The file's own track ids are kept, and people without one are numbered after the highest.
    """
    parts, fault = [np.zeros((4, 0))], None
    try:
        for message in messages:
            parts.append(
                np.array(
                    [
                        message.each_row("sequence"),
                        message.poses["source_track"],
                        message.tracks["track"],
                        message.scores["score"],
                    ]
                )
            )
    except InputError as error:
        fault = error
    *columns, scores = np.hstack(parts)
    frames, given, own = np.array(columns, np.int64)
    tracks = np.where(given == NO_TRACK, own + given.max(initial=0), given)
    name, order = cell(clip), np.lexsort((tracks, frames))
    for frame, track, score in zip(frames[order].tolist(), tracks[order].tolist(), scores[order].tolist(), strict=True):
        yield f"{name},{frame},{track},{score:.5f}\n" if score == score else f"{name},{frame},{track},\n"
    if fault:
        raise fault
