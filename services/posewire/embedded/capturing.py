"""Starts the capture process and listens to it. `posewire.capture.child` is the other end."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from posewire.core.job import Job


@contextmanager
def capturing(job: Job, stop: threading.Event, **listeners: Callable[[Any], None]) -> Iterator[None]:
    """Capture runs from the start of the block, and the end of the block waits for it. Listeners are named by event.

    It has a session of its own, so Ctrl-C reaches only this process, which stops it in good order.
    """
    command = [sys.executable, "-P", "-m", "posewire.capture.child"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as child:
        assert child.stdin
        with child.stdin:
            json.dump(job._asdict(), child.stdin)

        def listen() -> None:
            for line in child.stdout or ():
                if line.startswith("{"):
                    for event, value in json.loads(line).items():
                        listeners[event](value)

        listener = threading.Thread(target=listen, name="capture")
        listener.start()
        try:
            yield
            while listener.is_alive() and not stop.is_set():
                listener.join(0.05)
        finally:
            if listener.is_alive():
                child.terminate()
            listener.join()
    if child.returncode and not stop.is_set():
        listeners["error"](f"capture ended unexpectedly, with status {child.returncode}")
