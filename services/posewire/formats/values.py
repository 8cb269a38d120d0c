"""JSON and the values in it, as other programs write them: NaN, numbers in quotes, 3.0 for 3, keys in any case."""

import json
import math
from typing import Any

import numpy as np
import orjson

from posewire.core.arrays import Array
from posewire.formats.source import Fault


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass  # orjson is several times faster, but refuses the NaN that Python's own json writes
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut else f"not valid JSON at column {error.colno} ({error.msg})"
        raise Fault(f"line {first_line + error.lineno - 1}: {cause}") from None
    except (RecursionError, ValueError):
        raise Fault(f"line {first_line}: the JSON is nested too deeply, or holds an overlong number") from None


def shown(value: object) -> str:
    """A value for a message: short, and on one line."""
    if isinstance(value, str):
        return repr(value[:40])
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**30):
        return str(value)
    return "missing" if value is None else f"of type {type(value).__name__}"


def fields(value: object, name: str) -> dict[str, Any]:
    """An object's fields, by their keys in lower case."""
    if not isinstance(value, dict):
        raise Fault(f"{name} must be an object, but is {shown(value)}")
    return {key.strip().lower(): item for key, item in value.items()}


def number(value: Any, name: str) -> float:
    """A finite number."""
    try:
        if math.isfinite(result := float(value)) and not isinstance(value, bool):
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    raise Fault(f"{name} must be a number, but is {shown(value)}")


def whole_number(value: object, name: str, lowest: int, highest: int) -> int:
    result = number(value, name)
    if not (result.is_integer() and lowest <= result <= highest):
        raise Fault(f"{name} must be a whole number from {lowest} to {highest:,}, but is {shown(value)}")
    return int(result)


def flag(value: object, name: str) -> bool:
    """True or false; false if it is left out."""
    if value in (None, False, True):
        return bool(value)
    if isinstance(value, str) and (word := value.lower()) in ("false", "0", "true", "1"):
        return word in ("true", "1")
    raise Fault(f"{name} must be true or false, but is {shown(value)}")


def numbers(value: object, shape: tuple[int, ...], rule: str) -> Array:
    """An array of this shape, from nested lists or one flat list. Null becomes NaN."""
    size = math.prod(shape)
    if isinstance(value, list | tuple) and len(value) > size:  # a pickle can repeat one long list for two bytes a time
        raise Fault(rule)
    try:
        array = np.array(value, np.float64, ndmax=2)
        if array.shape in (shape, (size,)):
            return array.reshape(shape)
    except (TypeError, ValueError, OverflowError):
        pass
    raise Fault(rule)
