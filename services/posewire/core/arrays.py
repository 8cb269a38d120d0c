"""Names for array types, which keep signatures short. Docstrings give the shapes."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of a structured array
