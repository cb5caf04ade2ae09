"""Three Q-learners, one for each seat, learn from each other in PettingZoo's usual loop. It needs only NumPy.

Usage: python examples/independent_q.py [GAMES]
"""

import sys

import numpy as np

import agents
import chase_env

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 30_000
EXPLORATION = 0.3
DISCOUNT = 0.2  # Each round is dealt afresh, so later rounds mostly add noise.
rules = chase_env.Rules(players=3)


def state_of(observation):
    """Notice my card, how many play after me, and whether I hold a higher card than one that I gave away."""
    view = chase_env.decode(observation)
    given = view.lowest_given
    card = view.card
    return card, view.after, 1 * ((given > 0) & (card > given))


env = chase_env.env(rules=rules, reward="counter")
values = {seat: np.zeros((14, 3, 2, 2)) for seat in env.possible_agents}  # Q, by state and action.
tries = {seat: np.zeros((14, 3, 2, 2)) for seat in env.possible_agents}
random = np.random.default_rng(0)

for game in range(GAMES):
    env.reset(seed=game)
    last_turn = {}  # Each seat's latest state and action, which still wait for their reward.
    for seat in env.agent_iter():
        # This reward is all that the seat has earned since its own last turn, so it belongs to that turn.
        observation, reward, terminated, _, _ = env.last()
        q = values[seat]
        state = state_of(observation)
        if seat in last_turn:
            turn = last_turn[seat]
            target = reward if terminated else reward + DISCOUNT * q[state].max()
            tries[seat][turn] += 1
            q[turn] += (target - q[turn]) / tries[seat][turn]
        if terminated:
            env.step(None)
        else:
            action = random.integers(2) if random.random() < EXPLORATION else q[state].argmax()
            last_turn[seat] = (*state, action)
            env.step(action)

learners = {seat: agents.as_policy(lambda obs, q=q: q[state_of(obs)], "values") for seat, q in values.items()}
key = agents.AnswerKey(rules, "threshold:6")
best_threshold = max((f"threshold:{cutoff}" for cutoff in range(14)), key=key.win_rate)
print("Exact win rates against two players of threshold:6, whom the learners never met:")
for name, agent in (learners | {name: name for name in (best_threshold, "tuned", "best")}).items():
    print(f"{name:12} {key.win_rate(agent):.2%}")
