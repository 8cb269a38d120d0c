"""Signals as a plain object: scores in, findings out."""

import numpy as np

from posewire.core.message import Message
from posewire.core.settings import Settings
from posewire.core.stage import Stage, State
from posewire.signals.incidents import Episodes
from posewire.signals.rules import HAND_TO_BODY, VISITOR, Scene, follow
from posewire.signals.visits import visit_of
from posewire.signals.wording import signal_of
from posewire_client.v1.incident_pb2 import Findings


class Signals(Stage):
    """Its output has no poses: nothing after it needs them."""

    version = 1

    def fresh(self) -> State:
        return {"visitors": np.zeros(0, VISITOR), "incidents": np.zeros(0, np.uint8)}

    def step(self, state: State, message: Message, settings: Settings) -> Message:
        header, drawn, rules = message.header, settings.camera(message.header.camera), settings.signals
        seconds = rules.dwell_seconds, rules.reach_seconds, rules.hand_to_body_seconds, rules.after_reach_seconds
        scene = tuple(Scene(header.width, header.height, *map(float, seconds)))  # Numba is slow to take a named tuple
        columns = message.frames, message.poses, message.tracks, message.scores
        state["visitors"], gone, notes = follow(
            state["visitors"], *columns, header.last, drawn.shelves, drawn.floors, scene
        )

        findings = Findings()
        if len(notes) or len(state["incidents"]):
            episodes = Episodes(state["incidents"], findings, message, settings)
            for note in notes:
                index, visitor = int(note["spell"]), note["visitor"]
                signal = signal_of(
                    index, visitor["spells"][index], int(visitor["track"]), bool(note["ongoing"]), message, settings
                )
                findings.signals.append(signal)
                if index >= HAND_TO_BODY:
                    episodes.weigh(note, signal)
            episodes.close_finished(state["visitors"])
            state["incidents"] = episodes.saved()
        for visitor in gone:
            if visit := visit_of(int(visitor["track"]), visitor["tally"], message):
                findings.visits.append(visit)
        return Message(
            header, message.stamp, message.frames, tracks=message.tracks, scores=message.scores, findings=findings
        )
