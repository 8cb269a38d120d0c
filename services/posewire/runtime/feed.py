"""The latest results of one kind, for any number of watchers. No watcher can hold up the writer or another watcher."""

import asyncio
import re
import secrets
import threading
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any

import grpc
from google.protobuf.message import Message as Proto

from posewire.core.message import Batch, Camera, Message
from posewire.runtime.server import Context, Refusal

KEPT_MESSAGES = 50_000
MAX_WATCHERS = 1000
HEARTBEAT_SECONDS = 10.0
_RESPONSE_BYTES = 256 * 1024


class Feed:
    """`view` gives the part of a message that watchers get, as a response of type `response`."""

    def __init__(self, response: type[Proto], view: Callable[[Message], Proto]) -> None:
        self._response, self._view = response, view
        self._lock = threading.Lock()
        self._kept: deque[tuple[Camera, bytes]] = deque(maxlen=KEPT_MESSAGES)
        self._count = 0
        self._name = secrets.token_hex(4)  # tells this feed's cursors from an earlier process's
        self._wakers: set[Callable[[], object]] = set()
        self._closed = False

    def publish(self, batch: Batch) -> None:
        """Each message is encoded once. Encoded responses merge when they are joined."""
        parts = [(message.camera, part) for message in batch if (part := self._view(message).SerializeToString())]
        if parts:
            with self._lock:
                self._kept.extend(parts)
                self._count += len(parts)
            self._wake()

    def close(self) -> None:
        """Streams end once they have sent all that was published."""
        self._closed = True
        self._wake()

    def _wake(self) -> None:
        for wake in list(self._wakers):
            wake()

    async def watch(self, request: Any, context: Context) -> None:
        if len(self._wakers) >= MAX_WATCHERS:
            raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, f"the server already has {MAX_WATCHERS} such streams")
        loop, changed, offset = asyncio.get_running_loop(), asyncio.Event(), self._start(request.cursor)
        wake = lambda: loop.call_soon_threadsafe(changed.set)  # noqa: E731
        self._wakers.add(wake)
        try:
            due = loop.time()
            while True:
                changed.clear()
                closed = self._closed
                offset, found = self._read(offset, request.site, request.camera)
                if found or loop.time() >= due:
                    response: Any = self._response.FromString(found)
                    response.cursor = f"{self._name}-{offset}"
                    await context.write(response)
                    due = loop.time() + HEARTBEAT_SECONDS
                elif closed:
                    return
                else:
                    timer = loop.call_at(due, changed.set)
                    await changed.wait()
                    timer.cancel()
        finally:
            self._wakers.discard(wake)

    def _start(self, cursor: str) -> int:
        with self._lock:
            oldest, newest = self._count - len(self._kept), self._count
        if cursor in ("", "oldest"):
            return oldest if cursor else newest
        parts = re.fullmatch(r"([0-9a-f]{8})-([0-9]{1,18})", cursor)
        if not parts:
            raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "the cursor is not one that a response gave")
        if parts[1] != self._name or not oldest <= int(parts[2]) <= newest:
            raise Refusal(grpc.StatusCode.OUT_OF_RANGE, "what follows the cursor is no longer kept")
        return int(parts[2])

    def _read(self, offset: int, site: str, name: str) -> tuple[int, bytes]:
        with self._lock:
            if self._count - offset > len(self._kept):
                raise Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, "the reader fell too far behind")
            waiting = list(islice(reversed(self._kept), self._count - offset))
        found = bytearray()
        while waiting and len(found) < _RESPONSE_BYTES:
            (camera, part), offset = waiting.pop(), offset + 1
            if site in ("", camera.site) and name in ("", camera.name):
                found += part
        return offset, bytes(found)
