"""What a policy does at the kinds of turn that a player would name, and where that costs it most."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from agents.exact.cells import trade_of
from agents.exact.lines import Integers
from agents.exact.round import Floats
from agents.exact.visits import Visits, exact_visits
from agents.policies.agent import Agent
from agents.scoring.plan import ScoringPlan, games_for
from agents.scoring.regret import watch
from agents.scoring.scorer import Scorer
from agents.text import ordinal
from chase_env.game.rules import KING
from chase_env.rendering.narration import a_card

# The panels of a strategy map, one for each of the cells' trades.
PANELS = (
    "You hold the card that you were dealt",
    "You gave away a higher card than you hold",
    "You hold the rank that you gave away",
    "You gave away a lower card than you hold",
)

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
    in_wins: bool  # Whether the loss is in win rate.
    against_a_field: bool = False

    @property
    def description(self) -> str:
        order = "the dealer and last" if self.position == self.survivors - 1 else ordinal(self.position + 1)
        place = f"{order} of {self.survivors} to act"
        trade = f"after giving away {a_card(self.lowest_given)}" if self.lowest_given else "and nobody traded with me"
        text = f"I hold {a_card(self.card)}, {place}, {trade}"
        if self.share < 0.995:
            if self.against_a_field:
                reasons = "the hidden seating and the play so far favour"
            elif self.in_wins:
                reasons = "the counters and earlier play favour"
            else:
                reasons = "the earlier play favours"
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
    """An agent's strategy map and its mistakes.

    The map's arrays are [panel, row, card - 1], with NaN where the agent met no turn. The rows are the positions of a
    full table and then, if that has over two players, the two positions of a round between the last two.
    """

    swap_rates: Floats
    missed_swaps: Floats  # The share of the turns at which it passes, though the ceiling finds a swap better.
    needless_swaps: Floats  # The share at which it swaps, though the ceiling finds a pass better.
    mistakes: list[Mistake] | None  # Costliest first. None where there is no ceiling.
    sampled: bool  # Whether it comes from sampled games. If not, a turn that was not met never arises.


def survey(scorer: Scorer, agent: Agent) -> Survey:
    """Follow the agent's turns, and add up what it does at each kind and what that costs."""
    agent = scorer.as_scored(agent)
    plan = scorer.plan
    players = scorer.rules.players
    # Beside myopic, `best` runs risks on purpose, and those are no mistakes.
    can_err = plan.ceiling is not None and not plan.plays_perfectly(agent)
    rows = players + 2 if players > 2 else players
    map_totals = np.zeros((4, len(PANELS), rows, KING))
    mistake_totals = np.zeros((3, KING + 1, KING + 1, players, players + 1, 2) if can_err else 0)
    for visits in visits_of(scorer, agent):
        turns = visits.turns
        row = np.where(turns.survivors == players, turns.position, players + turns.position)
        mapped = visits.frequency * np.isin(turns.survivors, (2, players))
        gain = visits.gain if can_err else 0
        _add(
            map_totals,
            (trade_of(turns), np.minimum(row, rows - 1), turns.card - 1),
            mapped,
            mapped * visits.swap,
            mapped * (1 - visits.swap) * (gain > NEGLIGIBLE),
            mapped * visits.swap * (gain < -NEGLIGIBLE),
        )
        if can_err:
            cells = (turns.card, turns.lowest_given, turns.position, turns.survivors, visits.gain > 0)
            _add(mistake_totals, cells, visits.frequency, visits.frequency * visits.swap, visits.loss)

    mistakes: list[Mistake] | None = None
    if plan.ceiling is not None:
        mistakes = _mistakes(mistake_totals, plan) if can_err else []
    with np.errstate(invalid="ignore"):
        swap_rates, missed_swaps, needless_swaps = map_totals[1:] / map_totals[0]
    return Survey(
        swap_rates=swap_rates,
        missed_swaps=missed_swaps,
        needless_swaps=needless_swaps,
        mistakes=mistakes,
        sampled=not are_visits_exact(scorer, agent),
    )


def are_visits_exact(scorer: Scorer, agent: Agent) -> bool:
    plan = scorer.plan
    is_affordable = plan.any_policy_is_exact and (plan.seatings == 1 or plan.charts_are_quick)
    return plan.ceiling is plan.perfect and is_affordable and not agent.why_only_games


def visits_of(scorer: Scorer, agent: Agent) -> Iterator[Visits]:
    """Yield the agent's turns: all that it can meet if that is affordable, and else those of sampled games."""
    plan = scorer.plan
    if not are_visits_exact(scorer, agent):
        games = min(games_for(plan.rules, SAMPLED_DECISIONS), plan.sampled_games(agent))
        judge = scorer.judge(plan.ceiling) if plan.ceiling else None
        yield watch(agent, judge, scorer.lineup, plan, range(games)).visits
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


def _mistakes(totals: Floats, plan: ScoringPlan) -> list[Mistake]:
    frequency, swaps, loss = totals
    mistakes = []
    for card, given, position, survivors, best_swaps in np.argwhere(loss > NEGLIGIBLE).tolist():
        cell = card, given, position, survivors, best_swaps
        mistake = Mistake(
            card=card,
            lowest_given=given,
            position=position,
            survivors=survivors,
            best_swaps=bool(best_swaps),
            share=frequency[cell] / frequency[card, given, position, survivors].sum(),
            swap=swaps[cell] / frequency[cell],
            loss=loss[cell],
            in_wins=plan.ceiling is plan.perfect,
            against_a_field=plan.seatings > 1,
        )
        mistakes.append(mistake)
    return sorted(mistakes, key=lambda mistake: -mistake.loss)
