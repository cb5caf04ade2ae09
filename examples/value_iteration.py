"""Value iteration and Q-learning on the game as a table, each with its exact win rate.

Usage: python examples/value_iteration.py [EPISODES]
It draws Q-learning's error against episodes in q-learning.png.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import agents

episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
GAMMA = 1.0
env = agents.TabularEnv()
states = env.observation_space.n

# Value iteration reads the model, env.P.
true_q, values, change = np.zeros((states, 2)), [0.0] * states, 1.0
while change > 1e-10:
    change = 0.0
    for state in range(states):
        for action in (0, 1):
            true_q[state, action] = sum(
                chance * (reward + GAMMA * values[after] * (not ended))
                for chance, after, reward, ended in env.P[state][action]
            )
        change = max(change, abs(true_q[state].max() - values[state]))
        values[state] = float(true_q[state].max())
optimum = agents.evaluate(env.policy(true_q)).win_rate
print(f"Value iteration wins {optimum:.3%}")

# Q-learning only plays.
random = np.random.default_rng(0)
q, visits = np.zeros((2, states, 2))
checkpoints, errors, win_rates = np.unique(np.geomspace(100, episodes, 25).round()), [], []
env.reset(seed=0)
for episode in range(1, episodes + 1):
    (state, _), ended = env.reset(), False
    while not ended:
        action = random.integers(2) if random.random() < 0.3 else q[state].argmax()
        after, reward, ended, _, _ = env.step(action)
        visits[state, action] += 1
        step_size = visits[state, action] ** -0.8
        q[state, action] += step_size * (reward + GAMMA * q[after].max() * (not ended) - q[state, action])
        state = after
    if episode in checkpoints:
        errors.append(np.sqrt(np.average((q - true_q) ** 2, weights=visits)))
        win_rates.append(100 * agents.evaluate(env.policy(q)).win_rate)
print(f"Q-learning wins {win_rates[-1]:.3f}% after {episodes:,} episodes, and its Q is off by {errors[-1]:.3f}")
print(f"Perfect play, which sees the whole observation, wins {agents.evaluate('best', rules=env.rules).win_rate:.3%}")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
left.loglog(checkpoints, errors)
left.set(xlabel="episodes", ylabel="root mean square error of Q, by visits", title="Q-learning's error")
right.semilogx(checkpoints, win_rates, label="Q-learning")
right.axhline(100 * optimum, color="black", linestyle="--", label="value iteration")
right.set(xlabel="episodes", ylabel="exact win rate (%)", title="Its greedy policy")
right.legend()
figure.savefig("q-learning.png", dpi=150)
