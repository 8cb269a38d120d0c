"""Lays crops side by side on canvases of a few fixed shapes, runs the network and maps the skeletons back."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posewire.capture.boxes import Box
from posewire.capture.network import Network
from posewire.capture.picture import Picture
from posewire.core.arrays import Array
from posewire.core.skeleton import blank_skeletons

# Canvas heights, each with its widths. Every shape costs memory and a compilation, and every gap costs blank pixels.
SHAPES = {160: (96, 192, 288, 384, 480), 224: (128, 224, 352), 320: (160, 224, 320, 448)}
SQUEEZE = 0.9  # a crop may shrink to this share of the scale it asked for, to fit a smaller canvas
GAP = 4  # grey pixels between crops
GREY = 114  # what the models were trained to see as padding
EDGE = 2  # canvas pixels: a box that comes this near to a crop's edge may go on beyond it


class Crop(NamedTuple):
    """A part of a picture to show to the network. Crops of different cameras can share a canvas."""

    picture: Picture
    box: Box  # inside the picture
    scale: float  # canvas pixels for one source pixel


class Slot(NamedTuple):
    """Where a crop went. Spare room on a canvas is filled with more of the picture, so `window` holds the crop's box."""

    crop: int  # its place in the list that was packed
    window: Box  # whole source pixels
    left: int
    width: int
    height: int


class Canvas(NamedTuple):
    height: int
    width: int
    slots: list[Slot]


class Sighting(NamedTuple):
    """One skeleton that the network found in one crop."""

    skeleton: Array  # one SKELETON row, in source pixels
    box: Box
    score: float
    scale: float
    cut: bool  # it meets an edge of the crop that is not an edge of the picture, so it may be part of a person


def infer(crops: Sequence[Crop], network: Network) -> list[list[Sighting]]:
    """What the network finds in each crop."""
    sightings: list[list[Sighting]] = [[] for _ in crops]
    for canvas in pack(crops):
        pixels = np.full((canvas.height, canvas.width, 3), GREY, np.uint8)
        for slot in canvas.slots:
            part = crops[slot.crop].picture.rgb(slot.window, slot.width, slot.height)
            pixels[: slot.height, slot.left : slot.left + slot.width] = part
        skeletons = network(pixels)
        for row, (left, _, right, _) in enumerate(skeletons["box"].tolist()):
            for slot in canvas.slots:
                if slot.left <= (left + right) / 2 < slot.left + slot.width:
                    sighting = _map_back(skeletons[row : row + 1], slot, crops[slot.crop].picture.bounds)
                    if sighting.box.area >= 1:
                        sightings[slot.crop].append(sighting)
    return sightings


def canvas_height(crop: Crop) -> int | None:
    """The lowest of SHAPES that takes the crop. None if it needs a canvas of its own, as a whole frame does."""
    least = crop.scale * SQUEEZE
    for height, widths in SHAPES.items():
        if crop.box.height * least <= height and crop.box.width * least <= widths[-1]:
            return height
    return None


def cost(crop: Crop) -> float:
    """About how many canvas pixels the crop takes up. The network's time is in proportion."""
    height = canvas_height(crop)
    if height is None:
        return crop.box.area * crop.scale**2
    return height * (crop.box.width * min(crop.scale, height / crop.box.height) + GAP)


def pack(crops: Sequence[Crop]) -> list[Canvas]:
    """Give every crop a slot: widest first, each in the first row of its height that has room."""
    canvases = []
    rows: dict[int, list[dict[int, float]]] = {height: [] for height in SHAPES}  # a row holds each crop's width
    for index in sorted(range(len(crops)), key=lambda index: -cost(crops[index])):
        crop = crops[index]
        height = canvas_height(crop)
        if height is None:
            down, across = (max(round(side * crop.scale), 1) for side in (crop.box.height, crop.box.width))
            slot = Slot(index, crop.box, 0, across, down)
            canvases.append(Canvas(32 * math.ceil(down / 32), 32 * math.ceil(across / 32), [slot]))
            continue
        width = cost(crop) / height
        row = next((row for row in rows[height] if sum(row.values()) + width <= SHAPES[height][-1] + GAP), None)
        if row is None:
            rows[height].append({index: width})
        else:
            row[index] = width
    return canvases + [_lay_out(crops, row, height) for height in SHAPES for row in rows[height]]


def _lay_out(crops: Sequence[Crop], row: dict[int, float], height: int) -> Canvas:
    """Share the narrowest canvas that takes the row among its crops, in proportion to their widths."""
    least = sum(crops[index].box.width * crops[index].scale * SQUEEZE + GAP for index in row) - GAP
    width = next((width for width in SHAPES[height] if width >= least), SHAPES[height][-1])
    stretch = (width + GAP) / sum(row.values())
    slots, edge = [], 0.0
    for index, share in row.items():
        left, edge = round(edge), edge + share * stretch
        room = max(round(edge) - GAP - left, 1)
        picture, box, scale = crops[index]
        scale = min(scale, height / box.height, room / box.width)
        start, end = _span(box.left, box.right, room / scale, picture.width)
        top, bottom = _span(box.top, box.bottom, height / scale, picture.height)
        across, down = (max(round(length * scale), 1) for length in (end - start, bottom - top))
        slots.append(Slot(index, Box(start, top, end, bottom), left, min(across, room), min(down, height)))
    return Canvas(height, width, slots)


def _span(start: float, end: float, length: float, limit: int) -> tuple[int, int]:
    """Whole pixels of about `length`, centred on start to end but kept between 0 and `limit`."""
    pixels = min(max(round(length), 1), limit)
    first = min(max(round((start + end - pixels) / 2), 0), limit - pixels)
    return first, first + pixels


def _map_back(skeleton: Array, slot: Slot, bounds: Box) -> Sighting:
    window = slot.window
    across, down = slot.width / window.width, slot.height / window.height
    origin = window.left - slot.left / across, window.top
    left, top, right, bottom = skeleton["box"][0].tolist()
    box = Box(left / across, top / down, right / across, bottom / down).moved(*origin).within(window)
    cut = any(
        edge != outer and abs(side - edge) * down < EDGE for side, edge, outer in zip(box, window, bounds, strict=True)
    )
    mapped = blank_skeletons(1)
    mapped["box"], mapped["score"] = box, skeleton["score"]
    keypoints = skeleton["keypoints"] / (across, down, 1) + (*origin, 0)
    mapped["keypoints"] = np.minimum(np.maximum(keypoints, 0), (bounds.right, bounds.bottom, 1))
    return Sighting(mapped, box, float(skeleton["score"][0]), down, cut)
