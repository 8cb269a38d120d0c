"""Wires the gate, the stages, the store and the gRPC server together."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from posewire.core.clock import now_us
from posewire.core.config import Config
from posewire.core.errors import InputError
from posewire.core.message import Batch, Camera
from posewire.gate.service import GateService
from posewire.gate.stage import Gate
from posewire.normality.model import load_model
from posewire.normality.service import NormalityService, scores_of
from posewire.normality.stage import Normality
from posewire.runtime.feed import Feed
from posewire.runtime.server import Server
from posewire.signals.service import SignalsService, signals_of
from posewire.signals.stage import Signals
from posewire.store import retention
from posewire.store.database import open_database
from posewire.store.revisions import StoredRevisions
from posewire.store.service import StoreService, incidents_of
from posewire.store.writing import write
from posewire.tracking.stage import Tracking
from posewire_client.v1.normality_service_pb2 import WatchScoresResponse
from posewire_client.v1.signals_service_pb2 import WatchSignalsResponse
from posewire_client.v1.store_service_pb2 import WatchIncidentsResponse

_log = logging.getLogger(__name__)


class System:
    """A message is stored before the gate acknowledges it, so nothing waits in a queue and a stop loses nothing."""

    def __init__(self, config: Config, on_stored: Callable[[Batch], None]) -> None:
        self.config, self._on_stored = config, on_stored
        model = load_model(config.normality.model)
        self._settings = config.with_model(model.version)
        self._engine = open_database(config.store)
        stored = StoredRevisions(self._engine)
        revision = stored.apply(config.site, self._settings)
        self._revisions = stored.get
        self._cameras = {Camera(config.site, name): camera for name, camera in config.cameras.items()}
        self._stages = Gate(self._cameras), Tracking(), Normality(lambda _: model), Signals()
        self._feeds = (
            Feed(WatchScoresResponse, scores_of),
            Feed(WatchSignalsResponse, signals_of),
            Feed(WatchIncidentsResponse, incidents_of),
        )
        self.gate = GateService(self._stages[0], lambda _: revision, self._revisions, self._publish, now_us)

    def expect(self, name: str) -> None:
        """Let a source's camera through the gate. If the configuration lists cameras, it must be one of them."""
        if self.config.cameras and name not in self.config.cameras:
            listed = ", ".join(sorted(self.config.cameras)[:8])
            raise InputError(
                f"camera {name!r} is not in the configuration, which has {listed}: add it, or use --camera"
            )
        self._cameras[Camera(self.config.site, name)] = self.config.camera(name)

    def warm(self) -> None:
        for stage in self._stages:
            stage.warm(self._settings)

    def _publish(self, batch: Batch) -> None:
        for stage in self._stages[1:]:
            batch = stage.process(batch, self._revisions)
        write(self._engine, batch, self._revisions)
        for feed in self._feeds:
            feed.publish(batch)
        self._on_stored(batch)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Serve gRPC and keep house. Gives the address. On the way out, ends open epochs and drains the watchers."""
        scores, signals, incidents = self._feeds
        store = StoreService(self._engine, self._revisions, incidents)
        done = threading.Event()
        chores = threading.Thread(target=self._keep_house, args=[done], name="chores")
        retention.expire(self._engine, now_us())
        try:
            with Server(
                self.config.listen, [self.gate, NormalityService(scores), SignalsService(signals), store]
            ) as server:
                chores.start()
                try:
                    yield server.address
                finally:
                    done.set()
                    chores.join()
                    self.gate.end_silent(0)
                    for feed in self._feeds:
                        feed.close()
        finally:
            self._engine.dispose()

    def _keep_house(self, done: threading.Event) -> None:
        seconds = 0
        while not done.wait(1):
            seconds += 1
            try:
                self.gate.end_silent()
                if seconds % retention.EVERY_SECONDS == 0:
                    retention.expire(self._engine, now_us())
            except InputError as error:
                _log.warning("%s", error)
