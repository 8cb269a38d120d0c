"""With trained weights, on public video."""

from itertools import islice

import numpy as np
import pytest

from benchmarks.capture.accuracy import agreement, read_truth, recall_and_precision
from posewire.capture.cpu_network import CpuNetwork
from posewire.capture.pipeline import record
from posewire.capture.torch_network import TorchNetwork
from posewire.capture.video import Video
from tests.data import public


@pytest.fixture
def weights():
    return public("models/yolo26n-pose-test.pt")


def skeletons(name, network, count):
    return [frame.skeletons for frame in islice(record(Video(public(name)), network).frames, count)]


def test_small_people_are_found(weights):
    frames = skeletons("video/pets09-s2l1.avi", CpuNetwork(weights), 150)
    recall, precision = recall_and_precision(frames, read_truth(public("video/pets09-s2l1.gt.txt"))[:150])
    assert recall >= 0.85
    assert precision >= 0.85


def test_the_same_file_gives_the_same_skeletons(weights):
    network = CpuNetwork(weights)
    first, second, third = (
        skeletons("video/store-aisle.mp4", used, 30) for used in (network, network, CpuNetwork(weights))
    )
    assert all(map(np.array_equal, first, second))
    assert all(map(np.array_equal, first, third))


def test_both_runtimes_find_the_same_shoppers(weights):
    on_cpu = skeletons("video/store-aisle.mp4", CpuNetwork(weights), 12)
    found, oks = agreement(on_cpu, skeletons("video/store-aisle.mp4", TorchNetwork(weights, "cpu"), 12))
    assert found >= 0.95
    assert oks >= 0.95
