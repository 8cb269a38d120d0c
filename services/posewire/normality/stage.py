"""Normality as a plain object: tracks in, scores out."""

from collections.abc import Callable

import numpy as np

from posewire.core.message import Message
from posewire.core.pose import SCORE
from posewire.core.settings import Settings
from posewire.core.stage import Stage, State
from posewire.normality.features import MOVER, describe, retire_movers
from posewire.normality.model import Model


class Normality(Stage):
    """`models` gives the model for the version that a revision names."""

    version = 1

    def __init__(self, models: Callable[[str], Model]) -> None:
        super().__init__()
        self._models = models

    def fresh(self) -> State:
        return {"movers": np.zeros(0, MOVER)}

    def step(self, state: State, message: Message, settings: Settings) -> Message:
        descriptions = describe(state, message)
        scores = np.zeros(len(descriptions), SCORE)
        scores["score"] = self._models(settings.model).score(descriptions, state["movers"]["level"])
        scores["unscored"] = descriptions["unscored"]
        retire_movers(state, message)
        return Message(
            message.header, message.stamp, message.frames, poses=message.poses, tracks=message.tracks, scores=scores
        )
