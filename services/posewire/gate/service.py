"""The gate over gRPC, and the clock that the plain object lacks."""

import asyncio
import threading
from collections.abc import Callable, Mapping

import grpc

from posewire.core.errors import EpochError, InputError, Unavailable
from posewire.core.message import Batch, Camera
from posewire.core.settings import CameraSettings, Revisions, Settings
from posewire.core.wire import decode, encode
from posewire.gate.checks import check
from posewire.gate.stage import Gate
from posewire.runtime import metrics
from posewire.runtime.server import Context, Refusal
from posewire_client.v1.gate_service_pb2 import ConvertRequest, ConvertResponse, IngestRequest, IngestResponse
from posewire_client.v1.pose_pb2 import PoseBatch

SILENT_SECONDS = 30
IN_USE_SECONDS = 3  # until an open epoch has been quiet this long, another must ask to take over


class GateService:
    """`revision` gives a site's current one. `publish` is called with one batch at a time, in order."""

    def __init__(
        self,
        gate: Gate,
        revision: Callable[[str], int],
        revisions: Revisions,
        publish: Callable[[Batch], None],
        clock: Callable[[], int],
    ) -> None:
        self._gate, self._revision, self._revisions, self._publish, self._clock = (
            gate,
            revision,
            revisions,
            publish,
            clock,
        )
        self._lock = threading.Lock()
        self._quiet_seconds: dict[Camera, int] = {}

    def take(self, batch: Batch, *, take_over: bool = False) -> None:
        """Publish each message up to the first that is refused."""
        with self._lock:
            passed: Batch = []
            try:
                for message in batch:
                    is_heard = self._quiet_seconds.get(message.camera, 0) < IN_USE_SECONDS
                    if is_heard and not take_over and self._gate.would_displace(message):
                        raise EpochError(f"camera {message.camera.name} is in use: another source is sending to it")
                    passed += self._gate.admit(
                        message, self._clock(), self._revision(message.header.site), self._revisions
                    )
                    self._quiet_seconds[message.camera] = 0
            except InputError as error:
                metrics.DROPPED.labels("refused").inc(not isinstance(error, Unavailable))
                raise
            finally:
                if passed:
                    self._publish(passed)
                    metrics.count(passed)

    def configure(self, cameras: Mapping[Camera, CameraSettings]) -> None:
        """Let these cameras through from now on, and no others. Open epochs go on."""
        with self._lock:
            self._gate.cameras = cameras

    def end_silent(self, seconds: int = SILENT_SECONDS) -> None:
        """Call once a second. Counting calls, not time, means that a suspended process ends no epoch when it wakes."""
        with self._lock:
            ended: Batch = []
            for camera, place in list(self._gate.places.items()):
                if not place.ended:
                    self._quiet_seconds[camera] = self._quiet_seconds.get(camera, 0) + 1
                    if self._quiet_seconds[camera] > seconds:
                        ended += self._gate.end(camera, self._clock(), self._revision(camera.site), self._revisions)
            if ended:
                self._publish(ended)

    async def Ingest(self, request: IngestRequest, context: Context) -> IngestResponse:
        try:
            await asyncio.to_thread(
                self.take, [decode(batch) for batch in request.batches], take_over=request.take_over
            )
        except EpochError as error:
            raise Refusal(grpc.StatusCode.FAILED_PRECONDITION, str(error)) from None
        return IngestResponse()

    async def Convert(self, request: ConvertRequest, context: Context) -> ConvertResponse:
        return await asyncio.to_thread(_convert, request)


def _convert(request: ConvertRequest) -> ConvertResponse:
    gate, defaults, response = Gate({}), Settings(model=""), ConvertResponse()
    for message in map(decode, request.batches):
        check(message, -1, -1)
        response.batches.append(encode(gate.step(gate.fresh(), message, defaults), PoseBatch))
    return response
