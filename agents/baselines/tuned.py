"""`tuned`: the best list of `informed` cutoffs that a search finds, one for each number of survivors.

First each cutoff is set to lose fewest rounds with that many survivors. Then, where win rates are exact and
quick, single cutoffs are moved up or down for as long as that wins more games.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agents.baselines.informed import informed
from agents.baselines.thresholds import CUTOFFS, with_cutoffs
from agents.exact.matchup import Matchup
from agents.exact.round import Floats
from agents.exact.seatings import SeatingSolvers
from agents.exact.solver import Solver
from agents.exact.visits import swap_gains
from agents.policies.lineup import Lineup
from chase_env import CardRule, Rules, decode
from chase_env.environments.batch import Batch
from chase_env.game import chance
from chase_env.game.observation import Observations
from chase_env.game.rules import KING
from chase_env.game.staging import read_stage
from chase_env.players.play import chart_of
from chase_env.players.seating import Roster

SEED = 2**40  # Far from the seeds that agents are scored on, so that the search does not fit those very deals.
TABLES = 4096
COUNTED_DEALS = 8 * TABLES  # The deals for each number of survivors, where risks are counted.
PLAYED_DECISIONS = 60_000_000  # For the whole search. Against opponents that are not charts, it plays a tenth.
IMPROVEMENT = 1e-12


def tune_cutoffs(matchup: Matchup) -> CardRule:
    players = matchup.rules.players
    cutoffs = []
    for survivors in range(2, players + 1):
        matchup.progress("Tuning the cutoffs", (survivors - 2) / players)
        cutoffs.append(int(np.argmax(np.cumsum(_gains_by_card(matchup, survivors)))))
    if matchup.charts_are_quick:
        cutoffs = _climb(matchup.seatings, cutoffs)
    while len(cutoffs) > 1 and cutoffs[-1] == cutoffs[-2]:
        cutoffs.pop()
    return with_cutoffs(informed, cutoffs)


def _gains_by_card(matchup: Matchup, survivors: int) -> Floats:
    """Estimate the counters that swapping each card saves, over first turns at which the player is not already safe."""
    lineup = matchup.lineup
    # Opponents who remember may play only at their own size of table, so there the other seats start with no counters.
    remembers = any(member.why_only_games for member in lineup.members)
    rules = matchup.rules if remembers else replace(matchup.rules, players=survivors)
    if lineup.seating == "seats" and survivors < matchup.rules.players:
        lineup = Lineup("field", lineup.members)  # Any of the seats may be among the survivors.
    if matchup.has_quick_risks:
        opponent = next(iter(lineup.chances())).policy
        myopic = Solver(rules, [opponent] * (survivors - 1)).myopic
        deals = COUNTED_DEALS
    else:
        myopic = None
        are_charts = all(chart_of(member.policy) is not None for member in lineup.members)
        decisions = PLAYED_DECISIONS if are_charts else PLAYED_DECISIONS // 10
        deals = decisions // (2 * matchup.rules.players**2)
    # A plain Batch, because a vector environment of this many tables is compiled anew for each size of table.
    batch = Batch(rules, TABLES, Roster(rules, lineup.policies), "counter", restarts=True)
    gains = np.zeros(KING + 1)
    for seed in range(SEED, SEED + max(1, min(deals // TABLES, 32))):
        keys = chance.new_keys(np.random.default_rng(seed), TABLES)
        observations = _start(batch, keys, rules, survivors)
        if myopic:
            gain = swap_gains(myopic, observations)
        else:  # Each deal is played both ways.
            batch.play(np.ones(TABLES))
            gain = batch.ledger.rewards.copy()
            _start(batch, keys, rules, survivors)
            batch.play(np.zeros(TABLES))
            gain -= batch.ledger.rewards
        view = decode(observations)
        is_safe = (view.lowest_given > 0) & (view.card > view.lowest_given)
        gains += np.bincount(view.card, gain * ~is_safe, KING + 1)
    return gains


def _start(batch: Batch, keys: NDArray[np.uint64], rules: Rules, survivors: int) -> Observations:
    """Start games in which only the first so many seats have counters, and play up to the player's turn."""
    stage = read_stage(rules)
    if survivors == rules.players:
        return batch.start(keys, stage)
    stage.counters[survivors:] = 0
    for dealer in range(survivors):
        batch.deal(keys, stage._replace(dealer=dealer), np.arange(dealer, TABLES, survivors))
    return batch.play(None)


def _climb(seatings: SeatingSolvers, cutoffs: list[int]) -> list[int]:
    """Move one cutoff at a time by one rank, for as long as that raises the exact win rate."""
    while True:
        candidates = [cutoffs]
        for place, cutoff in enumerate(cutoffs):
            for moved in (cutoff - 1, cutoff + 1):
                if moved in CUTOFFS:
                    candidates.append([*cutoffs[:place], moved, *cutoffs[place + 1 :]])
        policies = [with_cutoffs(informed, candidate) for candidate in candidates]
        rates = np.mean(seatings.win_rates(policies), axis=1)
        if max(rates) < rates[0] + IMPROVEMENT:
            return cutoffs
        cutoffs = candidates[int(np.argmax(rates))]
