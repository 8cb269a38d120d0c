"""One decoded frame, seen upright with square pixels. Only the parts that are asked for are scaled and converted."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import av
import cv2
import numpy as np

from posewire.capture.boxes import Box
from posewire.core.arrays import Array

cv2.setNumThreads(1)  # on pieces this small, a thread pool burns more CPU than it saves time

PLANAR = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}
LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # of red and blue, by FFmpeg's number for BT.709 and BT.2020
BT601_SHARES = (0.299, 0.114)
FULL_RANGE = 2  # FFmpeg's number for samples from 0 to 255


class Turn(NamedTuple):
    """What makes a stored frame upright: swap its axes or not, then step along each forwards or backwards."""

    swap: bool = False
    down: int = 1
    across: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Turn":
        """From the frame's display matrix, which can mirror as well as rotate."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        swap = abs(b) > abs(a)
        down, across = (b, c) if swap else (d, a)
        return cls(swap, -1 if down < 0 else 1, -1 if across < 0 else 1)


class Picture:
    """Boxes are in upright pixels. Non-square pixels are stretched along the stored frame's width, as players do."""

    def __init__(self, frame: av.VideoFrame, time_us: int, turn: Turn, pixel_aspect: float) -> None:
        if frame.format.name not in PLANAR:
            frame = frame.reformat(format="yuv420p", threads=1)
        sides = max(round(frame.width * pixel_aspect), 1), frame.height
        self.width, self.height = sides[::-1] if turn.swap else sides
        self.bounds = Box(0, 0, self.width, self.height)
        self.time_us = time_us
        self._to_rgb = _rgb_matrix(frame.colorspace, frame.color_range == FULL_RANGE or "j" in frame.format.name)
        self._planes: list[Array] = []
        for plane in frame.planes:
            stored = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
            self._planes.append((stored.T if turn.swap else stored)[:: turn.down, :: turn.across])

    def black_out(self, hidden: Callable[[int, int], Array]) -> None:
        """`hidden` gives, for a plane's rows and columns, bytes that are 1 wherever the picture must not be seen."""
        for index, (plane, black) in enumerate(zip(self._planes, (0, 128, 128), strict=True)):
            covered = plane.copy()  # the decoder builds later frames on the original
            np.copyto(covered, black, where=hidden(*plane.shape).view(bool))
            self._planes[index] = covered

    def grey(self, box: Box, width: int, height: int) -> Array:
        """The luma inside `box`, as (height, width) bytes. Each averages 16 source pixels at most, to damp noise."""
        doubled = cv2.resize(self._part(self._planes[0], box), (2 * width, 2 * height))
        return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)

    def rgb(self, box: Box, width: int, height: int) -> Array:
        """What is inside `box`, as (height, width, 3) bytes."""
        planes = [cv2.resize(self._part(plane, box), (width, height)) for plane in self._planes]
        return cv2.transform(cv2.merge(planes), self._to_rgb)

    def _part(self, plane: Array, box: Box) -> Array:
        rows, columns = plane.shape
        down, across = rows / self.height, columns / self.width
        top, left = min(round(box.top * down), rows - 1), min(round(box.left * across), columns - 1)
        return plane[top : max(round(box.bottom * down), top + 1), left : max(round(box.right * across), left + 1)]


@cache
def _rgb_matrix(colour_space: int, full_range: bool) -> Array:
    """(3, 4): from Y, U, V and 1 to R, G and B."""
    red, blue = LUMA_SHARES.get(colour_space, BT601_SHARES)
    green = 1 - red - blue
    mix = np.array(
        [[1, 0, 2 - 2 * red], [1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green], [1, 2 - 2 * blue, 0]]
    )
    if not full_range:
        mix *= [255 / 219, 255 / 224, 255 / 224]
    return np.column_stack([mix, -mix @ [0 if full_range else 16, 128, 128]])
