"""Signals over gRPC."""

from posewire.core.message import Message
from posewire.runtime.feed import Feed
from posewire_client.v1.signals_service_pb2 import WatchSignalsResponse


def signals_of(message: Message) -> WatchSignalsResponse:
    return WatchSignalsResponse(signals=message.findings.signals)


class SignalsService:
    def __init__(self, feed: Feed) -> None:
        self.WatchSignals = feed.watch
