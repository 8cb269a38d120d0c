"""`make stack`: Kafka, PostgreSQL and every service on loopback, fed by the simulator. Nothing is kept afterwards."""

import argparse
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from posewire.core.config import PORTS
from posewire.core.settings import CameraSettings
from posewire.simulator import simulate
from scripts.rig.deployment import Deployment
from scripts.rig.processes import Missing
from scripts.rig.servers import Kafka, Postgres


def run(folder: Path, seconds: int) -> None:
    names = [f"aisle-{number}" for number in range(1, 5)]
    sites = {"simulated": {name: CameraSettings(zones=simulate(0, name, 1).zones) for name in names}}
    print("Starting Kafka, PostgreSQL and five services.", flush=True)
    with (
        Kafka(folder) as kafka,
        Postgres(folder) as postgres,
        Deployment(folder, postgres.create("posewire"), sites, {"brokers": [kafka.address]}, ports=PORTS) as stack,
    ):
        for replica in stack.replicas:
            print(f"{replica.service:<10} gRPC {replica.address}   metrics http://{replica.metrics_address}/metrics")
        print(f"\nLogs are in {folder}. In another terminal, try:")
        for command in ("doctor", "incidents", "settings history"):
            print(f"  .venv/bin/posewire {command} --config {stack.config}")
        print("Ctrl-C stops everything.\n", flush=True)
        demo = ["demo", "--config", stack.gates["simulated"].config, "--seconds", str(seconds)]
        subprocess.run([sys.executable, "-m", "posewire", *demo], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=3600, help="how long the simulated shop is open")
    seconds = parser.parse_args().seconds
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="posewire-stack-") as scratch, suppress(KeyboardInterrupt):
            run(Path(scratch), seconds)
    except (Missing, RuntimeError) as error:
        sys.exit(str(error))
