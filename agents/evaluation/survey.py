"""What a policy does in the situations that a player would name, and where that costs it most."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.evaluation.judge import Judge
from agents.evaluation.sampling import games_for, play_games
from agents.exact.round import Floats
from agents.exact.visits import Visits, exact_visits
from chase_env import Policy, decode
from chase_env.narration import a_card
from chase_env.rules import KING

# The panels of a strategy chart. A card of the same rank saves nobody, so it counts as lower.
SITUATIONS = ("Nobody traded with me", "I was handed a lower card", "I was handed a higher card")

SAMPLED_DECISIONS = 2_000_000
NEGLIGIBLE = 1e-9
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Mistake:
    """All the turns with this card, trade and position in which `best` takes one action."""

    card: int
    lowest_given: int
    position: int
    survivors: int
    best_swaps: bool
    share: float  # Of the turns with this card, trade and position; in the rest, `best` does the other.
    swap: float  # How often the policy swaps in them.
    loss: float  # The win rate that it loses there.

    @property
    def situation(self) -> str:
        order = "the dealer and last" if self.position == self.survivors - 1 else ORDINALS[self.position]
        place = f"{order} of {self.survivors} to act"
        trade = f"after giving away {a_card(self.lowest_given)}" if self.lowest_given else "and nobody traded with me"
        text = f"I hold {a_card(self.card)}, {place}, {trade}"
        if self.share < 0.995:
            text += f" (the {self.share:.0%} of such turns where the counters and earlier play favour a {self.best})"
        return text

    @property
    def best(self) -> str:
        return "swap" if self.best_swaps else "pass"

    @property
    def does(self) -> str:
        action, rate = ("passes", 1 - self.swap) if self.best_swaps else ("swaps", self.swap)
        return f"always {action}" if rate > 0.9995 else f"{action} {rate:.1%} of the time"

    def record(self) -> dict[str, Any]:
        words = {"situation": self.situation, "does": self.does, "best": self.best, "win_rate_lost": float(self.loss)}
        return words | {name: getattr(self, name) for name in ("card", "lowest_given", "position", "survivors")}


@dataclass(frozen=True)
class Survey:
    chart: Floats  # [situation, position, card - 1]: the chance of a swap at a full table; NaN if it never arises.
    mistakes: list[Mistake] | None  # Costliest first. None where there is no answer key.


def survey(judge: Judge, policy: Policy) -> Survey:
    players = judge.rules.players
    exact = judge.has_optimum
    chart_shape = (len(SITUATIONS), players, KING)
    mistake_shape = (KING + 1, KING + 1, players, players + 1, 2)
    chart, totals = np.zeros((2, *chart_shape)), np.zeros((3, *mistake_shape) if exact else 0)
    for visits in exact_visits(judge.key, policy) if exact else _sampled_visits(judge, policy):
        view = decode(visits.observations)
        panel = np.where(view.lowest_given == 0, 0, np.where(view.card <= view.lowest_given, 1, 2))
        at_full_table = visits.frequency * (view.survivors == players)
        _add(chart, (panel, view.position, view.card - 1), at_full_table, at_full_table * visits.swap)
        if exact:
            cells = (view.card, view.lowest_given, view.position, view.survivors, visits.gain > 0)
            _add(totals, cells, visits.frequency, visits.frequency * visits.swap, visits.loss)
    with np.errstate(invalid="ignore"):
        return Survey(chart[1] / chart[0], _mistakes(*totals) if exact else None)


def _add(totals: Floats, cells: tuple[np.ndarray, ...], *amounts: Floats) -> None:
    flat = np.ravel_multi_index(cells, totals.shape[1:])
    for total, amount in zip(totals, amounts, strict=True):
        np.add.at(total.reshape(-1), flat, amount)


def _mistakes(frequency: Floats, swaps: Floats, loss: Floats) -> list[Mistake]:
    mistakes = []
    for card, given, position, survivors, best_swaps in np.argwhere(loss > NEGLIGIBLE).tolist():
        cell = card, given, position, survivors, best_swaps
        share, swap = frequency[cell] / frequency[cell[:-1]].sum(), swaps[cell] / frequency[cell]
        mistakes.append(Mistake(card, given, position, survivors, bool(best_swaps), share, swap, loss[cell]))
    return sorted(mistakes, key=lambda mistake: -mistake.loss)


def _sampled_visits(judge: Judge, policy: Policy) -> Iterable[Visits]:
    seen: list[Visits] = []
    games = games_for(judge.rules, SAMPLED_DECISIONS)

    def note(_: object, observations: np.ndarray, swap: Floats) -> None:
        seen.append(Visits(observations, np.full(len(swap), 1 / games), swap, np.zeros(len(swap))))

    play_games(policy, judge.opponents, judge.rules, games, judge.seed, watcher=note)
    return seen
