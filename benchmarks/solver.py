"""The exact jobs, each in a fresh process, beside OpenSpiel's general tree walk."""

import tempfile

from agents.exact.counter_states import CounterStates
from agents.exact.round import round_of
from benchmarks.measuring import cost_of_code, print_table
from chase_env import Rules

# A tiny game loads the compiled code, so that only the job is timed.
SETUP = """
import contextlib, io
from agents import evaluate, explain, exploitability, load_policy, make_report, true_values
from agents.cli.main import main
from agents.exact.cache import equilibrium
from chase_env import ChaseVectorEnv, Field, Rules, decode
import numpy as np
from agents.policies.network import NetworkPolicy
from chase_env.game.observation import observation_size
def network(players):
    random, widths = np.random.default_rng(0), (observation_size(players), 64, 64, 2)
    return NetworkPolicy([(random.normal(size=(a, b)) / 4, np.zeros(b)) for a, b in zip(widths, widths[1:])], False)
def quietly(command):
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(command.split()) == 0
quietly("eval myopic best --players 2 --games 9")
evaluate("best", network(2), Rules(2, 1)), evaluate(network(2), rules=Rules(2, 1))
"""
SEATS = "['threshold:4', 'informed:6', 'random', 'threshold:8']"
THRESHOLDS = "Field([f'threshold:{cutoff}' for cutoff in range(14)], draw='table')"
JOBS = [
    ("a baseline against a threshold", "evaluate('threshold:7')"),
    ("a network against a threshold", "evaluate(network(5))"),
    ("its lessons", "explain(network(5))"),
    ("a function of one observation against a threshold", "evaluate(lambda obs: int(decode(obs).card <= 7))"),
    ("its report, before drawing", "make_report(lambda obs: int(decode(obs).card <= 7))"),
    ("a network's true values against a threshold", "true_values(network(5))"),
    ("a network's true values against a network", "true_values(network(5), network(5))"),
    ("`best` against a threshold", "evaluate('best')"),
    ("`best` against `informed:6`", "evaluate('best', 'informed:6')"),
    ("`best` against four different baselines", f"evaluate('best', {SEATS})"),
    ("`best` against a network", "exploitability(network(5))"),
    ("a network against a table of any one threshold", f"evaluate(network(5), {THRESHOLDS})"),
    ("`memoryless` against the same", f"evaluate('memoryless', {THRESHOLDS})"),
    ("a network against two thresholds, drawn by seat", "evaluate(network(5), Field(['threshold:4', 'threshold:8']))"),
    ("`equilibrium`", "result = f'{equilibrium(Rules()).exploitability:.6f}'"),
    ("six players: `best` against a threshold", "evaluate('best', rules=Rules(6))"),
    ("six players: a network against a threshold", "evaluate(network(6), rules=Rules(6))"),
    ("six players: `best` against a network", "exploitability(network(6), Rules(6))"),
    ("eight players: `best` against a threshold", "evaluate('best', rules=Rules(8))"),
    ("eight players: a baseline against `informed:6`", "evaluate('threshold:4', 'informed:6', Rules(8))"),
    ("ten players: a baseline against a threshold", "evaluate('threshold:4', rules=Rules(10))"),
    ("ten players: `best` against a threshold", "evaluate('best', rules=Rules(10))"),
    ("twelve players: `eval.py myopic tuned`", "quietly('eval myopic tuned --players 12')"),
    ("51 players: `myopic` answers 100,000 turns", "load_policy('myopic', Rules(51)).swap_probability(turns)"),
]
TURNS = """
env = ChaseVectorEnv(1000, players=51)
turns = [env.reset(seed=0)[0]]
for _ in range(99):
    turns.append(env.step(decode(turns[-1]).card <= 4)[0])
turns = np.concatenate(turns)
"""
PEER_SETUP = "import pyspiel; game = pyspiel.load_game('leduc_poker'); policy = pyspiel.UniformRandomPolicy(game)"
LEDUC_SITUATIONS = 936


def main() -> None:
    costs = {}

    def rows():
        with tempfile.TemporaryDirectory() as cache:
            cost_of_code(SETUP, "exploitability(network(5))")  # Compiles.
            for name, work in JOBS:
                cost = costs[name] = cost_of_code(SETUP + TURNS * ("turns" in work), work, CHASE_CACHE=cache)
                label = f"{name}, to an exploitability of {cost.result}" if cost.result else name
                yield label, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}"

    print_table(["job", "seconds", "peak MB"], rows())
    peer = LEDUC_SITUATIONS / cost_of_code(PEER_SETUP, "pyspiel.nash_conv(game, policy)").seconds
    states = CounterStates(Rules()).counts
    situations = sum(count * round_of(Rules(), alive, history=True).situations.count for alive, count in states.items())
    ours = situations / costs["`best` against a network"].seconds
    print(
        f"\nExploitability, in information sets a second: ours {ours:,.0f}, OpenSpiel's `nash_conv` on Leduc", end=" "
    )
    print(f"{peer:,.0f}; ratio {ours / peer:,.0f}.")
