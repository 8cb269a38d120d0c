"""The gate as a plain object: skeletons in, poses out, and the rules of an epoch."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from posewire.core.arrays import Array
from posewire.core.errors import EpochError, InputError
from posewire.core.message import Batch, Camera, Message
from posewire.core.settings import CameraSettings, Revisions, Settings
from posewire.core.stage import Stage, State
from posewire.core.wire import check_header
from posewire.gate.checks import TICK_US, check
from posewire.gate.transform import to_poses
from posewire_client.v1.frame_pb2 import Header, Stamp

_EPOCH = np.dtype(
    [(name, "i8") for name in ("epoch", "anchor_us", "width", "height", "sequence", "time_us", "source_position")]
)


def site_cameras(site: str, cameras: Mapping[str, CameraSettings]) -> dict[Camera, CameraSettings]:
    """A site's cameras, as the gate takes them."""
    return {Camera(site, name): camera for name, camera in cameras.items()}


class Gate(Stage):
    """`cameras` comes from the site's own file: the only ids that pass, and limits that no revision can loosen."""

    version = 1

    def __init__(self, cameras: Mapping[Camera, CameraSettings]) -> None:
        super().__init__()
        self.cameras = cameras

    def fresh(self) -> State:
        return {"epoch": np.array([(0, 0, 0, 0, -1, -1, -1)], _EPOCH)}

    def admit(self, message: Message, now_us: int, revision: int, revisions: Revisions) -> Batch:
        """What to publish for a source's message, or InputError and no change.

        That is nothing for a message already taken. A new epoch's first message follows the end of the one before.
        """
        camera, header = message.camera, message.header
        if camera not in self.cameras:
            check_header(header)  # so that only ids are quoted
            raise InputError(f"camera {camera.name} of site {camera.site} is not in the gate's configuration")
        place = self.places.get(camera)
        epoch, anchor_us, _, _, sequence, time_us, position = (self._states.get(camera) or self.fresh())["epoch"].item()
        same = place is not None and (header.epoch, header.anchor_us) == (epoch, anchor_us)
        is_open = same and place is not None and not place.ended
        if same and (0 if is_open else 1) <= header.position <= position:
            return []
        if header.position == 0:
            check(message, -1, -1)
            published = self.end(camera, now_us, revision, revisions)
            opened_us = max(now_us, place.opened_us + 1) if place else now_us
        elif place and is_open and header.position == position + 1:
            check(message, sequence, time_us)
            published, opened_us = [], place.opened_us
        else:
            raise EpochError(f"camera {camera.name}'s epoch has ended or skips a message; start a new one")
        stamp = Stamp(opened_us=opened_us, received_us=now_us, revision=revision)
        published += self.process([replace(message, stamp=stamp)], revisions)
        self._states[camera]["epoch"]["source_position"] = header.position
        return published

    def would_displace(self, message: Message) -> bool:
        """Whether the message starts an epoch while its camera has another open."""
        header, place = message.header, self.places.get(message.camera)
        if header.position != 0 or place is None or place.ended:
            return False
        return bool((header.epoch, header.anchor_us) != self._states[message.camera]["epoch"].item()[:2])

    def end(self, camera: Camera, now_us: int, revision: int, revisions: Revisions) -> Batch:
        """The message that ends the camera's epoch on its behalf, if one is open."""
        place = self.places.get(camera)
        if place is None or place.ended:
            return []
        epoch, anchor_us, width, height, *_ = self._states[camera]["epoch"].item()
        header = Header(site=camera.site, camera=camera.name, epoch=epoch, anchor_us=anchor_us, last=True)
        header.position, header.width, header.height = place.position + 1, width, height
        stamp = Stamp(opened_us=place.opened_us, received_us=now_us, revision=revision)
        return self.process([Message(header, stamp)], revisions)

    def step(self, state: State, message: Message, settings: Settings) -> Message:
        given = message.header
        # A parsed message keeps fields that it does not know, so nothing of the source's is passed on.
        header = Header(
            site=given.site,
            camera=given.camera,
            epoch=given.epoch,
            anchor_us=given.anchor_us // TICK_US * TICK_US,
            position=given.position,
            last=given.last,
            width=given.width,
            height=given.height,
        )
        revised = settings.camera(given.camera)
        own = self.cameras.get(message.camera, revised)
        limits = (own.masked, own.watched), (revised.masked, revised.watched)
        frames, poses = to_poses(*_scheduled(message, own, revised), given.width, given.height, *limits)
        *_, sequence, time_us, position = state["epoch"].item()
        if len(frames):
            sequence, time_us, _ = frames[-1].item()
        state["epoch"][0] = given.epoch, given.anchor_us, given.width, given.height, sequence, time_us, position
        return Message(header, message.stamp, frames, poses=poses)


def _scheduled(message: Message, own: CameraSettings, revised: CameraSettings) -> tuple[Array, Array]:
    """The frames and skeletons, with nobody in a frame that was taken outside either schedule."""
    if own.schedule is None and revised.schedule is None:
        return message.frames, message.skeletons
    times_us = (message.frames["time_us"] + message.header.anchor_us).tolist()
    kept = np.array([own.is_scheduled(time_us) and revised.is_scheduled(time_us) for time_us in times_us], bool)
    frames = message.frames.copy()
    frames["people"] *= kept
    return frames, message.skeletons[kept.repeat(message.frames["people"])]
