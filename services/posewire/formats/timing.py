"""Times for frames that have only numbers."""

from posewire.core.errors import InputError
from posewire.core.limits import MAX_FPS, MAX_TIME_US
from posewire.formats.source import Fault


def check_fps(fps: float) -> None:
    if not 0 < fps <= MAX_FPS:
        raise InputError(f"--fps must be above 0 and at most {MAX_FPS}, but is {fps:g}")


def frame_time_us(sequence: int, fps: float) -> int:
    time_us = sequence * 1e6 / fps
    if time_us > MAX_TIME_US:
        raise Fault(f"frame {sequence} at {fps:g} frames a second is more than ten years from the start")
    return round(time_us)
