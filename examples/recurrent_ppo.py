"""sb3-contrib's RecurrentPPO on memory="round": it is told each showdown once, and its LSTM must do the remembering.

It needs `pip install sb3-contrib`. Usage: python examples/recurrent_ppo.py [STEPS] [PLAYERS]
"""

import sys

import torch
from sb3_contrib import RecurrentPPO

import agents
from chase_env import Field, Rules

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000
rules = Rules(players=int(sys.argv[2]) if len(sys.argv) > 2 else 5)
field = Field([f"threshold:{cutoff}" for cutoff in range(14)], draw="table")

torch.set_num_threads(1)
env = agents.ChaseVecEnv(512, rules=rules, opponents=field, reward="counter", memory="round")
model = RecurrentPPO(
    "MlpLstmPolicy",
    env,
    gamma=0.0,  # A counter is lost or kept within the round.
    n_steps=32,
    batch_size=2048,
    n_epochs=1,
    learning_rate=lambda remaining: 5e-3 * remaining,
    ent_coef=0.05,
    normalize_advantage=False,
    policy_kwargs={"lstm_hidden_size": 64, "net_arch": [64], "shared_lstm": True, "enable_critic_lstm": False},
    seed=0,
)
model.learn(steps)
model.save("recurrent_ppo.zip")

# The model knows its memory and its table, and is scored in batches.
print(agents.evaluate(agents.as_policy(model, greedy=True), vs=field))
