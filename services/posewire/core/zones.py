"""Named areas of a camera's picture."""

import hashlib
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from posewire.core.arrays import Array
from posewire.core.kernels import kernel
from posewire.core.recording import NAME_PATTERN

MAX_CORNERS = 64
NOWHERE = 0

Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=3, max_length=MAX_CORNERS)]


class ZoneKind(StrEnum):
    SHELF = "shelf"  # where hands reach
    FLOOR = "floor"  # where feet stand
    STAFF = "staff"  # where feet stand, and only staff go


class Zone(BaseModel):
    """Corners are (x, y) as shares of the frame's width and height, so a zone survives a change of resolution."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name
    kind: ZoneKind
    polygon: Polygon

    @cached_property
    def key(self) -> int:
        """Stands for the name in arrays. Unlike an index, it means the same in the next revision."""
        return int.from_bytes(hashlib.sha256(self.name.encode()).digest()[:7]) + 1


_AREA = np.dtype([("key", "i8"), ("count", "i8"), ("corners", "f8", (MAX_CORNERS, 2))])
Areas: TypeAlias = Array


def areas(polygons: Mapping[int, Polygon]) -> Areas:
    """Polygons, by key, in the form that `area_at` takes."""
    rows = np.zeros(len(polygons), _AREA)
    for row, (key, polygon) in zip(rows, polygons.items(), strict=True):
        row["key"], row["count"] = key, len(polygon)
        row["corners"][: len(polygon)] = polygon
    return rows


@kernel
def area_at(polygons: Areas, x: float, y: float) -> int:
    """The key of the first area that holds a point, given as shares of the frame, or NOWHERE.

    A point beyond the frame counts as on its edge: feet below the picture stand in a zone drawn to the bottom.
    """
    x, y = min(max(x, 1e-6), 1 - 1e-6), min(max(y, 1e-6), 1 - 1e-6)
    for area in polygons:
        corners, inside = area["corners"], False
        for corner in range(area["count"]):
            before = (corner + area["count"] - 1) % area["count"]
            x1, y1, x2, y2 = corners[before, 0], corners[before, 1], corners[corner, 0], corners[corner, 1]
            if (y1 > y) != (y2 > y) and x < x1 + (y - y1) / (y2 - y1) * (x2 - x1):
                inside = not inside
        if inside:
            return int(area["key"])
    return NOWHERE
