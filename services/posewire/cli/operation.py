"""One run of the embedded system at a terminal: its progress, its faults and its summary."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Self

import typer

from posewire.cli.incidents import describe
from posewire.cli.terminal import BAD_INPUT, INTERRUPTED, complain, progress, stop_on_interrupt
from posewire.core.config import Config
from posewire.core.errors import InputError, Unavailable
from posewire.core.job import Job
from posewire.core.message import Batch
from posewire.core.recording import Recording
from posewire.core.relay import relay
from posewire.embedded.capturing import capturing
from posewire.embedded.system import System
from posewire.embedded.totals import Totals

_log = logging.getLogger(__name__)


class Operation:
    """A fault in one source does not stop the others. It sets the exit status at the end."""

    def __init__(self, config: Config, *, realtime: bool) -> None:
        self._config, self._realtime = config, realtime
        self._totals = Totals()
        self._system = System(config, self._show)
        self._progress = progress()
        self._bar = self._progress.add_task("Starting", total=None)
        self._expected_frames, self._faults = 0, 0
        self._created, self._began = time.monotonic(), 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.stop = stack.enter_context(stop_on_interrupt())
            stack.enter_context(self._progress)
            self._address = stack.enter_context(self._system.serving())
            self._stack = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stack.__exit__(kind, error, trace)
        if self._totals.frames:
            self._summarise()
        if error is None and (self._faults or self.stop.is_set()):
            raise typer.Exit(BAD_INPUT if self._faults else INTERRUPTED)

    def warm(self) -> None:
        self._system.warm()

    def capture(self, videos: list[tuple[str, str]], model: str | None) -> None:
        for _, camera in videos:
            self._system.expect(camera)
        job = Job(self._address, self._config.site, videos, model, self._realtime)
        with capturing(job, self.stop, self._begin, self._fault):
            self.warm()

    def play(self, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            self._system.expect(recording.camera)
        self.warm()
        self._begin(sum(recording.frame_count or 0 for recording in recordings))
        relay(recordings, self._config.site, self._system.gate.take, self.stop, realtime=self._realtime)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except Unavailable:
            raise
        except InputError as error:
            self._fault(str(error))

    def _fault(self, text: str) -> None:
        self._faults += 1
        complain(text)

    def _begin(self, frames: int | None) -> None:
        if not self._began:
            self._began = time.monotonic()
            _log.info("Serving gRPC on %s", self._address)
        self._expected_frames += frames or 0
        self._show([])

    def _show(self, stored: Batch) -> None:
        totals = self._totals
        totals.add(stored)
        text = f"{totals.visits} visits, {totals.signals} signals, {totals.incidents} incidents; frames"
        self._progress.update(
            self._bar,
            description=text,
            completed=totals.frames,
            total=max(self._expected_frames, totals.frames) or None,
        )

    def _summarise(self) -> None:
        totals = self._totals
        seconds = max(totals.stored_at - self._began, 1e-3)
        speed = f"{totals.frames / seconds:,.0f} frames a second over {seconds:.1f} s"
        lines = {
            "Site": self._config.site,
            "Frames": f"{totals.frames:,}" + (" (stopped early)" if self.stop.is_set() else ""),
            "Speed": f"{speed}, after {self._began - self._created:.1f} s of start-up",
            "Visits": f"{totals.visits:,}",
            "Signals": f"{totals.signals:,}",
            "Incidents": f"{totals.incidents:,}",
            "Store": self._config.store,
        }
        print(*(f"{name:<10} {value}" for name, value in lines.items()), sep="\n")
        for incident in totals.first_incidents:
            print(f"\n{describe(incident)}")
        if more := totals.incidents - len(totals.first_incidents):
            print(f"\n`posewire incidents` lists these and {more:,} more.")
