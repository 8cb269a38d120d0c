"""MOTChallenge text: frame, id, left, top, width, height, score, and three columns that are not used."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from posewire.core.arrays import Array
from posewire.core.recording import Recording
from posewire.core.skeleton import blank_skeletons
from posewire.formats.people import MAX_COORDINATE
from posewire.formats.source import Fault, check_size, numbered_lines, opened
from posewire.formats.sparse import MAX_LISTED_FRAMES, MAX_LISTED_PEOPLE, sparse_recording
from posewire.formats.timing import check_fps
from posewire.formats.values import number, whole_number

_COLUMNS = {  # and what a header may call each, in lower-case letters and digits
    "frame": "frame(id|no|num|number|idx|index)?",
    "left": "(bb|bbox)?(left|x|x1|xmin)",
    "top": "(bb|bbox)?(top|y|y1|ymin)",
    "width": "(bb|bbox)?(width|w)",
    "height": "(bb|bbox)?(height|h)",
    "score": "conf|confidence|score",
}
_USUAL_PLACES = [0, 2, 3, 4, 5, 6]


def write_tracks(file: TextIO, sequences: Array, tracks: Array, boxes: Array, scores: Array) -> None:
    """Append a row for each of (n,) sequences counted from 0, (n,) track ids, (n, 4) x1 y1 x2 y2 boxes, (n,) scores."""
    rows = zip(sequences.tolist(), tracks.tolist(), boxes.tolist(), scores.tolist(), strict=True)
    file.writelines(
        f"{sequence + 1},{track},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},{score:.3f},-1,-1,-1\n"
        for sequence, track, (x1, y1, x2, y2), score in rows
    )


def read_detections(path: Path, fps: float) -> Recording:
    """Boxes with no keypoints. Frame 1 of the file is sequence 0, and its ids are ignored."""
    check_fps(fps)
    with opened(path) as file:
        check_size(path)
        values = array("d")
        for count, row in enumerate(_rows(file)):
            if count == MAX_LISTED_PEOPLE:
                raise Fault(f"holds more than {MAX_LISTED_PEOPLE:,} detections: split it")
            values.extend(row)
        if not values:
            raise Fault("holds no MOTChallenge rows: frame, id, left, top, width, height, score")
        rows = np.frombuffer(values).reshape(-1, len(_COLUMNS))
        skeletons = blank_skeletons(len(rows))
        skeletons["box"] = np.hstack([rows[:, 1:3], rows[:, 1:3] + rows[:, 3:5]])
        skeletons["score"] = _confidences(rows[:, 5])
        sequences = rows[:, 0].astype(np.int64) - 1
        return sparse_recording(path, sequences, skeletons, int(sequences.max()) + 1, fps)


def _rows(file: BinaryIO) -> Iterator[list[float]]:
    """The values of _COLUMNS in each row, after any titles and header. The score is -1 where there is none."""
    named: list[int] | None = None
    places: list[int] | None = None
    for line_number, line in numbered_lines(file):
        cells = _cells(line)
        try:
            if places is None and not _is_data(line, cells):
                named = _named_places(cells) or named
            elif cells and not line.startswith("#"):
                places = places or named or _usual_places(len(cells))
                yield _row(cells, places)
        except Fault as fault:
            raise Fault(f"line {line_number}: {fault}") from None


def _cells(line: str) -> list[str]:
    """A line's cells, less empty ones at its end. Between semicolons or tabs, a comma is a decimal point."""
    line = line.replace('"', "").replace("'", "").rstrip(",; \t")
    if ";" in line:
        return line.replace(",", ".").split(";")
    if line.count("\t") >= 5 and ",\t" not in line:
        return line.replace(",", ".").split("\t")
    return line.split(",") if "," in line else line.split()


def _is_data(line: str, cells: list[str]) -> bool:
    """Three numbers are enough, so that a damaged first row is refused and not skipped as a title."""
    return not line.startswith("#") and sum(bool(re.fullmatch(r"[-+]?\d[-+.\deE]*", c.strip())) for c in cells) >= 3


def _named_places(cells: list[str]) -> list[int] | None:
    """Where a header puts _COLUMNS, if it names them. The first match wins: a standard header ends in x, y, z."""
    names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in cells]
    if {"x2", "xmax", "right"} & set(names):
        raise Fault("the header names a box's right edge, but MOTChallenge boxes are left, top, width, height")
    places = []
    for column, pattern in _COLUMNS.items():
        found = [place for place, name in enumerate(names) if re.fullmatch(pattern, name)]
        if not found and (column != "score" or len(names) > 6):
            return None
        places += sorted(found, key=lambda place: len(names[place]) == 1)[:1]
    return places


def _usual_places(cell_count: int) -> list[int]:
    if not 6 <= cell_count <= 10:
        raise Fault(f"has {cell_count} columns, not 6 to 10: frame, id, left, top, width, height, score, x, y, z")
    return _USUAL_PLACES[: cell_count - 1]


def _row(cells: list[str], places: list[int]) -> list[float]:
    if len(cells) <= max(places):
        raise Fault(f"has only {len(cells)} of the columns that the file starts with; is it cut short?")
    row = [number(cells[place], column) for place, column in zip(places, _COLUMNS, strict=False)]
    whole_number(cells[places[0]], "frame", 1, MAX_LISTED_FRAMES)
    if min(row[3:5]) < 0:
        raise Fault("a box's width or height is negative")
    if max(map(abs, row[1:5])) > MAX_COORDINATE:
        raise Fault(f"a coordinate is beyond {MAX_COORDINATE:,} pixels")
    return row if len(row) == len(_COLUMNS) else [*row, -1]


def _confidences(scores: Array) -> Array:
    """Scores from 0 to 1, in the same order of merit. The format's -1 means no score, and becomes 1."""
    given = scores != -1
    low, high = scores.min(where=given, initial=0), scores.max(where=given, initial=0)
    if low >= 0 and high <= 1.5:  # some detectors overshoot 1 a little
        scaled = scores.clip(0, 1)
    elif low >= 0 and high > 10:  # percentages, or a scale like them
        scaled = scores / max(high, 100)
    else:  # margins or logits, such as DPM's: the logistic function
        scaled = (1 + np.tanh(scores / 2)) / 2
    return np.where(given, scaled, 1)
