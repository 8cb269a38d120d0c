"""Follows the configuration file, so that cameras can change while a process runs."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from posewire.core.config import Config, load_config
from posewire.core.errors import InputError

_EVERY_SECONDS = 1
_log = logging.getLogger(__name__)


class Reloader:
    """Gives `apply` the configuration once a second, changed or not, since the password files that it names may have.

    A file that cannot be used is reported once, and what was applied last stays in force.
    """

    def __init__(self, path: Path | None, config: Config, apply: Callable[[Config], None]) -> None:
        self._path, self._config, self._apply = path if path and path.is_file() else None, config, apply
        self._seen: tuple[int, ...] = ()
        self._loaded: tuple[int, ...] = ()
        self._fault = ""

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_EVERY_SECONDS):
            self.check()

    def check(self) -> None:
        try:
            self._reload()
            self._apply(self._config)
            self._fault = ""
        except InputError as error:
            if str(error) != self._fault:
                _log.warning("Keeping the cameras as they are: %s", error)
            self._fault = str(error)

    def _reload(self) -> None:
        """Only a file that has stopped changing is read: half of one could be valid, and lack a mask."""
        if self._path is None:
            return
        before, self._seen = self._seen, _version(self._path)
        if before == self._seen != self._loaded:
            config = load_config(self._path)
            if config.site != self._config.site:
                raise InputError(f"{self._path}: another site needs a restart")
            if _version(self._path) == self._seen:
                self._config, self._loaded = config, self._seen


def _version(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return status.st_ino, status.st_size, status.st_ctime_ns
