"""Measurements. Each module prints Markdown tables; docs/benchmarks.md holds the current ones and their methods."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

DATA = Path(os.environ.get("POSEWIRE_DATA", "../shared/data"))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """The first row is the heading."""
    for index, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if not index:
            print("|---" * len(row) + "|")
    print()
