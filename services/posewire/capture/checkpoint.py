"""Reads an Ultralytics pose checkpoint, and splits it into a trunk that scores anchors and branches that draw people.

Importing this loads torch, so it happens only for a first export or on a GPU.
"""

import os
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from posewire.capture.anchors import KEYPOINT_VALUES
from posewire.core.errors import InputError

# At import Ultralytics writes a settings file, with an id for this machine, into the user's home. This one is dropped.
with tempfile.TemporaryDirectory() as _settings, patch.dict(os.environ, YOLO_CONFIG_DIR=_settings):
    from ultralytics.nn.modules.head import Pose, Pose26
    from ultralytics.nn.tasks import torch_safe_load


class Trunk(nn.Module):
    """The part that has to see every pixel: the backbone, the neck and the score of each anchor."""

    def __init__(self, layers: nn.ModuleList, scorers: nn.ModuleList, taps: list[int]) -> None:
        super().__init__()
        self.layers, self.scorers, self.taps = layers, scorers, taps

    def forward(self, canvas: Tensor) -> list[Tensor]:
        """Takes (1, height, width, 3) RGB bytes. Gives, level by level, logits and then features, channels last."""
        x: Any = canvas.to(next(self.parameters()).dtype).permute(0, 3, 1, 2) / 255
        outputs: list[Tensor] = []
        layer: Any
        for layer in self.layers:
            if layer.f != -1:
                x = outputs[layer.f] if isinstance(layer.f, int) else [outputs[source] for source in layer.f]
            x = layer(x)
            outputs.append(x)
        maps = []
        for scorer, tap in zip(self.scorers, self.taps, strict=True):
            maps += [scorer(outputs[tap])[:, :1], outputs[tap]]
        return [level.permute(0, 2, 3, 1) for level in maps]


def read_checkpoint(path: Path) -> tuple[Trunk, nn.ModuleList]:
    """The trunk, and for each level a branch from its features to the raw values that `anchors` decodes."""
    model = _unpickle(path)
    head = model.model[-1]
    if not isinstance(head, Pose):
        raise InputError(f"model {path}: not a pose model (its head is {type(head).__name__})")
    if tuple(head.kpt_shape) != (17, 3):
        count, values = head.kpt_shape
        raise InputError(f"model {path}: gives {count} keypoints of {values} values, not COCO's 17 of 3")
    # Of YOLO26's two heads, the one that needs suppression is the more accurate, and crops need suppression anyway.
    head.end2end = head.cv2 is None
    model.float().eval().requires_grad_(False).fuse(verbose=False)
    parts = head.one2one if head.end2end else head.one2many
    branches = nn.ModuleList()
    for level, box in enumerate(parts["box_head"]):
        joints = list(parts["pose_head"][level])
        if isinstance(head, Pose26):
            joints.append(parts["kpts_head"][level])
        else:
            _measure_from_anchor_centre(joints[-1])
        if len(box) != 3 or len(joints) != 3 or not isinstance(box[0].act, nn.SiLU):
            raise InputError(f"model {path}: its head is not that of YOLOv8, YOLO11 or YOLO26")
        branches.append(_side_by_side(list(box), joints))
    return Trunk(nn.ModuleList(model.model[:-1]), parts["cls_head"], head.f).eval(), branches.eval()


def export(path: Path, trunk_file: Path, branches_file: Path) -> None:
    """Write the trunk as ONNX for any canvas size, and the branches as `level.layer.weight` and `.bias` arrays."""
    trunk, branches = read_checkpoint(path)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            trunk,
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            trunk_file,
            input_names=["canvas"],
            dynamic_axes={"canvas": {1: "height", 2: "width"}},
            opset_version=17,
            dynamo=False,
        )
    save_file({name: values.numpy() for name, values in branches.state_dict().items()}, branches_file)


def _unpickle(path: Path) -> Any:
    """The checkpoint's model, built only from torch's and Ultralytics' own classes."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            # Ultralytics rewrites odd names and looks online for what it then cannot find, so it gets a plain one.
            saved, _ = torch_safe_load(shutil.copyfile(path, Path(folder, "model.pt")), safe_only=True)
            model = saved.get("ema") or saved["model"]
        except Exception:  # garbage fails in as many ways as the unpickler has steps
            model = None
    if not isinstance(getattr(model, "model", None), nn.Sequential):
        raise InputError(f"model {path}: not an Ultralytics checkpoint, or damaged, or holds code that is not allowed")
    return model


def _measure_from_anchor_centre(last: Any) -> None:
    """Before YOLO26, a keypoint was at twice the output from the anchor's corner. Fold that into the last layer."""
    coordinates = torch.arange(KEYPOINT_VALUES) % 3 < 2
    last.weight[coordinates] *= 2
    last.bias[coordinates] = last.bias[coordinates] * 2 - 0.5


def _side_by_side(box: list[Any], joints: list[Any]) -> nn.Sequential:
    """One stack of convolutions (3x3, 3x3, 1x1) whose output is the box stack's followed by the keypoint stack's."""
    layers: list[nn.Module] = []
    for depth, pair in enumerate(zip(box, joints, strict=True)):
        first, second = (getattr(layer, "conv", layer) for layer in pair)
        inputs = first.in_channels + (second.in_channels if depth else 0)
        both = nn.Conv2d(inputs, first.out_channels + second.out_channels, first.kernel_size, padding="same")
        both.requires_grad_(False).weight.zero_()
        both.weight[: first.out_channels, : first.in_channels] = first.weight
        both.weight[first.out_channels :, -second.in_channels :] = second.weight
        both.bias = nn.Parameter(torch.cat([first.bias, second.bias]), requires_grad=False)
        layers += [both, nn.SiLU()]
    return nn.Sequential(*layers[:-1])
