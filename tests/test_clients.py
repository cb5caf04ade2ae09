"""Other libraries' real code, run against the environments."""

import gymnasium
import numpy as np
import pytest
import supersuit
import torch
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import turn_based_aec_to_parallel
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

import chase_env
from agents import ChaseVecEnv, load_policy
from chase_env import decode
from tests.conftest import ROOT, blocks

ID = "chase_env/ChaseTheAce-v0"
WIN_RETURNS = {-0.25, 1.0}


@pytest.mark.parametrize("terminate", ["on_elimination", "at_game_end"])
def test_pettingzoos_parallel_conversion(terminate):
    def make():
        return turn_based_aec_to_parallel(chase_env.env(terminate=terminate))

    parallel_api_test(make())
    parallel_seed_test(make)
    env = make()
    env.reset(seed=0)
    paid = []
    while env.agents:
        paid += [reward for reward in env.step(dict.fromkeys(env.agents, 1))[1].values() if reward]
    assert sorted(paid) == [-0.25] * 4 + [1.0]


@pytest.mark.parametrize(
    "wrap",
    [
        supersuit.flatten_v0,
        supersuit.agent_indicator_v0,
        supersuit.pad_observations_v0,
        lambda env: supersuit.dtype_v0(env, np.float64),
        lambda env: supersuit.normalize_obs_v0(env, -1, 1),
        lambda env: supersuit.frame_stack_v2(env, 3),
    ],
)
def test_supersuits_observation_wrappers(wrap):
    api_test(wrap(chase_env.env()), num_cycles=100)


@pytest.mark.slow
def test_tianshou_collects_whole_games():
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    def make():
        return PettingZooEnv(chase_env.env())

    env = make()
    players = MultiAgentOffPolicyAlgorithm(algorithms=[Random(env.action_space) for _ in env.agents], env=env)
    collector = Collector(players, DummyVectorEnv([make] * 3), VectorReplayBuffer(3000, 3))
    returns = collector.collect(n_episode=9, random=True, reset_before_collect=True).returns
    assert np.sort(returns).tolist() == [[-0.25] * 4 + [1.0]] * 9


def assert_every_reward_is_there(before, after, rewards):
    lost = decode(before).counters[..., 0] - decode(after).counters[..., 0]
    assert lost.sum() > 20
    assert np.array_equal(np.ravel(rewards), -lost.ravel())


@pytest.mark.slow
def test_every_reward_reaches_the_manuals_tianshou_learner():
    (recipe,) = [code for _, code in blocks(ROOT / "docs" / "clients.md") if "run_training" in code]
    exec(recipe, names := {})
    buffer = names["collector"].buffer
    batch, indices = buffer.sample(0)
    learned_from = names["dqn"]._preprocess_batch(batch, buffer, indices)
    assert len(batch) == 400
    assert_every_reward_is_there(batch.obs, batch.obs_next, learned_from.returns)


@pytest.mark.slow
def test_every_reward_reaches_an_sb3_learner():
    model = PPO("MlpPolicy", ChaseVecEnv(8, reward="counter"), gamma=0.0, n_steps=32, n_epochs=1, seed=0).learn(256)
    buffer = model.rollout_buffer
    before = decode(buffer.observations).counters[:, 0].reshape(8, 32)
    returns, fell = buffer.returns.reshape(8, 32)[:, :-1].round(4), before[:, 1:] < before[:, :-1]
    restarted = buffer.episode_starts.T[:, 1:] > 0
    assert np.array_equal(returns[~restarted], -1.0 * fell[~restarted])
    assert (returns[before[:, 1:] > before[:, :-1]] == -1).any()
    assert fell.sum() > 20


VECTOR_WRAPPERS = {
    "NormalizeObservation": (),
    "NormalizeReward": (),
    "FlattenObservation": (),
    "RescaleObservation": (-1.0, 1.0),
    "DtypeObservation": (np.float64,),
    "ReshapeObservation": ((9, 10),),
    "TransformObservation": (lambda seen: seen,),
    "TransformReward": (lambda paid: 2 * paid,),
    "ClipReward": (-0.1, 0.1),
    "DictInfoToList": (),
    "RecordEpisodeStatistics": (),
    "TransformAction": (lambda actions: actions,),
}


@pytest.mark.parametrize("name", VECTOR_WRAPPERS)
def test_gymnasiums_vector_wrappers_take_the_id_as_it_comes(name):
    env = getattr(gymnasium.wrappers.vector, name)(gymnasium.make_vec(ID, 4), *VECTOR_WRAPPERS[name])
    env.reset(seed=0)
    assert sum(env.step(np.ones(4, int))[2].sum() for _ in range(40)) >= 4


def test_the_id_resets_in_the_next_step_and_the_class_in_the_same():
    assert gymnasium.make_vec(ID, 2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert chase_env.ChaseVectorEnv(2).metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


def test_sb3s_own_check():
    check_env(gymnasium.make(ID))


def test_the_sb3_vec_env_resets_in_the_same_step():
    env = ChaseVecEnv(64, counters=1)
    env.seed(0)
    env.reset()
    observations, rewards, ended, infos = env.step(np.zeros(64, int))
    assert 0 < ended.sum() < 64
    assert (decode(observations).card > 0).all()
    for reward, done, info in zip(rewards, ended, infos, strict=True):
        assert ("terminal_observation" in info) == done == (reward != 0)
        assert not done or decode(info["terminal_observation"]).card == 0


@pytest.mark.slow
def test_sb3s_normalisation_and_evaluation():
    env = VecNormalize(VecMonitor(ChaseVecEnv(16)))
    model = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(512)
    returns, _ = evaluate_policy(model, env, n_eval_episodes=64, return_episode_rewards=True)
    assert len(returns) == 64
    assert set(returns) <= WIN_RETURNS


@pytest.mark.slow
@pytest.mark.parametrize("make", [lambda: gymnasium.make(ID), lambda: VecMonitor(ChaseVecEnv(4))])
def test_maskable_ppo_trains_and_its_zip_is_scored(tmp_path, make):
    model = MaskablePPO("MlpPolicy", make(), n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(128)
    model.save(tmp_path / "masked.zip")
    observations = chase_env.ChaseVectorEnv(200).reset(seed=0)[0]
    actions, _ = model.predict(observations, deterministic=True, action_masks=np.ones((200, 2), bool))
    assert np.array_equal(load_policy(f"{tmp_path}/masked.zip").swap_probability(observations) > 0.5, actions)


@pytest.mark.slow
def test_sb3s_subprocesses_take_a_users_policy_along():
    opponents = load_policy(f"{ROOT}/examples/my_policy.py:Careful")
    env = make_vec_env(f"chase_env:{ID}", 2, seed=0, vec_env_cls=SubprocVecEnv, env_kwargs={"opponents": opponents})
    try:
        model = PPO("MlpPolicy", env, n_steps=32, n_epochs=1).learn(64)
        assert set(evaluate_policy(model, env, n_eval_episodes=4, return_episode_rewards=True)[0]) <= WIN_RETURNS
    finally:
        env.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"autoreset_mode": AutoresetMode.SAME_STEP},
        {"vectorization_mode": "sync"},
        {"vectorization_mode": "async", "vector_kwargs": {"context": "spawn"}},
    ],
    ids=str,
)
def test_gymnasiums_vector_environments_with_episode_statistics(arguments):
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(f"chase_env:{ID}", 2, **arguments))
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(200):
        assert env.step(env.action_space.sample())[0] in env.observation_space
    env.close()
    assert len(env.return_queue) > 10
    assert set(env.return_queue) <= WIN_RETURNS


@pytest.mark.slow
def test_gymnasiums_video_recording(tmp_path):
    env = gymnasium.wrappers.RecordVideo(gymnasium.make(ID, render_mode="rgb_array", counters=1), str(tmp_path / "v"))
    env = gymnasium.wrappers.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    while "episode" not in (info := env.step(0)[4]):
        pass
    env.close()
    assert info["episode"]["r"] in WIN_RETURNS
    assert [video.stat().st_size > 5000 for video in (tmp_path / "v").glob("*.mp4")] == [True]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_torchrl_plays_whole_games():
    from torchrl.envs import GymEnv, PettingZooWrapper

    one_seat = GymEnv(ID, categorical_action_encoding=True).rollout(500)
    assert one_seat["next", "reward"].sum().item() in WIN_RETURNS
    table = PettingZooWrapper(chase_env.env(), use_mask=True, categorical_actions=True)
    game = table.rollout(2000)["next"]
    assert sorted(game[agent, "reward"].sum().item() for agent in table.group_map) == [-0.25] * 4 + [1.0]
    played = GymEnv(ID, reward="counter", categorical_action_encoding=True).rollout(200, break_when_any_done=False)
    assert_every_reward_is_there(played["observation"], played["next", "observation"], played["next", "reward"])


def test_an_unknown_argument_is_a_type_error_and_a_value_error():
    for kind in (TypeError, ValueError):
        with pytest.raises(kind, match="unexpected keyword argument 'frameskip'"):
            gymnasium.make(ID, frameskip=1)


def test_the_sb3_vec_env_answers_for_one_table_and_its_advice_on_rendering_works():
    env = ChaseVecEnv(3)
    assert env.get_attr("observation_space") == [gymnasium.make(ID).observation_space] * 3
    assert env.get_attr("action_space", 1) == [gymnasium.spaces.Discrete(2)]
    with pytest.raises(ValueError, match="does not render") as refusal:
        ChaseVecEnv(3, render_mode="rgb_array")
    rendering = eval(str(refusal.value).partition("'s ")[2])
    rendering.reset()
    assert rendering.render().shape == (800, 1120, 3)


@pytest.mark.parametrize("options", [{}, {"vectorization_mode": "sync", "showdowns": False}])
def test_gymnasiums_numpy_to_torch(options):
    env = gymnasium.wrappers.vector.NumpyToTorch(gymnasium.make_vec("chase_env/ChaseTheAce-v0", 4, **options))
    env.reset(seed=0)
    assert sum(env.step(torch.ones(4, dtype=torch.int64))[2].sum() for _ in range(40)) >= 4


def test_a_limit_on_steps_is_told_which_vector_environment_has_one():
    with pytest.raises(ValueError, match="vectorization_mode='sync', max_episode_steps=2"):
        gymnasium.make_vec("chase_env/ChaseTheAce-v0", 4, max_episode_steps=2)
    env = gymnasium.make_vec("chase_env/ChaseTheAce-v0", 4, vectorization_mode="sync", max_episode_steps=2)
    env.reset(seed=0)
    assert [env.step([0] * 4)[3].all() for _ in range(2)] == [False, True]
