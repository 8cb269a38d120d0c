"""Insert or replace, on either database."""

from functools import cache
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import SQLModel

from posewire.store.rows import Row
from posewire.store.tables import Score, table_of


def upsert(connection: Connection, kind: type[SQLModel], rows: list[Row]) -> None:
    """A score is replaced only by a higher one, and an incident keeps its hold."""
    if rows:
        connection.execute(_statement(connection.engine.name, kind), rows)


@cache
def _statement(dialect: str, kind: type[SQLModel]) -> Any:
    table = table_of(kind)
    insert = (sqlite.insert if dialect == "sqlite" else postgresql.insert)(table)
    new, keys = insert.excluded, list(table.primary_key)
    if kind is Score:
        higher = (new.score > table.c.score) | (table.c.score.is_(None) & new.score.is_not(None))
        return insert.on_conflict_do_update(index_elements=keys, set_={"score": new.score}, where=higher)
    changes = {column.name: new[column.name] for column in table.c if not column.primary_key and column.name != "held"}
    return insert.on_conflict_do_update(index_elements=keys, set_=changes)
