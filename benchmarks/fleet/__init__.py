"""The separate services under simulated load, with the broker, the database and the load on the same machine."""
