"""Named areas of a camera's picture."""

from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from posewire.core.recording import NAME_PATTERN

Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=3, max_length=64)]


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
