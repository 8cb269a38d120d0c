"""What every service runs on: the one gRPC server, and the feed behind each watch call."""
