"""Scoring methods at one table. A run that holds no policy has the score that it recorded there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agents.comparing.methods import Method, agents_of
from agents.naming import option
from agents.policies.agent import Agent
from agents.recording.matching import points_against
from agents.runs.record import Record
from agents.scoring.headroom import HeadroomScale
from agents.scoring.intervals import difference_of
from agents.scoring.leads import lead
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison, Point, Result, Score, result_at
from agents.scoring.seeds import lead_over_seeds, score_over_seeds
from chase_env.errors import InputError


class Scored(NamedTuple):
    """A method at one table, with an entry in each list for each of its seeds."""

    method: Method
    agents: list[Agent]  # As they were seated.
    scores: list[Score]

    @property
    def score(self) -> Score:
        return self.scores[0] if len(self.scores) == 1 else score_over_seeds(self.scores)

    def curves(self, scorer: Scorer) -> list[list[Point]]:
        """Return each run's curve against the table's opponents. It is empty if the run has none."""
        runs = zip(self.method.agents, self.method.records, strict=False)
        return [points_against(agent.spec.path, record, scorer) for agent, record in runs if agent.spec]

    def results(self, scale: HeadroomScale) -> list[Result]:
        """Return each seed's score with its headroom."""
        if not self.method.records or not any(agent.only_has_a_score for agent in self.agents):
            return list(map(scale.result, self.agents, self.scores))
        results = []
        for agent, score, curve in zip(self.agents, self.scores, self.curves(scale.scorer), strict=True):
            if agent.only_has_a_score:
                recorded = result_at(curve[-1], agent.name, scale.yardsticks)
                results.append(replace(recorded, vs=scale.scorer.lineup.name))
            else:
                results.append(scale.result(agent, score))
        return results


def score_methods(methods: Sequence[Method], scorer: Scorer) -> list[Scored]:
    """Score every seed of each method. `eval`, `compare`, `tournament`, `report` and `sweep` all do so here."""
    scores = {}
    for method in methods:  # Recorded scores come first, so that a run that has none is refused before any work.
        for agent, record in zip(method.agents, method.records, strict=False):
            if agent.only_has_a_score:
                scores[agent] = _recorded_score(agent, record, scorer)
    playing = [agent for agent in agents_of(methods) if agent not in scores]
    seated = dict(zip(playing, scorer.seat_all(playing), strict=True))
    scores.update(zip(seated, scorer.scores(list(seated.values())), strict=True))

    scored = []
    for method in methods:
        agents = [seated.get(agent, agent) for agent in method.agents]
        scored.append(Scored(method=method, agents=agents, scores=[scores[agent] for agent in method.agents]))
    return scored


def _recorded_score(run: Agent, record: Record, scorer: Scorer) -> Score:
    """Return the last score of a run without a policy. Raise InputError unless it answers the question asked now."""
    effort = scorer.plan.effort
    curve = points_against(run.spec.path, record, scorer) if run.spec else []
    unmet = []  # The arguments that would need the policy to play again.
    if effort.position is not None:
        unmet.append("position")
    if effort.games is not None:
        unmet.append("games")
    if effort.precision is not None and curve and (interval := curve[-1].score.interval):
        low, high = interval
        if high - low > 2 * effort.precision:
            unmet.append("precision")
    if run.greedy:
        unmet.append("greedy")
    if not curve or unmet:
        asked = "".join(f", with that {option(name)}" for name in unmet)
        raise InputError(
            f"{run.name} cannot take a seat: {run.why_no_seat}; "
            f"and it recorded no score against {scorer.lineup.name} at {scorer.rules}{asked}"
        )
    return replace(curve[-1].score, vs=scorer.lineup.name, rules=scorer.rules)


def lead_of(first: Method, second: Method, scorer: Scorer, are_lists: Sequence[bool] = (False, False)) -> Comparison:
    """Compare two methods over their seeds, or two agents on the same deals.

    `are_lists` says which of the two the user gave as a list. A list of one run counts as a method too.
    """
    first_has_seeds = are_lists[0] or len(first.agents) > 1
    second_has_seeds = are_lists[1] or len(second.agents) > 1
    has_a_recorded_score = any(side.records and side.agents[0].only_has_a_score for side in (first, second))
    if not first_has_seeds and not second_has_seeds and not has_a_recorded_score:
        return lead(scorer, *scorer.seat_all(first.agents + second.agents))
    first_scored, second_scored = score_methods([first, second], scorer)
    if not first_has_seeds and not second_has_seeds:
        return difference_of(first_scored.score, second_scored.score)
    return lead_over_seeds(
        first_scored.scores if first_has_seeds else first_scored.score,
        second_scored.scores if second_has_seeds else second_scored.score,
    )
