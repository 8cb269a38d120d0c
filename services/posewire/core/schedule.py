"""The hours of the week in which a camera may be watched."""

import re
from datetime import datetime
from functools import cached_property
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, field_validator

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = "|".join(_DAYS)
_TIME = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SPAN = re.compile(rf"(?:({_DAY})(?:-({_DAY}))? )?({_TIME})-({_TIME}|24:00)")
_DAY_MINUTES = 24 * 60


class Schedule(BaseModel):
    """Spans of the shop's wall clock, such as "mon-fri 08:00-20:00". One that ends before it starts runs overnight."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    timezone: str
    hours: Annotated[tuple[str, ...], Field(min_length=1, max_length=64)]

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("not a time zone that this machine knows, such as Europe/London or UTC") from None
        return name

    @field_validator("hours")
    @classmethod
    def _are_spans(cls, hours: tuple[str, ...]) -> tuple[str, ...]:
        for span in hours:
            _minutes_in(span)
        return hours

    @cached_property
    def _minutes(self) -> frozenset[int]:
        return frozenset(minute for span in self.hours for minute in _minutes_in(span))

    def covers(self, utc_us: int) -> bool:
        local = datetime.fromtimestamp(utc_us // 1_000_000, ZoneInfo(self.timezone))
        return local.weekday() * _DAY_MINUTES + local.hour * 60 + local.minute in self._minutes


def _minutes_in(span: str) -> list[int]:
    """Counted from the start of Monday."""
    match = _SPAN.fullmatch(span.lower())
    if not match or match[3] == match[4]:
        raise ValueError('write each like "mon-fri 08:00-20:00", "sat 22:00-02:00" or "00:00-24:00"')
    first, last = (_DAYS.index(match[1]), _DAYS.index(match[2] or match[1])) if match[1] else (0, 6)
    start, end = (60 * int(time[:2]) + int(time[3:]) for time in (match[3], match[4]))
    return [
        (day * _DAY_MINUTES + minute) % (7 * _DAY_MINUTES)
        for day in range(first, first + (last - first) % 7 + 1)
        for minute in range(start, end if end > start else end + _DAY_MINUTES)
    ]
