"""The network in torch, for a GPU."""

from pathlib import Path

import numpy as np
import torch

from posewire.capture.anchors import decode, peaks
from posewire.capture.checkpoint import read_checkpoint
from posewire.core.arrays import Array
from posewire.core.skeleton import blank_skeletons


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
        found = [blank_skeletons(0)]
        for branch, scores, features in zip(self._branches, maps[::2], maps[1::2], strict=True):
            logits = scores[0, :, :, 0].float().cpu().numpy()
            rows, columns = peaks(logits)
            if len(rows):
                raw = branch(features.permute(0, 3, 1, 2))[0, :, rows, columns].T.float().cpu().numpy()
                found.append(decode(raw, logits, rows, columns, len(canvas) / len(logits)))
        return np.concatenate(found)
