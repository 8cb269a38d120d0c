"""The stages in a row, with no store: what the file commands, training and the benchmarks drive."""

from collections.abc import Iterator, Sequence

from posewire.core.message import Camera, Message
from posewire.core.packing import pack
from posewire.core.recording import Recording
from posewire.core.settings import Settings
from posewire.core.stage import Stage
from posewire.gate.stage import Gate

_SITE = "file"


def through(recording: Recording, stages: Sequence[Stage], settings: Settings) -> Iterator[Message]:
    """The last stage's output for a recording, as a fresh stream through the gate and then `stages`."""
    camera = Camera(_SITE, recording.camera)
    gate = Gate({camera: settings.camera(camera.name)})
    try:
        for message in pack(recording, _SITE):
            batch = gate.admit(message, 0, 0, lambda *_: settings)
            for stage in stages:
                batch = stage.process(batch, lambda *_: settings)
            yield from batch
    finally:
        for stage in stages:
            if camera in stage.places:
                stage.forget(camera)
