"""Settings revisions, and the models that they name."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, Engine, select

from posewire.core.clock import now_us
from posewire.core.errors import NotFound
from posewire.core.settings import Choices, Settings
from posewire.store.database import lock, transaction
from posewire.store.rows import row_of
from posewire.store.tables import Model, SettingsRevision, table_of
from posewire.store.upserts import upsert
from posewire_client.v1.site_pb2 import Revision
from posewire_client.v1.store_service_pb2 import SettingsChange

_REVISIONS, _MODELS = table_of(SettingsRevision), table_of(Model)
_SETTINGS_LOCK = -3
_PAGE = 100


class Models(NamedTuple):
    """All that the store needs to know about normality models."""

    default: bytes
    version_of: Callable[[bytes], str]  # raises InputError if it is no model


class StoredRevisions:
    def __init__(self, engine: Engine, models: Models) -> None:
        self._engine, self._models = engine, models
        self.get = lru_cache(maxsize=4096)(self._settings)  # a revision never changes

    def _settings(self, site: str, revision: int) -> Settings:
        return Settings.model_validate_json(self.find(site, revision).settings)

    def get_or_current(self, site: str, revision: int) -> Settings:
        """For retention. A restored backup may lack the revision of findings that came after it."""
        try:
            return self.get(site, revision)
        except NotFound:
            with transaction(self._engine) as connection:
                return _parsed(_find(connection, site, 0)) or Settings(model="")

    def find(self, site: str, revision: int) -> Revision:
        """Revision 0 is the current one."""
        with transaction(self._engine) as connection:
            return _require(connection, site, revision)

    def history(self, site: str, before: int) -> list[Revision]:
        columns = _REVISIONS.c
        query = select(columns.site, columns.revision, columns.created_us).where(columns.site == site)
        query = query.where(columns.revision < (before or 2**31 - 1)).order_by(columns.revision.desc()).limit(_PAGE)
        with transaction(self._engine) as connection:
            return [Revision(**row) for row in connection.execute(query).mappings()]

    def model(self, version: str) -> bytes:
        with transaction(self._engine) as connection:
            content = connection.scalar(select(_MODELS.c.content).where(_MODELS.c.version == version))
        if content is None:
            raise NotFound("the store has no normality model of that version")
        return bytes(content)

    def apply(
        self, sites: Iterable[str], changes: Choices, model: bytes = b"", *, afresh: bool = False, trial: bool = False
    ) -> list[SettingsChange]:
        """Change each site's current settings or, `afresh`, the defaults. A `trial` stores nothing."""
        content = model or self._models.default
        defaults = Settings(model=self._models.version_of(content))

        def revise(_: Connection, site: str, current: Revision | None) -> Settings:
            base = (None if afresh else _parsed(current)) or defaults
            return (base.with_model(defaults.model) if model else base).changed(changes)

        with transaction(self._engine) as connection:
            done = _change(connection, sites, revise)
            upsert(connection, Model, [{"version": defaults.model, "content": content}])
            if trial:
                connection.rollback()
        return done

    def put_back(self, site: str, revision: int, settings: Settings) -> None:
        """Store a revision that a gate has and a restored backup lacks. If its model is lost, the site's own stays."""
        with transaction(self._engine) as connection:
            lock(connection, [_SETTINGS_LOCK])
            current = _require(connection, site, 0)
            if not connection.scalar(select(_MODELS.c.version).where(_MODELS.c.version == settings.model)):
                settings = settings.with_model(Settings.model_validate_json(current.settings).model)
            if revision > current.revision:
                _insert(connection, site, revision, settings.model_dump_json())

    def roll_back(self, sites: Iterable[str], revision: int) -> list[SettingsChange]:
        """Revision 0 is the one before the current one."""

        def revise(connection: Connection, site: str, current: Revision | None) -> Settings:
            if not revision and (current is None or current.revision == 1):
                raise NotFound(f"site {site!r} has no earlier revision")
            wanted = revision or (current.revision - 1 if current else 0)
            return Settings.model_validate_json(_require(connection, site, wanted).settings)

        with transaction(self._engine) as connection:
            return _change(connection, sites, revise)


def _change(
    connection: Connection, sites: Iterable[str], revise: Callable[[Connection, str, Revision | None], Settings]
) -> list[SettingsChange]:
    """Settings that come out the same keep their revision."""
    lock(connection, [_SETTINGS_LOCK])
    changes = []
    for site in dict.fromkeys(sites):
        before = after = _find(connection, site, 0)
        settings = revise(connection, site, before).model_dump_json()
        if before is None or before.settings != settings:
            after = _insert(connection, site, before.revision + 1 if before else 1, settings)
        changes.append(SettingsChange(before=before, after=after))
    return changes


def _insert(connection: Connection, site: str, number: int, settings: str) -> Revision:
    revision = Revision(site=site, revision=number, settings=settings, created_us=now_us())
    connection.execute(_REVISIONS.insert(), row_of(revision))
    return revision


def _find(connection: Connection, site: str, revision: int) -> Revision | None:
    query = select(_REVISIONS).where(_REVISIONS.c.site == site).order_by(_REVISIONS.c.revision.desc()).limit(1)
    row = connection.execute(query.where(_REVISIONS.c.revision == revision) if revision else query).mappings().first()
    return Revision(**row) if row else None


def _require(connection: Connection, site: str, revision: int) -> Revision:
    if (found := _find(connection, site, revision)) is None:
        raise NotFound(f"site {site[:64]!r} has no {f'revision {revision}' if revision else 'settings'}")
    return found


def _parsed(revision: Revision | None) -> Settings | None:
    return Settings.model_validate_json(revision.settings) if revision else None
