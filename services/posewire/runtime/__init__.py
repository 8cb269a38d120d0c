"""What every service runs on: the one Kafka loop, the one gRPC server, watch feeds, metrics and logs."""
