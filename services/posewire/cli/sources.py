"""Cameras that are given on the command line."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from posewire.core.errors import InputError
from posewire.core.urls import SCHEMES, is_live

_URL = re.compile(rf"({'|'.join(SCHEMES)}):/|^[\w.-]+:.+@", re.IGNORECASE)
_HIDDEN = "<URL>"
_ARGUMENTS_FIELD = 45  # in /proc/self/stat after the name: where the arguments start, and then where they end


def hide_urls() -> None:
    """Overwrite each URL in the arguments that Linux shows in the process list. Python has its own copy of them."""
    urls = [os.fsencode(argument) for argument in sys.argv[1:] if "://" in argument]
    if urls and sys.platform == "linux":
        with suppress(OSError, ValueError):
            fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
            start, end = map(int, fields[_ARGUMENTS_FIELD : _ARGUMENTS_FIELD + 2])
            if 0 < start < end:
                shown = ctypes.string_at(start, end - start).split(b"\0")
                hidden = b"\0".join(b"*" * len(argument) if argument in urls else argument for argument in shown)
                ctypes.memmove(start, hidden, end - start)


def without_urls(text: str) -> str:
    """For an error that quotes the arguments."""
    for argument in sorted(filter(_URL.search, sys.argv[1:]), key=len, reverse=True):
        for form in (argument, repr(argument)[1:-1], str(Path(argument))):
            text = text.replace(form, _HIDDEN)
    return text


def check_camera(name: str | None) -> None:
    from posewire.core.recording import NAME_PATTERN

    if name is not None and not re.fullmatch(NAME_PATTERN, name):
        raise InputError("--camera takes up to 64 letters, digits, dots, dashes and underscores")


def named_urls(sources: list[str], camera: str | None) -> dict[str, str]:
    """The live ones, by camera. A name is stored and logged, so nothing of the URL goes into it."""
    urls = list(filter(is_live, sources))
    if camera and urls and len(sources) > 1:
        raise InputError("--camera cannot name a live camera and another source: list cameras in the configuration")
    return {camera or f"camera-{number}": url for number, url in enumerate(urls, 1)}
