"""Normality over gRPC."""

from posewire.core.message import Message
from posewire.runtime.feed import Feed
from posewire_client.v1.normality_service_pb2 import WatchScoresResponse


def scores_of(message: Message) -> WatchScoresResponse:
    """Scores without skeletons or boxes."""
    response, header = WatchScoresResponse(), message.header
    if len(message.scores):
        response.scores.add(
            site=header.site,
            camera=header.camera,
            epoch=header.epoch,
            revision=message.stamp.revision,
            time_us=(header.anchor_us + message.each_row("time_us")).tolist(),
            track=message.tracks["track"].tolist(),
            score=message.scores["score"].tolist(),
            unscored=message.scores["unscored"].tolist(),
        )
    return response


class NormalityService:
    def __init__(self, feed: Feed) -> None:
        self.WatchScores = feed.watch
