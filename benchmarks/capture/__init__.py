"""Capture beside Ultralytics' own pipeline, with the same weights, on one core. Run `python -m benchmarks.capture`."""

import posewire.capture  # noqa: F401  # keeps the peers from reporting to their makers too
