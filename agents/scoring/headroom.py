"""Reading a win rate beside others: the scale from the best threshold to the ceiling, with `tuned` on it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from agents.baselines.charts import each_cutoff
from agents.baselines.thresholds import threshold
from agents.policies.agent import Agent
from agents.scoring import intervals
from agents.scoring.builtins import BAYES, MEMORYLESS, ORACLE, TUNED
from agents.scoring.leads import paired_lead
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison, Headroom, Result, Score, Yardsticks

FINALISTS = 4  # Where thresholds are sampled, all get a short trial, and this many get a full one.


class HeadroomScale:
    """Sets win rates beside the best threshold's and the ceiling's.

    Those two are the *yardsticks*. The user did not ask for their scores, so they are found in the quickest way.
    """

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.thresholds = each_cutoff(threshold)

    def results(self, agents: Sequence[Agent]) -> list[Result]:
        return [self.result(agent, score) for agent, score in zip(agents, self.scorer.scores(agents), strict=True)]

    def result(self, agent: Agent, score: Score) -> Result:
        """Add its headroom to an agent's score.

        If the ceiling is exact, the headroom follows from the score. Otherwise the agent and both yardsticks play the
        same deals.
        """
        scorer = self.scorer
        plan = self.scorer.plan
        ceiling = plan.ceiling
        headroom = None
        # `best` has been solved if it is the agent, so it is its own ceiling. That changes no other agent's.
        may_be_its_own_ceiling = plan.effort.games is None or plan.has_quick_risks
        if plan.plays_perfectly(agent) and ceiling is not plan.perfect and may_be_its_own_ceiling:
            ceiling = plan.perfect
            headroom = Headroom(1.0, (1.0, 1.0) if score.interval else None)
        elif plan.samples_regret:
            headroom = self.yardsticks.headroom_of(score)
        elif ceiling:
            games = plan.yardstick_games(agent)
            _, best_threshold = self._ranked_thresholds
            ceiling_agent = scorer.solved(ceiling)
            headroom = intervals.paired_headroom(
                agent=scorer.outcomes(agent, games),
                threshold=scorer.outcomes(best_threshold, games),
                ceiling=scorer.outcomes(ceiling_agent, games),
            )
        return Result(
            agent=agent.name,
            vs=scorer.lineup.name,
            score=score,
            headroom=headroom,
            ceiling=ceiling.word if ceiling else None,
        )

    def lead_over_tuned(self, agent: Agent) -> Comparison | None:
        """Compare the agent with `tuned` on the same deals, if its own interval is wide and `best` cannot narrow it."""
        plan = self.scorer.plan
        if plan.is_exact(agent) or plan.solves_best or (plan.effort.games and plan.any_policy_is_exact):
            return None
        return paired_lead(self.scorer, agent, self.scorer.solved(TUNED), plan.yardstick_games(agent))

    @cached_property
    def yardsticks(self) -> Yardsticks:
        scores, best_threshold = self._ranked_thresholds
        plan = self.scorer.plan
        if plan.ceiling is None:
            return Yardsticks(best_threshold.name, scores[best_threshold], None, None)
        if plan.ceiling.is_perfect:
            ceiling = Score(self.scorer.optimum(plan.effort.position))
        else:
            (ceiling,) = self._quick([self.scorer.solved(plan.ceiling)])
        return Yardsticks(best_threshold.name, scores[best_threshold], plan.ceiling.word, ceiling)

    @cached_property
    def tuned(self) -> Result:
        agent = self.scorer.solved(TUNED)
        return replace(self.result(agent, self._quick([agent])[0]), agent=agent.label)

    @property
    def threshold_scores(self) -> list[Score]:
        """Each threshold's score, by cutoff."""
        return list(self._ranked_thresholds[0].values())

    @cached_property
    def _ranked_thresholds(self) -> tuple[dict[Agent, Score], Agent]:
        """Each threshold's score, and the best threshold. Without an optimum, sampling is the quicker way to rank."""
        agents = self.thresholds
        scores = {}
        finalists = agents
        if not self.scorer.plan.solves_best:
            games = max(self.scorer.plan.yardstick_games() // 10, 100)
            scores = {agent: count_briefly(self.scorer, agent, games) for agent in agents}
            finalists = sorted(agents, key=lambda agent: -scores[agent].win_rate)[:FINALISTS]
        scores |= zip(finalists, self._quick(finalists), strict=True)
        by_cutoff = sorted(finalists, key=agents.index)  # So that the lower cutoff wins a tie.
        return scores, max(by_cutoff, key=lambda agent: scores[agent].win_rate)

    def _quick(self, agents: Sequence[Agent]) -> list[Score]:
        """Score yardsticks: exactly if the optimum is solved for, and else by a bounded sample."""
        scorer = self.scorer
        if not scorer.plan.solves_best:
            return [count_briefly(scorer, agent, scorer.plan.yardstick_games()) for agent in agents]
        rates = scorer.win_rates(agents, scorer.plan.effort.position)
        return [scorer.labelled(agent, Score(rate)) for agent, rate in zip(agents, rates, strict=True)]


def reading_yardsticks(scorer: Scorer) -> list[Agent]:
    """Make what an agent that remembers is shown beside: `memoryless` and `bayes`, where they take under a minute."""
    plan = scorer.plan
    is_quick = plan.ceiling is ORACLE and plan.is_small and plan.opponents != "policies"
    return [scorer.solved(builtin) for builtin in (MEMORYLESS, BAYES) if is_quick and plan.can_make(builtin)]


def count_briefly(scorer: Scorer, agent: Agent, games: int) -> Score:
    wins = float(intervals.SHARES[scorer.outcomes(agent, games)].sum())
    return scorer.labelled(agent, intervals.wilson_score(wins, games))
