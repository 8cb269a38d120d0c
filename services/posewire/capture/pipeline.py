"""Runs one video through one network."""

from collections.abc import Iterable, Iterator
from itertools import chain

from posewire.capture.network import Network
from posewire.capture.packing import infer
from posewire.capture.picture import Picture
from posewire.capture.scene import Scene
from posewire.capture.video import Video
from posewire.core.recording import Frame, Recording, camera_name, file_epoch


def record(video: Video, network: Network) -> Recording:
    """The video's skeletons, decoded and inferred as its frames are asked for."""
    frames = watch(video.pictures(), network)
    return Recording(camera_name(video.path.stem), file_epoch(video.path), video.anchor_us, video.frame_count, frames)


def watch(pictures: Iterable[Picture], network: Network) -> Iterator[Frame]:
    """A frame of skeletons for each of one camera's pictures. A change of size starts a new scene."""
    scene = None
    for sequence, picture in enumerate(pictures):
        if scene is None or scene.bounds != picture.bounds:
            scene = Scene(picture)
        first = infer(scene.first_look(picture), network)
        second = infer(scene.second_look(picture, list(chain(*first))), network)
        skeletons = scene.skeletons(picture, list(chain(*second)))
        yield Frame(sequence, picture.time_us, picture.width, picture.height, skeletons)
