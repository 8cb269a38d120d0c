"""Counts what a run has stored."""

from dataclasses import dataclass, field

from posewire.core.message import Batch
from posewire_client.v1.incident_pb2 import Incident

_INCIDENTS_SHOWN = 5


@dataclass
class Totals:
    visits: int = 0
    signals: int = 0
    incidents: int = 0
    first_incidents: list[Incident] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        for message in batch:
            closed = [incident for incident in message.findings.incidents if not incident.ongoing]
            self.visits += len(message.findings.visits)
            self.signals += sum(not signal.ongoing for signal in message.findings.signals)
            self.incidents += len(closed)
            self.first_incidents += closed[: _INCIDENTS_SHOWN - len(self.first_incidents)]
