"""Writes findings, each message exactly once however often it arrives."""

import numpy as np
from sqlalchemy import Connection, Engine, select

from posewire.core.message import Batch, Message
from posewire.core.settings import RetentionSettings, Revisions
from posewire.store.database import lock, transaction
from posewire.store.rows import SECOND_US, Accepted, Row, epoch_id, row_of, score_rows
from posewire.store.tables import Epoch, Gap, Incident, Score, Signal, Visit, table_of
from posewire.store.upserts import upsert

_EPOCHS = table_of(Epoch)


def write(engine: Engine, batch: Batch, revisions: Revisions) -> None:
    """One transaction holds the rows and each epoch's position, so a replay or a crash changes nothing."""
    ids = [epoch_id(message.header.site, message.header.camera, message.header.epoch) for message in batch]
    retentions = [revisions(message.header.site, message.stamp.revision).retention for message in batch]
    with transaction(engine) as connection:
        lock(connection, set(ids))
        query = select(_EPOCHS).where(_EPOCHS.c.epoch_id.in_(set(ids)))
        epochs = {row["epoch_id"]: dict(row) for row in connection.execute(query).mappings()}
        accepted: dict[int, list[Accepted]] = {}
        for message, key, retention in zip(batch, ids, retentions, strict=True):
            epoch, opened_us = epochs.get(key), message.stamp.opened_us
            if epoch and (opened_us, message.header.position) <= (epoch["opened_us"], epoch["position"]):
                continue
            if epoch is None or opened_us != epoch["opened_us"]:
                if epoch:
                    _clear(connection, key)
                epoch, accepted[key] = epochs.setdefault(key, {}), []
                _open(epoch, key, message)
            accepted.setdefault(key, []).append(_advance(epoch, message, retention))
        upsert(connection, Epoch, [epochs[key] for key in accepted])
        _write_results(connection, [item for items in accepted.values() for item in items])


def _clear(connection: Connection, key: int) -> None:
    """The epoch is being run again. Its verdicts and held incidents stay."""
    for kind in (Score, Signal, Visit, Gap, Incident):
        table = table_of(kind)
        statement = table.delete().where(table.c.epoch_id == key)
        connection.execute(statement.where(~table.c.held) if kind is Incident else statement)


def _open(epoch: Row, key: int, message: Message) -> None:
    header = message.header
    epoch.update(epoch_id=key, site=header.site, camera=header.camera, epoch=header.epoch, anchor_us=header.anchor_us)
    epoch["lost_messages"] = 0
    epoch.update(opened_us=message.stamp.opened_us, position=-1, end_us=header.anchor_us, frames=0, poses=0)


def _advance(epoch: Row, message: Message, retention: RetentionSettings) -> Accepted:
    header, received_us = message.header, message.stamp.received_us
    detail_us = received_us + round(retention.detail_hours * 3600 * SECOND_US)
    summary_us = received_us + round(retention.summary_days * 86_400 * SECOND_US)
    gap = _gap_before(epoch, message, summary_us) if header.position > epoch["position"] + 1 else None
    epoch["lost_messages"] += gap["messages"] if gap else 0
    epoch.update(position=header.position, ended=header.last, revision=message.stamp.revision, received_us=received_us)
    epoch["expires_us"] = max(epoch.get("expires_us", 0), detail_us, summary_us)
    epoch["frames"] += len(message.frames)
    epoch["poses"] += len(message.tracks)
    if len(message.frames):
        epoch["end_us"] = header.anchor_us + int(message.frames["time_us"][-1])
    return Accepted(message, epoch["epoch_id"], detail_us, summary_us, gap)


def _gap_before(epoch: Row, message: Message, expires_us: int) -> Row:
    """Tracking may have held frames from before the gap, so it is the longest step up to or within this message."""
    times = np.r_[epoch["end_us"], message.header.anchor_us + message.frames["time_us"]]
    if len(times) == 1:
        times = np.r_[times, max(message.stamp.received_us, times[0])]
    step = int(np.diff(times).argmax())
    span = {"start_us": int(times[step]), "end_us": int(times[step + 1]), "expires_us": expires_us}
    position = message.header.position
    return {"epoch_id": epoch["epoch_id"], "position": position, "messages": position - epoch["position"] - 1} | span


def _write_results(connection: Connection, accepted: list[Accepted]) -> None:
    """Of several states of one signal or incident, the latest is written."""
    signals, incidents, visits = {}, {}, []
    for message, key, detail_us, summary_us, _ in accepted:
        for signal in message.findings.signals:
            signals[signal.id] = row_of(signal, epoch_id=key, expires_us=detail_us)
        for incident in message.findings.incidents:
            incidents[incident.id] = row_of(incident, epoch_id=key, expires_us=detail_us)
        for visit in message.findings.visits:
            visits.append(row_of(visit, epoch_id=key, expires_us=summary_us))
    upsert(connection, Score, score_rows(accepted))
    upsert(connection, Signal, list(signals.values()))
    upsert(connection, Incident, list(incidents.values()))
    upsert(connection, Visit, visits)
    upsert(connection, Gap, [item.gap for item in accepted if item.gap])
