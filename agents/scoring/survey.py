"""What a policy does at the kinds of turn that a player would name, and where that costs it most."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from agents.exact.lines import Integers
from agents.exact.overlay import trade_of
from agents.exact.round import Floats
from agents.exact.visits import Visits, exact_visits
from agents.policies.agent import Agent
from agents.scoring.plan import games_for
from agents.scoring.regret import watch
from agents.scoring.scorer import Scorer
from agents.text import ordinal
from chase_env.game.rules import KING
from chase_env.rendering.narration import a_card

# The panels of a strategy map. A card of the same rank saves nobody, so it counts as lower.
PANELS = ("Nobody traded with me", "I was handed a lower card", "I was handed a higher card")

SAMPLED_DECISIONS = 6_000_000
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Mistake:
    """All the turns with this card, trade and position in which the ceiling takes one action."""

    card: int
    lowest_given: int
    position: int
    survivors: int
    best_swaps: bool
    share: float  # Their share of all turns with this card, trade and position.
    swap: float  # How often the policy swaps in them.
    loss: float  # What it loses there: win rate, or without `best`, counters in a game.
    in_wins: bool
    against_a_field: bool = False

    @property
    def description(self) -> str:
        order = "the dealer and last" if self.position == self.survivors - 1 else ordinal(self.position + 1)
        place = f"{order} of {self.survivors} to act"
        trade = f"after giving away {a_card(self.lowest_given)}" if self.lowest_given else "and nobody traded with me"
        text = f"I hold {a_card(self.card)}, {place}, {trade}"
        if self.share < 0.995:
            reasons = "the counters and earlier play favour" if self.in_wins else "the earlier play favours"
            reasons = "the hidden seating and the play so far favour" if self.against_a_field else reasons
            text += f" (the {self.share:.0%} of such turns where {reasons} a {self.best})"
        return text

    @property
    def best(self) -> str:
        return "swap" if self.best_swaps else "pass"

    @property
    def does(self) -> str:
        action, rate = ("passes", 1 - self.swap) if self.best_swaps else ("swaps", self.swap)
        return f"always {action}" if rate > 0.9995 else f"{action} {rate:.1%} of the time"

    def record(self) -> dict[str, Any]:
        words = {"situation": self.description, "does": self.does, "best": self.best}
        wins, counters = (float(self.loss), None) if self.in_wins else (None, float(self.loss))
        cell = {name: getattr(self, name) for name in ("card", "lowest_given", "position", "survivors")}
        return words | {"win_rate_lost": wins, "counters_lost": counters} | cell


@dataclass(frozen=True)
class Survey:
    # [panel, position, card - 1]: the chance of a swap; NaN if it was not met. The positions are those of a full
    # table, and then, if that is a larger one, those of the round between the last two players.
    swap_rates: Floats
    mistakes: list[Mistake] | None  # Costliest first. None where there is no answer key.
    sampled: bool  # Whether it comes from sampled games. If not, a turn that was not met never arises.


def survey(scorer: Scorer, agent: Agent) -> Survey:
    agent = scorer.as_scored(agent)
    plan = scorer.plan
    players = scorer.rules.players
    priced = plan.ceiling is not None
    in_wins = plan.ceiling is plan.perfect
    map_shape = (len(PANELS), players + 2 * (players > 2), KING)
    mistake_shape = (KING + 1, KING + 1, players, players + 1, 2)
    swaps = np.zeros((2, *map_shape))
    totals = np.zeros((3, *mistake_shape) if priced else 0)
    for visits in visits_of(scorer, agent):
        view = visits.turns
        mapped = visits.frequency * np.isin(view.survivors, (2, players))
        row = view.position + players * (view.survivors == 2) * (players > 2)
        _add(swaps, (trade_of(view), row, view.card - 1), mapped, mapped * visits.swap)
        if priced:
            cells = (view.card, view.lowest_given, view.position, view.survivors, visits.gain > 0)
            _add(totals, cells, visits.frequency, visits.frequency * visits.swap, visits.loss)
    # Beside myopic, `best` runs risks on purpose, and those are no mistakes.
    mistakes = [] if plan.plays_perfectly(agent) else _mistakes(totals, in_wins) if priced else None
    if mistakes and plan.seatings > 1:
        mistakes = [replace(mistake, against_a_field=True) for mistake in mistakes]
    with np.errstate(invalid="ignore"):
        return Survey(swaps[1] / swaps[0], mistakes, not are_visits_exact(scorer, agent))


def are_visits_exact(scorer: Scorer, agent: Agent) -> bool:
    plan = scorer.plan
    is_affordable = plan.any_policy_is_exact and (plan.seatings == 1 or plan.charts_are_quick)
    return plan.ceiling is plan.perfect and is_affordable and not agent.why_only_games


def visits_of(scorer: Scorer, agent: Agent) -> Iterator[Visits]:
    """Yield the agent's turns: all that it can meet if that is affordable, and else those of sampled games."""
    plan = scorer.plan
    if not are_visits_exact(scorer, agent):
        games = min(games_for(plan.rules, SAMPLED_DECISIONS), plan.sampled_games(agent))
        yield watch(
            agent, scorer.judge(plan.ceiling) if plan.ceiling else None, scorer.lineup, plan, range(games)
        ).visits
        return
    for chance, solver in scorer.seatings.each():
        for visits in exact_visits(solver, solver.best if plan.plays_perfectly(agent) else agent.policy):
            yield visits._replace(frequency=chance * visits.frequency)


def _add(totals: Floats, cells: tuple[Any, ...], *amounts: Floats) -> None:
    for total, amount in zip(totals, amounts, strict=True):
        total += sum_by_cell(np.ravel_multi_index(cells, total.shape), amount, total.shape)


def sum_by_cell(cells: Integers, amounts: Floats, shape: tuple[int, ...]) -> Floats:
    """Add up each turn's amount in an array of that shape, where `cells` are the turns' flat places."""
    by_turn = amounts.sum(axis=0) if amounts.ndim > cells.ndim else amounts
    return np.bincount(cells.ravel(), by_turn.ravel(), prod(shape)).reshape(shape).astype(np.float64)


def _mistakes(totals: Floats, in_wins: bool) -> list[Mistake]:
    frequency, swaps, loss = totals
    mistakes = []
    for card, given, position, survivors, best_swaps in np.argwhere(loss > NEGLIGIBLE).tolist():
        cell = card, given, position, survivors, best_swaps
        share = frequency[cell] / frequency[cell[:-1]].sum()
        swap = swaps[cell] / frequency[cell]
        mistakes.append(Mistake(card, given, position, survivors, bool(best_swaps), share, swap, loss[cell], in_wins))
    return sorted(mistakes, key=lambda mistake: -mistake.loss)
