import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from posewire.capture import cpu_network
from posewire.capture.cpu_network import CpuNetwork
from posewire.capture.network import load_network
from posewire.capture.torch_network import TorchNetwork
from posewire.core.errors import InputError

LAYOUTS = ["yolo26n-pose", "yolo11n-pose", "yolov8n-pose"]
CANVAS = np.random.default_rng(0).integers(0, 256, (128, 192, 3), np.uint8)


def as_rows(skeletons):
    return np.column_stack([skeletons["box"], skeletons["score"], skeletons["keypoints"].reshape(-1, 51)])


def distances(rows, others):
    """From each row to the nearest of the others, in its worst value."""
    return np.abs(rows[:, None] - others[None]).max(2).min(1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_torch_path_gives_what_ultralytics_decodes(checkpoint, layout):
    from ultralytics.nn.tasks import load_checkpoint

    model, _ = load_checkpoint(checkpoint(layout))
    model.model[-1].end2end = False
    with torch.no_grad():
        theirs = model(torch.from_numpy(CANVAS).permute(2, 0, 1)[None] / 255)[0][0].T.numpy()
    theirs[:, :4] = np.hstack([theirs[:, :2] - theirs[:, 2:4] / 2, theirs[:, :2] + theirs[:, 2:4] / 2])
    ours = as_rows(TorchNetwork(checkpoint(layout), "cpu")(CANVAS))
    assert len(ours) > 5
    assert distances(ours, theirs).max() < 0.05
    assert ours[:, 4].max() == pytest.approx(theirs[:, 4].max(), abs=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_cpu_runtime_gives_what_the_torch_path_gives(checkpoint, layout, tmp_path, monkeypatch):
    monkeypatch.setenv("POSEWIRE_CACHE", str(tmp_path))
    monkeypatch.setitem(cpu_network.ONE_THREAD, "INFERENCE_PRECISION_HINT", "f32")
    on_cpu, in_torch = CpuNetwork(checkpoint(layout)), TorchNetwork(checkpoint(layout), "cpu")
    for canvas in (CANVAS, CANVAS[:96, :64].copy()):
        ours, theirs = as_rows(on_cpu(canvas)), as_rows(in_torch(canvas))
        assert len(ours) == len(theirs) > 0
        assert distances(ours, theirs).max() < 0.05


def test_a_checkpoint_left_with_only_its_suppression_free_head_works(checkpoint, tmp_path):
    from ultralytics.nn.tasks import load_checkpoint

    model, _ = load_checkpoint(checkpoint("yolo26n-pose"))
    head = model.model[-1]
    head.end2end = True
    for scorer in head.one2one_cv3:
        scorer[-1].bias.data.fill_(-1)
    torch.save({"model": model.fuse(verbose=False)}, tmp_path / "fused.pt")
    assert head.cv2 is None
    assert len(TorchNetwork(tmp_path / "fused.pt", "cpu")(CANVAS)) > 5


def test_a_damaged_cache_is_rebuilt_and_nothing_is_written_beside_the_model(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("POSEWIRE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "models").mkdir()
    model = shutil.copyfile(checkpoint("yolov8n-pose"), tmp_path / "models" / "the shop's.weights")
    compiled = CpuNetwork(model)(CANVAS)
    assert np.array_equal(CpuNetwork(model)(CANVAS), compiled)
    for file in (tmp_path / "cache").glob("*/*"):
        file.write_bytes(file.read_bytes()[:1000])
    assert np.array_equal(CpuNetwork(model)(CANVAS), compiled)
    assert list(model.parent.iterdir()) == [model]


def test_a_model_of_another_kind_is_refused(checkpoint):
    with pytest.raises(InputError, match=r"yolo11n\.pt: not a pose model"):
        load_network(str(checkpoint("yolo11n")))
    with pytest.raises(InputError, match="21 keypoints"):
        load_network(str(checkpoint("yolo11n-pose", data_kpt_shape=(21, 3))))


@pytest.mark.parametrize("content", [b"", b"not a model", b"PK\x03\x04" + bytes(100), {"weights": torch.zeros(2)}, [1]])
def test_a_file_that_is_no_checkpoint_is_refused_in_one_line(tmp_path, content, capfd):
    path = tmp_path / "model.pt"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        torch.save(content, path)
    with pytest.raises(InputError, match=r"^model .*model\.pt: not an Ultralytics checkpoint.*$"):
        load_network(str(path))
    assert capfd.readouterr() == ("", "")


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"model": Touch()}, tmp_path / "model.pt")
    with pytest.raises(InputError):
        load_network(str(tmp_path / "model.pt"))
    assert not (tmp_path / "ran").exists()
