"""A server that can be killed and started again."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

_given: set[int] = set()


class Missing(Exception):
    """A program that the rig needs is not installed."""


def free_port() -> int:
    """Below the range for outgoing connections, so that none takes it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _given:
                _given.add(port)
                return port


def wait_until(condition: Callable[[], Any], what: str, seconds: float = 90) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.1)
    return result


class Process:
    """Runs while in a `with` block. Its output is appended to `log`."""

    def __init__(self, command: list[Any], log: Path, **options: Any) -> None:
        self.command, self.log, self._options = list(map(str, command)), log, options
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    @property
    def pid(self) -> int:
        assert self._child
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> Self:
        if not self.running:
            with self.log.open("ab") as log:
                streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                self._child = subprocess.Popen(self.command, start_new_session=True, **streams, **self._options)
        return self

    def stop(self, number: int = signal.SIGTERM) -> int | None:
        """Returns its exit status."""
        if self.running:
            os.kill(self.pid, number)
            os.kill(self.pid, signal.SIGCONT)
        return self._child.wait(60) if self._child else None

    def wait_for(self, condition: Callable[[], Any], what: str) -> Self:
        def check() -> Any:
            if not self.running:
                raise RuntimeError(f"{self.log.stem} has ended:\n{self.log.read_text()[-3000:]}")
            return condition()

        wait_until(check, f"{self.log.stem} {what}")
        return self
