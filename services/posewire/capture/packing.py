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
SHAPES = {128: (96, 192, 320, 416, 512, 608, 736), 192: (128, 224, 352), 320: (160, 192, 256, 320, 448)}
SQUEEZE = 0.9  # a crop may shrink to this share of the scale it asked for, to fit a smaller canvas
GAP = 8  # grey pixels between crops
GREY = 114  # what the models were trained to see as padding
EDGE = 1  # canvas pixels: a box that comes this near to a crop's edge may go on beyond it
BEYOND = 0.3  # by this share of its size, at a guess


class Crop(NamedTuple):
    """A part of a picture to show to the network. Crops of different cameras can share a canvas."""

    picture: Picture
    box: Box  # inside the picture
    scale: float  # canvas pixels for one source pixel


class Slot(NamedTuple):
    """Where a crop went. Spare room on a canvas is filled with more of the picture, so `window` holds its box."""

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
    extent: Box  # the box, and beyond it wherever it meets an edge of the crop that is not an edge of the picture

    @property
    def cut(self) -> bool:
        """Whether this may be only part of a person."""
        return self.extent != self.box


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
    """Give every crop a slot: tallest and widest first, each in the first row that has room for it."""
    canvases: list[Canvas] = []
    rows: list[_Row] = []
    heights = [canvas_height(crop) or 0 for crop in crops]
    for index in sorted(range(len(crops)), key=lambda index: (-heights[index], -cost(crops[index]))):
        crop, height = crops[index], heights[index]
        if not height:
            down, across = (max(round(side * crop.scale), 1) for side in (crop.box.height, crop.box.width))
            slot = Slot(index, crop.box, 0, across, down)
            canvases.append(Canvas(32 * math.ceil(down / 32), 32 * math.ceil(across / 32), [slot]))
            continue
        row = next((row for row in rows if row.has_room(crop, height)), None)
        if row is None:
            rows.append(row := _Row(height))
        row.add(index, crop)
    return canvases + [row.lay_out() for row in rows]


class _Row:
    """The crops that will share one canvas."""

    def __init__(self, height: int) -> None:
        self._height = height
        self._crops: dict[int, Crop] = {}
        self._least = -float(GAP)  # the canvas width that they need when squeezed

    def has_room(self, crop: Crop, height: int) -> bool:
        """A crop of the row's own height may widen the canvas. A lower one may only use what would be left over."""
        width = SHAPES[height][-1] if height == self._height else self._width()
        return self._least + _least_width(crop) <= width

    def add(self, index: int, crop: Crop) -> None:
        self._crops[index] = crop
        self._least += _least_width(crop)

    def lay_out(self) -> Canvas:
        """Share the canvas among the crops, in proportion to their widths."""
        width = self._width()
        slots, edge = [], 0.0
        for index, crop in self._crops.items():
            left, edge = round(edge), edge + _least_width(crop) * (width + GAP) / (self._least + GAP)
            room = max(round(edge) - GAP - left, 1)
            picture, box, scale = crop
            scale = min(scale, self._height / box.height, room / box.width)
            start, end = _span(box.left, box.right, room / scale, picture.width)
            top, bottom = _span(box.top, box.bottom, self._height / scale, picture.height)
            across, down = (max(round(length * scale), 1) for length in (end - start, bottom - top))
            slots.append(Slot(index, Box(start, top, end, bottom), left, min(across, room), min(down, self._height)))
        return Canvas(self._height, width, slots)

    def _width(self) -> int:
        widths = SHAPES[self._height]
        return next((width for width in widths if width >= self._least), widths[-1])


def _least_width(crop: Crop) -> float:
    return crop.box.width * crop.scale * SQUEEZE + GAP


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
    extent = Box._make(
        side + outwards * BEYOND * box.size * (edge != outer and abs(side - edge) * down < EDGE)
        for side, edge, outer, outwards in zip(box, window, bounds, (-1, -1, 1, 1), strict=True)
    )
    mapped = blank_skeletons(1)
    mapped["box"], mapped["score"] = box, skeleton["score"]
    keypoints = skeleton["keypoints"] / (across, down, 1) + (*origin, 0)
    mapped["keypoints"] = np.minimum(np.maximum(keypoints, 0), (bounds.right, bounds.bottom, 1))
    return Sighting(mapped, box, float(skeleton["score"][0]), down, extent)
