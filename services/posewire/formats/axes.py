"""The order of a keypoint's coordinates. Imports nothing heavy, so the command line can name it at start-up."""

from enum import StrEnum


class Axes(StrEnum):
    """Boxes are x1, y1, x2, y2 under either order."""

    XY = "xy"
    YX = "yx"  # PoseLift
