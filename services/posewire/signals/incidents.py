"""Adds signals and scores up to one incident for each episode.

Only a hand going to the body after a reach is ever weighed, so an unusual movement alone opens nothing.
"""

import math

import numpy as np

from posewire.core.arrays import Array, Record
from posewire.core.message import Message
from posewire.core.settings import Settings
from posewire.signals.rules import DWELL, HAND_TO_BODY, REACH
from posewire.signals.spells import ANNOUNCED
from posewire.signals.wording import derived_id, signal_of
from posewire_client.v1.incident_pb2 import Evidence, Findings, Incident
from posewire_client.v1.signal_pb2 import Signal


def scorecard(note: Record, hand: Signal, message: Message, settings: Settings) -> list[Evidence]:
    """The evidence around one hand going to the body, in the order that it was seen."""
    visitor, side, weights = note["visitor"], int(note["spell"]) - HAND_TO_BODY, settings.incidents
    reach = signal_of(REACH + side, visitor["reaches"][side], hand.track, False, message, settings)
    lines = [(reach, weights.reach_points), (hand, round(weights.hand_to_body_points * hand.strength))]
    if visitor["spells"][DWELL]["phase"] == ANNOUNCED:
        lines.insert(
            0, (signal_of(DWELL, visitor["spells"][DWELL], hand.track, True, message, settings), weights.dwell_points)
        )
    evidence = [
        Evidence(kind=s.kind, signal=s.id, sentence=s.sentence, points=points, start_us=s.start_us, end_us=s.end_us)
        for s, points in lines
    ]
    score = float(visitor["peaks"][side])
    if (points := round(weights.unusual_points * (score - weights.unusual_score) / (1 - weights.unusual_score))) > 0:
        sentence = f"The movement was more unusual than {math.floor(score * 100)}% of ordinary movement."
        evidence.append(
            Evidence(kind="unusual", sentence=sentence, points=points, start_us=hand.start_us, end_us=hand.end_us)
        )
    return evidence


class Episodes:
    """One camera's open incidents, during one message. Each change is added to `findings`."""

    def __init__(self, saved: Array, findings: Findings, message: Message, settings: Settings) -> None:
        self._open = {incident.track: incident for incident in Findings.FromString(saved.tobytes()).incidents}
        self._findings, self._message, self._settings = findings, message, settings

    def saved(self) -> Array:
        return np.frombuffer(Findings(incidents=self._open.values()).SerializeToString(), np.uint8)

    def weigh(self, note: Record, hand: Signal) -> None:
        """Open an incident if the evidence is enough, or bring the open one up to date.

        An incident shows its episode's strongest movement. Points do not pile up, or a long visit would earn them.
        """
        self._close_if_over(hand.track, hand.start_us - self._message.header.anchor_us, note["visitor"]["contested_us"])
        evidence = scorecard(note, hand, self._message, self._settings)
        points, threshold = sum(line.points for line in evidence), self._settings.incidents.threshold
        incident = self._open.get(hand.track)
        if incident is None:
            if points < threshold:
                return
            incident = self._open[hand.track] = Incident(
                id=derived_id(self._message, "incident", hand.id),
                site=hand.site,
                camera=hand.camera,
                epoch=hand.epoch,
                track=hand.track,
                start_us=next(line.start_us for line in evidence if line.kind == "reach"),
                anchor_us=self._message.header.anchor_us,
                ongoing=True,
            )
        incident.end_us = max(incident.end_us, hand.end_us)
        if points >= max(incident.points, threshold):
            incident.ClearField("evidence")
            incident.evidence.extend(evidence)
            incident.points, incident.threshold = points, threshold
            incident.revision, incident.model = hand.revision, self._settings.model
        self._publish(incident)

    def close_finished(self, visitors: Array) -> None:
        """At the message's end, given the visitors still in view. A hand still at the body keeps its episode open."""
        for track in list(self._open):
            found = visitors[visitors["track"] == track]
            if len(found) == 0:
                self._close(track)
            elif not found[0]["spells"]["phase"][HAND_TO_BODY:].any():
                self._close_if_over(track, found[0]["seen_us"], found[0]["contested_us"])

    def _close_if_over(self, track: int, time_us: int, contested_us: int) -> None:
        """An episode is over after a quiet time, or once its track may have passed to someone else."""
        if incident := self._open.get(track):
            end_us = incident.end_us - incident.anchor_us
            if time_us - end_us > self._settings.incidents.episode_seconds * 1e6 or contested_us > end_us:
                self._close(track)

    def _close(self, track: int) -> None:
        incident = self._open.pop(track)
        incident.ongoing = False
        self._publish(incident)

    def _publish(self, incident: Incident) -> None:
        incident.version += 1
        self._findings.incidents.append(incident)
