"""Fictitious play at Le Her: each new member of a population is the best response to all the earlier ones.

The population's mixture tends to an equilibrium, so its exploitability falls.

Usage: python examples/fictitious_play.py [MEMBERS]
"""

import sys

import matplotlib.pyplot as plt

import agents
from chase_env import Field, Rules

rules = Rules.from_preset("le_her")
members = int(sys.argv[1]) if len(sys.argv) > 1 else 30

population = [agents.load_policy("random")]
exploitability = []
while len(population) <= members:
    # Later members answer a better mixture, so they weigh more. With equal weights, this is Brown's original method.
    mixture = Field(population, weights=range(1, len(population) + 1))
    key = agents.AnswerKey(rules, mixture)

    # Le Her has one round, so there is nothing to remember, and `memoryless` is the exact best response.
    response = key.memoryless
    exploitability.append(key.win_rate(response) - 1 / rules.players)
    print(f"{len(population):3} members: exploitability {exploitability[-1]:.5f}")
    population.append(response)

figure, axes = plt.subplots(layout="constrained")
axes.plot(range(1, members + 1), exploitability, marker=".", label="the population's mixture")
axes.axhline(agents.exploitability("threshold:7", rules), color="grey", linestyle=":", label="threshold:7")
axes.set(xlabel="members", ylabel="exploitability", yscale="log", title="Fictitious play at Le Her")
axes.legend()
figure.savefig("fictitious-play.png")
print("Wrote fictitious-play.png")
