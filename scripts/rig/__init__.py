"""Real Kafka, PostgreSQL and Posewire services as processes on loopback, for tests, benchmarks and `make stack`."""
