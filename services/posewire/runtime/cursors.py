"""Where a watcher stands in a feed's source."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from posewire.core.errors import InputError
from posewire.core.message import Camera

_CURSOR = re.compile(r"([\w.-]+):([0-9]{1,18}(?:\.[0-9]{1,18})*):([0-9]{1,18}(?:\.[0-9]{1,18})*)", re.ASCII)


class Entry(NamedTuple):
    partition: int
    offset: int
    serial: int  # rises within a partition, except where a replay repeats it
    camera: Camera
    part: bytes  # an encoded response; such responses merge when they are joined


class Expired(InputError):
    def __init__(self) -> None:
        super().__init__("what follows the cursor is no longer kept")


@dataclass
class Cursor:
    source: str
    offsets: list[int]  # of the next record, in each partition
    serials: list[int]  # the lowest that is not a repeat

    @classmethod
    def at(cls, source: str, offsets: list[int]) -> "Cursor":
        return cls(source, list(offsets), [0] * len(offsets))

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        parts = _CURSOR.fullmatch(text)
        if not parts or parts[2].count(".") != parts[3].count("."):
            raise InputError("the cursor is not one that a response gave")
        return cls(parts[1], *([int(number) for number in parts[group].split(".")] for group in (2, 3)))

    def __str__(self) -> str:
        return f"{self.source}:{'.'.join(map(str, self.offsets))}:{'.'.join(map(str, self.serials))}"

    def take(self, entry: Entry) -> bool:
        """Move past an entry. False if the watcher has had it, or one that it repeats."""
        partition, offset, serial, _, _ = entry
        if offset < self.offsets[partition]:
            return False
        self.offsets[partition] = offset + 1
        if serial < self.serials[partition]:
            return False
        self.serials[partition] = serial + 1
        return True

    def skip_to(self, offsets: list[int]) -> None:
        self.offsets = list(map(max, self.offsets, offsets))

    def is_before(self, offsets: list[int]) -> bool:
        return any(own < other for own, other in zip(self.offsets, offsets, strict=True))
