"""What we rely on in TensorBoard and Stable-Baselines3 beyond their manuals, so that an upgrade fails here first.

Numba's are in chase_env/test_jit.py.
"""

import base64
import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from agents import ChaseVecEnv
from agents.learning.sb3 import NOT_SAVED


def rolled_out(kind, env):
    """Eight steps at two tables."""
    short = {"n_steps": 8, "batch_size": 16, "n_epochs": 1} if kind is PPO else {"buffer_size": 16}
    return kind("MlpPolicy", env, learning_rate=0.0, **short).learn(16)


def test_tensorboards_record_writer_frames_an_event_in_any_file(tmp_path):
    with (tmp_path / "events").open("wb") as file:
        RecordWriter(file).write(Event(step=7).SerializeToString())
    assert [event.step for event in LegacyEventFileLoader(str(tmp_path / "events")).Load()] == [7]


@pytest.mark.slow
def test_sb3_keeps_its_last_observations_scaled_and_raw():
    env = VecNormalize(ChaseVecEnv(2, players=2))
    model = rolled_out(PPO, env)
    assert np.allclose(model._last_obs, env.normalize_obs(env.get_original_obs()))
    assert model._last_original_obs.shape == (2, 48) and 0 <= model._last_original_obs.min() < 1


@pytest.mark.slow
def test_sb3_has_every_attribute_that_we_leave_out_of_a_zip():
    models = [rolled_out(kind, ChaseVecEnv(2, players=2)) for kind in (PPO, DQN)]
    assert set(NOT_SAVED) <= {name for model in models for name in vars(model)}


@pytest.mark.slow
def test_an_sb3_zip_holds_its_parts_as_we_read_them():
    model, file = rolled_out(PPO, ChaseVecEnv(2, players=2)), io.BytesIO()
    model.save(file)
    archive = zipfile.ZipFile(file)
    data = json.loads(archive.read("data"))
    assert "policy.pth" in archive.namelist() and "_last_original_obs" in data
    for name in ("observation_space", "action_space", "policy_class", "_last_obs"):
        assert np.all(pickle.loads(base64.b64decode(data[name][":serialized:"])) == getattr(model, name))


@pytest.mark.slow
def test_sb3_follows_schedules_that_are_set_on_a_model():
    model = rolled_out(DQN, ChaseVecEnv(2, players=2))
    model.learning_starts, model.lr_schedule, model.exploration_schedule = 0, lambda _: 0.25, lambda _: 0.5
    model.learn(16, reset_num_timesteps=False)
    assert (model.policy.optimizer.param_groups[0]["lr"], model.exploration_rate) == (0.25, 0.5)
