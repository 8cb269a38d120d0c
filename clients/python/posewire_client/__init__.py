"""Generated gRPC stubs for Posewire, in `posewire_client.v1`. Needs only grpcio and protobuf."""
