"""Ends a process that may still be waiting on a camera."""

import os
import sys
import threading
from contextlib import suppress
from typing import NoReturn

CAMERA_THREAD = "connection"


def leave(status: int) -> NoReturn:
    """A read in FFmpeg cannot be cancelled, and calls back into Python, which crashes if Python is shutting down."""
    if any(thread.name == CAMERA_THREAD for thread in threading.enumerate()):
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
        os._exit(status)
    sys.exit(status)
