"""Each command and call, on a simulated input and on one ten times its size: `python -m benchmarks.interfaces`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import print_table
from posewire.core.config import Config
from posewire.core.packing import pack
from posewire.core.wire import encode
from posewire.embedded.system import System
from posewire.formats.jsonl import write_frame
from posewire.runtime.clients import channel
from posewire.simulator import simulate
from posewire_client.v1 import store_service_pb2 as store_api
from posewire_client.v1.gate_service_pb2 import ConvertRequest
from posewire_client.v1.gate_service_pb2_grpc import GateServiceStub
from posewire_client.v1.normality_service_pb2 import ScoreRequest
from posewire_client.v1.normality_service_pb2_grpc import NormalityServiceStub
from posewire_client.v1.pose_pb2 import SkeletonBatch
from posewire_client.v1.signals_service_pb2 import EvaluateRequest
from posewire_client.v1.signals_service_pb2_grpc import SignalsServiceStub
from posewire_client.v1.store_service_pb2_grpc import StoreServiceStub
from posewire_client.v1.tracking_service_pb2 import TrackRequest
from posewire_client.v1.tracking_service_pb2_grpc import TrackingServiceStub

MINUTES = (30, 300)
# A fresh parent, because a child's peak memory starts at its parent's.
_MEASURE = (
    "import resource, subprocess, sys, time; began = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL); "
    "print(f'{time.perf_counter() - began:.2f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000} MB')"
)


def commands(folder: Path) -> Iterator[list[str]]:
    def measure(words: str, minutes: int) -> str:
        command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "posewire", *words.split()]
        return subprocess.check_output(command, cwd=folder / str(minutes), text=True).strip()

    for minutes in MINUTES:
        (folder / str(minutes)).mkdir()
        with (folder / str(minutes) / "poses.jsonl").open("wb") as file:
            for frame in simulate(77, "aisle", 60 * minutes).recording(0).frames:
                write_frame(file, "aisle", frame)
    measure("demo --fast --seconds 1 --store warm.db", MINUTES[0])
    yield ["Command", *(f"{minutes} minutes of one camera" for minutes in MINUTES)]
    for words in ("--help", "run poses.jsonl", "track poses.jsonl", "score poses.jsonl", "incidents"):
        yield [f"`posewire {words}`", *(measure(words, minutes) for minutes in MINUTES)]


def _milliseconds(call: Callable[[Any], Any], request: Any) -> str:
    times = []
    for _ in range(200):
        began = time.perf_counter()
        call(request)
        times.append(1000 * (time.perf_counter() - began))
    return " / ".join(f"{np.percentile(times[10:], percent):.1f}" for percent in (50, 99))


def calls(folder: Path) -> Iterator[list[str]]:
    """Client and server share one process, so the times include both."""
    columns = []
    for minutes in MINUTES:
        system = System(Config(store=str(folder / str(minutes) / "posewire.db"), listen=":0"), lambda _: None)
        with system.serving() as address, channel(address) as link:
            messages = list(pack(simulate(78, "aisle", 60 + minutes / 15).recording(0), "default"))[-minutes // 4 :]
            batches, store, times = [encode(message, SkeletonBatch) for message in messages], StoreServiceStub(link), {}
            for call, kind in [
                (GateServiceStub(link).Convert, ConvertRequest),
                (TrackingServiceStub(link).Track, TrackRequest),
                (NormalityServiceStub(link).Score, ScoreRequest),
                (SignalsServiceStub(link).Evaluate, EvaluateRequest),
            ]:
                times[kind] = _milliseconds(call, kind(batches=batches))
                batches = call(kind(batches=batches)).batches
            for call, request in [
                (store.ListIncidents, store_api.ListIncidentsRequest()),
                (store.ListScores, store_api.ListScoresRequest(site="default", camera="aisle")),
                (store.ListCameras, store_api.ListCamerasRequest()),
            ]:
                times[type(request)] = _milliseconds(call, request)
        columns.append(times)
    yield ["Call: p50 / p99, ms", "2 s of poses, or the smaller store", "20 s, or the larger"]
    for kind in columns[0]:
        yield [f"`{kind.__name__.removesuffix('Request')}`", *(times[kind] for times in columns)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(commands(Path(scratch)))
        print_table(calls(Path(scratch)))
