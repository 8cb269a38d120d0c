"""Settings revisions."""

from functools import lru_cache

from sqlalchemy import Engine, select

from posewire.core.clock import now_us
from posewire.core.settings import Settings
from posewire.store.database import transaction
from posewire.store.tables import SettingsRevision, table_of

_REVISIONS = table_of(SettingsRevision)


class StoredRevisions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.get = lru_cache(maxsize=4096)(self._read)  # a revision never changes

    def apply(self, site: str, settings: Settings) -> int:
        """Make these the site's current settings, and return their revision. Unchanged settings keep theirs."""
        newest = select(_REVISIONS).where(_REVISIONS.c.site == site).order_by(_REVISIONS.c.revision.desc()).limit(1)
        with transaction(self._engine) as connection:
            current = connection.execute(newest).first()
            if current and current.settings == settings.model_dump_json():
                return int(current.revision)
            revision = int(current.revision) + 1 if current else 1
            row = {"site": site, "revision": revision, "settings": settings.model_dump_json(), "created_us": now_us()}
            connection.execute(_REVISIONS.insert(), row)
        return revision

    def _read(self, site: str, revision: int) -> Settings:
        query = select(_REVISIONS.c.settings).where(_REVISIONS.c.site == site, _REVISIONS.c.revision == revision)
        with transaction(self._engine) as connection:
            return Settings.model_validate_json(connection.execute(query).scalar_one())
