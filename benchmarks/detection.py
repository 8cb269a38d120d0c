"""What the shipped model and rules find, on PoseLift and on the simulator: `python -m benchmarks.detection`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
from scipy.stats import chi2
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from benchmarks import DATA, print_table
from posewire.core.arrays import Array
from posewire.core.message import Message
from posewire.core.recording import Frame, Recording
from posewire.core.settings import CameraSettings, Settings
from posewire.embedded.line import through
from posewire.formats.poses import read_poses
from posewire.normality.model import load_model
from posewire.normality.stage import Normality
from posewire.signals.stage import Signals
from posewire.simulator import ActKind, simulate
from posewire.tracking.stage import Tracking

MODEL = load_model()
SCORERS = ("Posewire", "Control: random", "Control: people in view", "Control: early in the clip")


def live(recording: Recording, camera: CameraSettings | None = None) -> list[Message]:
    settings = Settings(model=MODEL.version, cameras={recording.camera: camera or CameraSettings()})
    return list(through(recording, [Tracking(), Normality(lambda _: MODEL), Signals()], settings))


def incidents(messages: list[Message]) -> list[tuple[int, int]]:
    """The start and end of each, from the anchor."""
    closed = (incident for message in messages for incident in message.findings.incidents if not incident.ongoing)
    return [(incident.start_us - incident.anchor_us, incident.end_us - incident.anchor_us) for incident in closed]


def clips(folder: str) -> Iterator[tuple[Recording, list[Frame], Array]]:
    """Each clip with its frames, and whether each frame shows a theft."""
    for path in sorted((DATA / "poselift" / folder).glob("*.pkl")):
        recording = read_poses(path)
        frames, labels = list(recording.frames), path.with_suffix(".npy")
        theft = np.r_[np.load(labels) if labels.exists() else [], np.zeros(len(frames))][: len(frames)] == 1
        yield recording, frames, theft


def frame_scores(recording: Recording, frames: list[Frame], theft: Array, random: np.random.Generator) -> Array:
    """For each frame with a pose: its label, then each scorer's score. The frames are a fresh stream."""
    fresh = (
        frame._replace(sequence=index, time_us=frame.time_us - frames[0].time_us) for index, frame in enumerate(frames)
    )
    highest = np.full(len(frames), -1.0)
    for message in live(replace(recording, frames=fresh)):
        np.fmax.at(highest, message.each_row("sequence"), message.scores["score"])
    people = np.array([len(frame.skeletons) for frame in frames])
    return np.c_[theft, highest, random.random(len(frames)), people, -np.arange(len(frames))][people > 0]


def normality() -> Iterator[list[str]]:
    """Clips without a theft are cut to the lengths of those with one, so that a clip's length gives nothing away."""
    random, everything = np.random.default_rng(0), [*clips("labelled"), *clips("normal")]
    lengths, scored = cycle([len(frames) for _, frames, theft in everything if theft.any()]), []
    for recording, frames, theft in everything:
        cuts = [0, len(frames)] if theft.any() else [0]
        while cuts[-1] < len(frames):
            cuts.append(cuts[-1] + next(lengths))
        pieces = zip(cuts, islice(cuts, 1, None), strict=False)
        scored.append(np.vstack([frame_scores(recording, frames[a:b], theft[a:b], random) for a, b in pieces]))
    table = np.vstack(scored)
    resampled = [np.vstack([scored[i] for i in random.integers(len(scored), size=len(scored))]) for _ in range(300)]
    yield [
        "Scorer",
        "AUC-ROC (95%)",
        f"AUC-PR (chance {100 * table[:, 0].mean():.1f})",
        "EER",
        "Recall at 5% false positives",
    ]
    for column, name in enumerate(SCORERS, 1):
        labels, scores = table[:, 0], table[:, column]
        low, high = np.percentile(
            [100 * roc_auc_score(sample[:, 0], sample[:, column]) for sample in resampled], [2.5, 97.5]
        )
        false, true, _ = roc_curve(labels, scores)
        figures = (
            average_precision_score(labels, scores),
            np.interp(1, false + true, false),
            np.interp(0.05, false, true),
        )
        yield [
            name,
            f"{100 * roc_auc_score(labels, scores):.1f} ({low:.0f} to {high:.0f})",
            *(f"{100 * x:.1f}" for x in figures),
        ]


def events() -> Iterator[list[str]]:
    yield [
        "Footage",
        "Minutes",
        "Concealments",
        "Of those, with an incident",
        "Other incidents",
        "Per hour (95% upper bound)",
    ]

    def row(name: str, runs: list[tuple[float, list[tuple[int, int]], list[tuple[int, int]]]]) -> list[str]:
        """Each run has its seconds, its true spans and its incidents. An incident must overlap the span."""
        hours, acts = sum(seconds for seconds, _, _ in runs) / 3600, sum(len(true) for _, true, _ in runs)
        caught = sum(any(a <= d and c <= b for c, d in found) for _, true, found in runs for a, b in true)
        other = sum(not any(a <= d and c <= b for a, b in true) for _, true, found in runs for c, d in found)
        rate = f"{other / hours:.1f} ({chi2.ppf(0.95, 2 * other + 2) / 2 / hours:.1f})"
        return [name, f"{60 * hours:.0f}", str(acts), str(caught), str(other), rate]

    for folder, note in (("labelled", ""), ("normal", ""), ("train", ", which the model and threshold were fitted to")):
        runs = []
        for recording, frames, theft in clips(folder):
            times = [frame.time_us for frame, label in zip(frames, theft, strict=True) if label]
            runs.append(
                (
                    len(frames) / 15,
                    [(times[0], times[-1])] if times else [],
                    incidents(live(replace(recording, frames=iter(frames)))),
                )
            )
        yield row(f"PoseLift `{folder}`{note}", runs)
    for people in (1, 3):
        runs = []
        for scene in (simulate(seed, "aisle", 600, people=people) for seed in range(10_000, 10_040)):
            true = [(act.start_us, act.end_us) for act in scene.acts if act.kind == ActKind.CONCEAL]
            runs.append((600, true, incidents(live(scene.recording(0), CameraSettings(zones=scene.zones)))))
        yield row(f"Simulated, {people} in view", runs)


if __name__ == "__main__":
    print_table(normality())
    print_table(events())
