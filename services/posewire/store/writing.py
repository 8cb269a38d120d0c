"""Writes findings, each message exactly once however often it arrives."""

from functools import cache
from typing import Any

from sqlalchemy import Connection, Engine, select
from sqlalchemy.dialects import sqlite
from sqlmodel import SQLModel

from posewire.core.message import Batch, Message
from posewire.core.settings import RetentionSettings, Revisions
from posewire.store.database import transaction
from posewire.store.rows import SECOND_US, Accepted, Row, epoch_id, row_of, score_rows
from posewire.store.tables import Epoch, Incident, Score, Signal, Visit, table_of

_EPOCHS = table_of(Epoch)


def write(engine: Engine, batch: Batch, revisions: Revisions) -> None:
    """One transaction holds the rows and each epoch's position, so a replay or a crash changes nothing."""
    ids = [epoch_id(message.header.site, message.header.camera, message.header.epoch) for message in batch]
    retentions = [revisions(message.header.site, message.stamp.revision).retention for message in batch]
    with transaction(engine) as connection:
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
        _upsert(connection, Epoch, [epochs[key] for key in accepted])
        _write_results(connection, [item for items in accepted.values() for item in items])


def _clear(connection: Connection, key: int) -> None:
    """The epoch is being run again. Its verdicts and held incidents stay."""
    for kind in (Score, Signal, Visit, Incident):
        table = table_of(kind)
        statement = table.delete().where(table.c.epoch_id == key)
        connection.execute(statement.where(~table.c.held) if kind is Incident else statement)


def _open(epoch: Row, key: int, message: Message) -> None:
    header = message.header
    epoch.update(epoch_id=key, site=header.site, camera=header.camera, epoch=header.epoch, anchor_us=header.anchor_us)
    epoch.update(opened_us=message.stamp.opened_us, position=-1, end_us=header.anchor_us, frames=0, poses=0)


def _advance(epoch: Row, message: Message, retention: RetentionSettings) -> Accepted:
    header, received_us = message.header, message.stamp.received_us
    detail_us = received_us + round(retention.detail_hours * 3600 * SECOND_US)
    summary_us = received_us + round(retention.summary_days * 86_400 * SECOND_US)
    epoch.update(position=header.position, ended=header.last, revision=message.stamp.revision, received_us=received_us)
    epoch["expires_us"] = max(epoch.get("expires_us", 0), detail_us, summary_us)
    epoch["frames"] += len(message.frames)
    epoch["poses"] += len(message.tracks)
    if len(message.frames):
        epoch["end_us"] = header.anchor_us + int(message.frames["time_us"][-1])
    return Accepted(message, epoch["epoch_id"], detail_us, summary_us)


def _write_results(connection: Connection, accepted: list[Accepted]) -> None:
    """Of several states of one signal or incident, the latest is written."""
    signals, incidents, visits = {}, {}, []
    for message, key, detail_us, summary_us in accepted:
        for signal in message.findings.signals:
            signals[signal.id] = row_of(signal, epoch_id=key, expires_us=detail_us)
        for incident in message.findings.incidents:
            incidents[incident.id] = row_of(incident, epoch_id=key, expires_us=detail_us)
        for visit in message.findings.visits:
            visits.append(row_of(visit, epoch_id=key, expires_us=summary_us))
    _upsert(connection, Score, score_rows(accepted))
    _upsert(connection, Signal, list(signals.values()))
    _upsert(connection, Incident, list(incidents.values()))
    _upsert(connection, Visit, visits)


def _upsert(connection: Connection, kind: type[SQLModel], rows: list[Row]) -> None:
    if rows:
        connection.execute(upsert_statement(kind), rows)


@cache
def upsert_statement(kind: type[SQLModel]) -> Any:
    table = table_of(kind)
    insert = sqlite.insert(table)
    new, keys = insert.excluded, list(table.primary_key)
    if kind is Score:
        higher = (new.score > table.c.score) | (table.c.score.is_(None) & new.score.is_not(None))
        return insert.on_conflict_do_update(index_elements=keys, set_={"score": new.score}, where=higher)
    changes = {column.name: new[column.name] for column in table.c if not column.primary_key and column.name != "held"}
    return insert.on_conflict_do_update(index_elements=keys, set_=changes)
