from pathlib import Path

import pytest

from agents import Recorder, Settings, train
from chase_env import Rules


@pytest.mark.slow
def test_a_tilde_is_the_home_folder(chase, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    train("~/x", Settings(algo="tabular", steps=1), Rules(2, 1))
    Recorder("~/y").close()
    assert sorted(path.parent.as_posix() for path in Path().rglob("run.json")) == ["home/x", "home/y"]
