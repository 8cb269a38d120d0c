"""Live cameras. docs/cameras.md is the manual.

Each `camera` reads its `connection` through a `decoder` and a `clock` onto the `tray`. The `watch` takes a picture from
every camera at once and finds its skeletons. The `courier` takes them to the gate, through the `outbox`.
"""
