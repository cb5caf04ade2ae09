"""Default training's steps per second, beside the same PPO on an environment that does nothing."""

from agents import load_policy
from agents.learning.learner import Task
from agents.learning.ppo import PPOConfig, PPOLearner
from benchmarks.idle import IdleVecEnv
from benchmarks.measuring import print_table, rates, short
from chase_env import Rules


def main() -> None:
    task = Task(Rules(), PPOConfig(), load_policy("threshold:6"), seed=0)
    with PPOLearner.open(task) as ours, PPOLearner.open(task) as idle:
        idle.model.set_env(IdleVecEnv(task.config.tables))
        rate = rates({"ours": lambda: ours.learn(0.5), "idle": lambda: idle.learn(0.5)}, repeats=40)
    row = (short(rate["ours"]), short(rate["idle"]), f"{rate['ours'] / rate['idle']:.2f}")
    print_table(["default PPO, steps/s", "on an environment that does nothing", "ratio"], [row])
