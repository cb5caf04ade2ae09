"""`tuned`: the best list of `informed` cutoffs that a search finds, one for each number of survivors.

First each cutoff is set to lose fewest rounds with that many survivors. Then, where win rates are exact and
quick, single cutoffs are moved up or down for as long as that wins more games.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from agents.exact.round import Floats
from agents.exact.solver import Solver
from agents.exact.visits import safety_gains
from agents.policies.baselines import CUTOFFS, with_cutoffs
from agents.policies.lineups import kind_of_lineup, members
from chase_env import CardRule, Field, decode
from chase_env.environments.batch import Batch
from chase_env.game import chance
from chase_env.game.rules import KING
from chase_env.game.staging import read_stage
from chase_env.players.policy import chart_of
from chase_env.players.seating import Roster

SEED = 2**40  # Not one that agents are scored on, or the search would fit the very deals.
TABLES = 4096
COUNTED_DEALS = 8 * TABLES  # For each number of survivors.
PLAYED_DECISIONS = 60_000_000  # In all. Opponents that are not charts get a tenth.
IMPROVEMENT = 1e-12

_found: WeakKeyDictionary[Solver, list[int]] = WeakKeyDictionary()


def tuned(solver: Solver) -> CardRule:
    """Its attribute `plays` is the spec that it stands for."""
    if solver not in _found:
        cutoffs = []
        for survivors in range(2, solver.rules.players + 1):
            solver.progress("Tuning the cutoffs", (survivors - 2) / solver.rules.players)
            cutoffs.append(int(np.argmax(np.cumsum(_gains_by_card(solver, survivors)))))
        if not solver.is_field and not solver.way.needs_a_pass_a_state and solver.way.unasked.allows(solver.rules):
            cutoffs = _climb(solver, cutoffs)
        while len(cutoffs) > 1 and cutoffs[-1] == cutoffs[-2]:
            cutoffs.pop()
        _found[solver] = cutoffs
    policy = with_cutoffs("informed", _found[solver])
    policy.plays, policy.name = policy.name, "tuned"  # type: ignore[attr-defined]
    return policy


def _gains_by_card(solver: Solver, survivors: int) -> Floats:
    """The counters that swapping each card saves, over first turns at which the player is not already safe."""
    rules, opponents = replace(solver.rules, players=survivors), solver.opponents
    if kind_of_lineup(opponents) == "seats" and survivors < solver.rules.players:
        opponents = Field(members(opponents))  # Any of them may be left.
    counter = Solver(rules, members(opponents)[0]) if solver.risks_are_at_hand else None
    decisions = PLAYED_DECISIONS // (1 if all(chart_of(one) is not None for one in members(opponents)) else 10)
    deals = COUNTED_DEALS if counter else decisions // (2 * solver.rules.players**2)
    # A vector environment of this many tables would be compiled anew for each number of survivors.
    batch, stage = Batch(rules, TABLES, Roster(survivors, opponents), "counter", restarts=True), read_stage(rules)
    gains = np.zeros(KING + 1)
    for seed in range(SEED, SEED + max(1, min(deals // TABLES, 32))):
        keys = chance.new_keys(np.random.default_rng(seed), TABLES)
        observations = batch.start(keys, stage)
        if counter:
            gain = safety_gains(counter, observations)
        else:  # Each deal is played both ways.
            batch.play(np.ones(TABLES))
            gain = batch.ledger.rewards.copy()
            batch.start(keys, stage)
            batch.play(np.zeros(TABLES))
            gain -= batch.ledger.rewards
        view = decode(observations)
        gains += np.bincount(view.card, gain * ~((view.lowest_given > 0) & (view.card > view.lowest_given)), KING + 1)
    return gains


def _climb(solver: Solver, cutoffs: list[int]) -> list[int]:
    while True:
        moves = [(place, cutoff + step) for place, cutoff in enumerate(cutoffs) for step in (-1, 1)]
        lists = [cutoffs] + [[*cutoffs[:at], cutoff, *cutoffs[at + 1 :]] for at, cutoff in moves if cutoff in CUTOFFS]
        rates = solver.win_rates([with_cutoffs("informed", one) for one in lists])
        if max(rates) < rates[0] + IMPROVEMENT:
            return cutoffs
        cutoffs = lists[int(np.argmax(rates))]
