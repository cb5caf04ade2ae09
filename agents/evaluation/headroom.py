"""Reading a win rate beside others: the scale from the best threshold to the ceiling, with `tuned` on it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from agents.evaluation import intervals
from agents.evaluation.comparing import paired_lead
from agents.evaluation.scores import Comparison, Headroom, Result, Score, Yardsticks
from agents.evaluation.table import Table
from agents.policies.agent import Agent
from agents.policies.baselines import CUTOFFS, WITH_CUTOFF

FINALISTS = 4  # Where thresholds are sampled, all get a short trial, and this many get a full one.


class Scale:
    """Nobody asks for the yardsticks' own scores, so they must be quick."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.thresholds = family("threshold")

    def results(self, agents: Sequence[Agent]) -> list[Result]:
        return [self.result(agent, score) for agent, score in zip(agents, self.table.scores(agents), strict=True)]

    def result(self, agent: Agent, score: Score) -> Result:
        """Add the headroom. It follows from the score if the ceiling is exact, and else from the same deals."""
        table, plan = self.table, self.table.plan
        ceiling, headroom = plan.ceiling, None
        # `best` has been solved if it is the agent, so it is its own ceiling. That changes no other agent's.
        if plan.plays_perfectly(agent) and ceiling != plan.perfect and (plan.games is None or plan.has_quick_risks):
            ceiling, headroom = plan.perfect, Headroom(1.0, score.interval and (1.0, 1.0))
        elif plan.samples_regret:
            share, *ends = map(self.yardsticks.headroom, (score.win_rate, *(score.interval or ())))
            headroom = None if share is None else Headroom(share, tuple(ends) or None)  # type: ignore[arg-type]
        elif ceiling:
            three = agent, self._ranked_thresholds[1], table.solved(ceiling)
            headroom = intervals.paired_headroom(*(table.outcomes(one, plan.yardstick_games(agent)) for one in three))
        return Result(agent.name, table.lineup.name, score, headroom, ceiling)

    def lead_over_tuned(self, agent: Agent) -> Comparison | None:
        """Only where the agent's own interval is wide, and `best` cannot narrow it."""
        plan = self.table.plan
        if plan.is_exact(agent) or plan.solves_best or (plan.games and plan.any_policy_is_exact):
            return None
        return paired_lead(self.table, agent, self.table.solved("tuned"), plan.yardstick_games(agent))

    @cached_property
    def yardsticks(self) -> Yardsticks:
        (scores, threshold), table, ceiling = self._ranked_thresholds, self.table, None
        if name := table.plan.ceiling:
            is_best = name == table.plan.perfect
            ceiling = Score(table.optimum(table.plan.position)) if is_best else self._quick([table.solved(name)])[0]
        return Yardsticks(threshold.name, scores[threshold], name, ceiling)

    @cached_property
    def tuned(self) -> Result:
        agent = self.table.solved("tuned")
        return replace(self.result(agent, self._quick([agent])[0]), agent=agent.label)

    @property
    def threshold_scores(self) -> list[Score]:
        """By cutoff."""
        return list(self._ranked_thresholds[0].values())

    @cached_property
    def _ranked_thresholds(self) -> tuple[dict[Agent, Score], Agent]:
        """Each threshold's score, and the best threshold. Without an optimum, sampling is the quicker way to rank."""
        agents, scores = self.thresholds, {}
        finalists = agents
        if not self.table.plan.solves_best:
            games = max(self.table.plan.yardstick_games() // 10, 100)
            scores = {agent: count_briefly(self.table, agent, games) for agent in agents}
            finalists = sorted(agents, key=lambda agent: -scores[agent].win_rate)[:FINALISTS]
        scores |= zip(finalists, self._quick(finalists), strict=True)
        return scores, max(sorted(finalists, key=agents.index), key=lambda agent: scores[agent].win_rate)

    def _quick(self, agents: Sequence[Agent]) -> list[Score]:
        """Exact beside an optimum, and else a bounded sample."""
        table = self.table
        if not table.plan.solves_best:
            return [count_briefly(table, agent, table.plan.yardstick_games()) for agent in agents]
        rates = table.win_rates(agents, table.plan.position)
        return [table.labelled(agent, Score(rate)) for agent, rate in zip(agents, rates, strict=True)]


def reading_yardsticks(table: Table) -> list[Agent]:
    """What an agent that remembers is shown beside: `memoryless` and `bayes`, where they take under a minute or so."""
    plan = table.plan
    is_quick = plan.ceiling == "oracle" and plan.is_small and plan.opponents != "policies"
    return [table.solved(word) for word in ("memoryless", "bayes") if is_quick and not plan.why_not_solved(word)]


def family(word: str) -> list[Agent]:
    """The baselines of one word, such as "threshold", by cutoff."""
    return [Agent(f"{word}:{cutoff}", WITH_CUTOFF[word](cutoff)) for cutoff in CUTOFFS]


def count_briefly(table: Table, agent: Agent, games: int) -> Score:
    wins = float(intervals.SHARES[table.outcomes(agent, games)].sum())
    return table.labelled(agent, intervals.wilson_score(wins, games))
