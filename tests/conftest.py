import hashlib
import os

import pytest
from hypothesis import settings

from tests.data import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Numba notices a change to a kernel's own file, but not to the kernels that it calls.
_sources = (path.read_bytes() for path in sorted((ROOT / "services").rglob("*.py")))
_digest = hashlib.sha256(b"".join(source for source in _sources if b"@kernel" in source or b"np.dtype" in source))
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache" / _digest.hexdigest()[:12])


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "posewire.db")
