"""Public data sets that some tests read. docs/benchmarks.md says where to get them."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("POSEWIRE_DATA", ROOT.parent / "shared" / "data"))


def public(name):
    """The path of a file or folder of public data. Skips the test if it is not there."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"needs {name} under POSEWIRE_DATA")
    return path
