"""Real Kafka, PostgreSQL and Posewire services as processes on loopback, for tests, benchmarks and `make stack`."""

import os

os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # servers are started with exec, and share no channel
