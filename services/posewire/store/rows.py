"""Turns findings into rows."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from google.protobuf.message import Message as Proto

from posewire.core.message import Message

Row: TypeAlias = dict[str, Any]

SECOND_US = 1_000_000


class Accepted(NamedTuple):
    """A message that has not been written before, and when its rows expire."""

    message: Message
    epoch_id: int
    detail_expires_us: int
    summary_expires_us: int
    gap: Row | None  # just before it


@lru_cache(maxsize=65_536)
def epoch_id(site: str, camera: str, epoch: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{site}/{camera}/{epoch}".encode()).digest()[:8]) >> 1


def row_of(proto: Proto, **more: Any) -> Row:
    """A proto's fields by name. An optional field that is absent is None, and a list of protos is a list of rows."""
    row = {}
    for field in proto.DESCRIPTOR.fields:
        value = getattr(proto, field.name)
        if field.is_repeated:
            value = [row_of(item) if field.message_type else item for item in value]
        row[field.name] = None if field.has_presence and not proto.HasField(field.name) else value
    return row | more


def score_rows(accepted: Sequence[Accepted]) -> list[Row]:
    """The highest score of each track in each second. The rest of the row comes from the second's first message."""
    accepted = [item for item in accepted if len(item.message.tracks)]
    if not accepted:
        return []
    messages = [item.message for item in accepted]
    source = np.arange(len(messages)).repeat([len(message.tracks) for message in messages])
    epochs = np.array([item.epoch_id for item in accepted])[source]
    anchors = np.array([message.header.anchor_us for message in messages])[source]
    seconds = (anchors + np.concatenate([message.each_row("time_us") for message in messages])) // SECOND_US
    tracks = np.concatenate([message.tracks["track"] for message in messages])
    scores = np.concatenate([message.scores["score"] for message in messages])

    order = np.lexsort((tracks, seconds, epochs))
    keys = np.stack((epochs, seconds, tracks))[:, order]
    starts = np.flatnonzero(np.r_[True, (keys[:, 1:] != keys[:, :-1]).any(0)])
    peaks = np.fmax.reduceat(scores[order], starts).astype(float).round(4)
    return [
        {
            "epoch_id": epoch,
            "time_us": second * SECOND_US,
            "track": track,
            "score": peak if peak == peak else None,
            "revision": messages[first].stamp.revision,
            "expires_us": accepted[first].detail_expires_us,
        }
        for epoch, second, track, peak, first in zip(
            *keys[:, starts].tolist(), peaks.tolist(), source[order[starts]].tolist(), strict=True
        )
    ]
