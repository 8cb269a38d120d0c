"""Opens the database and brings its tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from posewire.core.errors import InputError, Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")
_SQLITE_PRAGMAS = ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON")


def database_url(store: str) -> URL:
    """A URL, or a plain path to a SQLite file."""
    try:
        url = make_url(store) if "://" in store else URL.create("sqlite", database=str(Path(store).expanduser()))
    except (ArgumentError, ValueError):
        raise InputError("the store is neither a path nor a database URL") from None
    if url.drivername != "sqlite" or url.database in (None, "", ".", ":memory:"):
        raise InputError("the store must be a SQLite file, as a path or as sqlite:///PATH")
    return url


def open_database(store: str, *, create: bool = True) -> Engine:
    url = database_url(store)
    if not create and not Path(str(url.database)).exists():
        raise InputError(f"{url.database}: no such store; `posewire run` or `posewire demo` makes one")
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 30})
    event.listen(engine, "connect", _prepare_sqlite)
    # Taking the write lock at the start lets two processes queue; taking it midway would fail one of them.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    with transaction(engine) as connection:
        _migrate(connection)
    return engine


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    """A full disk, a locked file or a file that is no database becomes one line."""
    try:
        with engine.begin() as connection:
            yield connection
    except DBAPIError as error:
        raise Unavailable(f"the store {engine.url.database}: {str(error.orig).splitlines()[0]}") from None


def _prepare_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _migrate(connection: Connection) -> None:
    """Revisions are named after their files. Alembic is slow to import, so it loads only when there is work."""
    known = sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    tables, name = inspect(connection).get_table_names(), connection.engine.url.database
    current = (
        connection.scalar(text("SELECT version_num FROM alembic_version")) if "alembic_version" in tables else None
    )
    if current == known[-1]:
        return
    if tables and current not in known:
        raise InputError(f"the store {name} was made by a newer Posewire or by another program")
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
