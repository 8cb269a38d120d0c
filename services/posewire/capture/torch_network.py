"""The network in torch, for a GPU."""

from pathlib import Path

import torch

from posewire.capture.anchors import read_skeletons
from posewire.capture.checkpoint import read_checkpoint
from posewire.core.arrays import Array


class TorchNetwork:
    """Runs in half precision on "cuda", and in single precision on "cpu", where it can be checked without a GPU."""

    def __init__(self, weights: Path, device: str) -> None:
        precision = torch.float32 if device == "cpu" else torch.float16
        trunk, branches = read_checkpoint(weights)
        self._device = device
        self._trunk, self._branches = trunk.to(device, precision), branches.to(device, precision)

    @torch.inference_mode()
    def __call__(self, canvas: Array) -> Array:
        maps = self._trunk(torch.from_numpy(canvas[None]).to(self._device))

        def branch(level: int, rows: Array, columns: Array) -> Array:
            values = self._branches[level](maps[2 * level + 1].permute(0, 3, 1, 2))
            return _to_array(values[0, :, rows, columns].T)

        return read_skeletons([_to_array(scores[0, :, :, 0]) for scores in maps[::2]], len(canvas), branch)


def _to_array(values: torch.Tensor) -> Array:
    return values.float().cpu().numpy()
