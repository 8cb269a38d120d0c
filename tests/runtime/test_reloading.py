import pytest

from posewire.core.config import load_config
from posewire.runtime.reloading import Reloader


@pytest.fixture
def followed(tmp_path):
    path, applied = tmp_path / "shop.toml", []
    path.write_text("[cameras.door]")
    return path, Reloader(path, load_config(path), lambda config: applied.append(list(config.cameras))), applied


def test_a_file_is_taken_up_only_once_it_has_stopped_changing(followed):
    path, reloader, applied = followed
    for text in ("", "[cameras.door]\n[cameras.till]"):
        path.write_text(text)
        reloader.check()
    reloader.check()
    assert applied == [["door"], ["door"], ["door", "till"]]


@pytest.mark.parametrize("text", ["[cameras.till", "[cameras.till]\nmask = []", "site = 'other'", None])
def test_a_bad_file_changes_nothing_and_is_reported_once(followed, text, caplog):
    path, reloader, applied = followed
    path.write_text(text) if text else path.unlink()
    for _ in range(4):
        reloader.check()
    assert all(cameras == ["door"] for cameras in applied)
    assert len(caplog.records) == 1
