"""How far simple rules and PPO stay from perfect play, at three tables. It takes a few minutes.

Usage: python examples/when_learning_pays.py [STEPS]
"""

import sys
import tempfile

import agents
from chase_env import Rules

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
TABLES = [
    (Rules(players=5, counters=3), "threshold:6"),
    (Rules(players=3, counters=10), "threshold:9"),
    (Rules(players=3, counters=10), ["threshold:9", "pass"]),
]


def ppo_win_rate(rules, opponents, reward):
    with tempfile.TemporaryDirectory() as out:
        run = agents.train(out, agents.Settings(vs=opponents, reward=reward, steps=STEPS), rules)
    return run.results[0].score.win_rate


print("| table | perfect play | the best threshold | `tuned` | `myopic` | PPO, `counter` | PPO, `win` |")
print("|---|---|---|---|---|---|---|")
for rules, opponents in TABLES:
    key = agents.AnswerKey(rules, opponents)
    win_rates = [
        max(key.win_rates([f"threshold:{cutoff}" for cutoff in range(14)])),
        key.win_rate("tuned"),
        key.win_rate("myopic"),
        ppo_win_rate(rules, opponents, "counter"),
        ppo_win_rate(rules, opponents, "win"),
    ]
    gaps = [f"{100 * (key.optimum() - win_rate):.2f}" for win_rate in win_rates]
    names = opponents if isinstance(opponents, str) else "` and `".join(opponents)
    print(f"| {rules}, against `{names}` | {key.optimum():.2%} | {' | '.join(gaps)} |", flush=True)
