"""The store over gRPC."""

import asyncio
import re

import grpc
from sqlalchemy import Engine

from posewire.core.clock import now_us
from posewire.core.message import Message
from posewire.core.settings import Revisions
from posewire.runtime.feed import Feed
from posewire.runtime.server import Context, Refusal
from posewire.store.incidents import LARGEST_PAGE, list_incidents, review
from posewire_client.v1 import store_service_pb2 as api
from posewire_client.v1.incident_pb2 import Verdict

_USUAL_PAGE = 100
_LONGEST_NAME = 200


def incidents_of(message: Message) -> api.WatchIncidentsResponse:
    return api.WatchIncidentsResponse(incidents=message.findings.incidents)


class StoreService:
    def __init__(self, engine: Engine, revisions: Revisions, feed: Feed) -> None:
        self._engine, self._revisions = engine, revisions
        self.WatchIncidents = feed.watch

    async def ListIncidents(self, request: api.ListIncidentsRequest, context: Context) -> api.ListIncidentsResponse:
        token = re.fullmatch(r"([0-9]{1,18})-([0-9a-f]{1,64})", request.page_token)
        if (request.page_token and not token) or request.page_size < 0:
            raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "the page token or size is not valid")
        size, before = min(request.page_size or _USUAL_PAGE, LARGEST_PAGE), token and (int(token[1]), token[2])
        found = await asyncio.to_thread(list_incidents, self._engine, request.site, request.camera, before, size + 1)
        more = f"{found[size - 1].start_us}-{found[size - 1].id}" if len(found) > size else ""
        return api.ListIncidentsResponse(incidents=found[:size], next_page_token=more)

    async def ReviewIncident(self, request: api.ReviewIncidentRequest, context: Context) -> api.ReviewIncidentResponse:
        held = request.held if request.HasField("held") else None
        if request.verdict not in Verdict.values() or (not request.verdict and held is None):
            raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "give a verdict, or set held")
        if request.verdict and not 0 < len(request.reviewer.strip()) <= _LONGEST_NAME:
            raise Refusal(
                grpc.StatusCode.INVALID_ARGUMENT, f"a verdict needs a reviewer, of at most {_LONGEST_NAME} characters"
            )
        given = request.id, request.verdict, request.reviewer.strip(), held
        incident = await asyncio.to_thread(review, self._engine, self._revisions, *given, now_us())
        if incident is None:
            raise Refusal(grpc.StatusCode.NOT_FOUND, "there is no such incident, or it has expired")
        return api.ReviewIncidentResponse(incident=incident)
