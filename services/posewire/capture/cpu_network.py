"""The network on one CPU core: the trunk in OpenVINO, and the branches in NumPy at the few anchors that see someone."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import openvino
from safetensors import SafetensorError
from safetensors.numpy import load_file
from threadpoolctl import ThreadpoolController

from posewire.capture.anchors import read_skeletons, sigmoid
from posewire.capture.weights import cache_folder, scratch_folder
from posewire.core.arrays import Array
from posewire.core.errors import InputError

EXPORT_VERSION = 1  # raise it when `checkpoint.export` writes something different
MAX_SHAPES = 24  # compiled trunks held at once: every packed shape, and whole frames of several proportions
COMPILED_FOR = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES", "INFERENCE_PRECISION_HINT")
ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}


class CpuNetwork:
    """Compiles the trunk for each canvas shape when it first comes: changing shapes cost three times as much."""

    def __init__(self, weights: Path) -> None:
        try:
            with weights.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"model {weights}: {error.strerror}") from None
        self._folder = cache_folder() / f"export-{EXPORT_VERSION}-{digest[:32]}"
        self._core = openvino.Core()
        self._blas = ThreadpoolController().select(user_api="blas")
        self._request = lru_cache(MAX_SHAPES)(self._prepare)
        try:
            self._read_export()
        except (OSError, RuntimeError, SafetensorError):  # not exported yet, or damaged since
            self._export(weights)
            self._read_export()

    def __call__(self, canvas: Array) -> Array:
        request = self._request(*canvas.shape[:2])
        request.get_input_tensor().data[0] = canvas
        maps = request.infer(share_outputs=True).to_tuple()

        def branch(level: int, rows: Array, columns: Array) -> Array:
            return self._branches[level].at(maps[2 * level + 1][0], rows, columns)

        with self._blas.limit(limits=1):  # idle BLAS threads spin, which costs more CPU than the sums do
            return read_skeletons([scores[0, :, :, 0] for scores in maps[::2]], len(canvas), branch)

    def _read_export(self) -> None:
        arrays = load_file(self._folder / "branches.safetensors")
        self._trunk = self._core.read_model(self._folder / "trunk.onnx")
        self._branches = [SparseBranch(arrays, level) for level in range(len(self._trunk.outputs) // 2)]

    def _export(self, weights: Path) -> None:
        from posewire.capture.checkpoint import export

        with scratch_folder() as scratch:
            export(weights, scratch / "trunk.onnx", scratch / "branches.safetensors")
            self._folder.mkdir(exist_ok=True)
            for file in scratch.iterdir():
                file.replace(self._folder / file.name)

    def _prepare(self, height: int, width: int) -> Any:
        """An inference request for one shape. Loading a compiled trunk takes a third of the time of compiling it."""
        processor = [self._core.get_property("CPU", name) for name in COMPILED_FOR]
        build = hashlib.sha256(repr([openvino.get_version(), processor]).encode()).hexdigest()[:12]
        saved = self._folder / f"{height}x{width}-{build}.blob"
        with suppress(OSError, RuntimeError):
            return self._core.import_model(saved.read_bytes(), "CPU", ONE_THREAD).create_infer_request()
        trunk = self._trunk.clone()
        trunk.reshape([1, height, width, 3])
        compiled = self._core.compile_model(trunk, "CPU", ONE_THREAD)
        with suppress(InputError), scratch_folder() as scratch:  # a read-only cache only makes the next start slower
            (scratch / saved.name).write_bytes(compiled.export_model().getvalue())
            (scratch / saved.name).replace(saved)
        return compiled.create_infer_request()


class SparseBranch:
    """One level's box and keypoint convolutions (3x3, 3x3, 1x1), which at one anchor read only the 5x5 around it."""

    def __init__(self, arrays: dict[str, Array], level: int) -> None:
        kernels = [arrays[f"{level}.{layer}.weight"] for layer in (0, 2, 4)]
        self._weights = [kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel)).copy() for kernel in kernels]
        self._biases = [arrays[f"{level}.{layer}.bias"] for layer in (0, 2, 4)]

    def at(self, features: Array, rows: Array, columns: Array) -> Array:
        """(anchors, values): what the convolutions give at those places of a (rows, columns, channels) map."""
        height, width, channels = features.shape
        padded = np.zeros((height + 4, width + 4, channels), np.float32)
        padded[2:-2, 2:-2] = features
        near_rows, near_columns = rows[:, None] + _DOWN, columns[:, None] + _ACROSS
        patches = padded[near_rows[..., None] + _DOWN + 2, near_columns[..., None] + _ACROSS + 2]
        hidden = patches.reshape(-1, 9 * channels) @ self._weights[0] + self._biases[0]
        # The second convolution is padded with zeros too, not with what the first would give beyond the edge.
        hidden *= ((near_rows >= 0) & (near_rows < height) & (near_columns >= 0) & (near_columns < width)).reshape(
            -1, 1
        )
        hidden = (hidden * sigmoid(hidden)).reshape(len(rows), -1) @ self._weights[1] + self._biases[1]
        raw: Array = (hidden * sigmoid(hidden)) @ self._weights[2] + self._biases[2]
        return raw


_DOWN, _ACROSS = np.mgrid[-1:2, -1:2].reshape(2, 9)
