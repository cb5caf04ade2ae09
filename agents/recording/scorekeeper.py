"""Scoring a policy while it trains. What is scored, and how, follows from the steps and never from the clock."""

from dataclasses import replace

from agents.evaluation.evaluator import Evaluator, exploitability_of
from agents.evaluation.scores import Result
from agents.planning.plan import make_plan
from agents.policies.agent import Agent, Lineup
from agents.progress import Progress, silent
from agents.runs.record import Record


class Scorekeeper:
    """The first evaluator has the run's own opponents. A field also gets one for each of its members."""

    def __init__(self, record: Record, lineup: Lineup) -> None:
        pairs = zip(lineup.members, record.opponents.members, strict=True)
        members = tuple(replace(agent, name=stored.name) for agent, stored in pairs)  # As the run first spelt them.
        lineups = [Lineup(lineup.seating, members)]
        if lineup.seating == "field":
            lineups += {member.name: Lineup("alike", (member,)) for member in members}.values()
        self.evaluators = [Evaluator(make_plan(record.rules, one), one) for one in lineups]
        self._plan = self.evaluators[0].plan
        self._measures_exploitability = record.opponents.seating == "self" and self._plan.is_small
        self._exploitability_at = record.steps_done

    def points(self, agent: Agent, steps: int) -> list[Result]:
        """A quick score from each evaluator, with the exploitability if that is due."""
        gain, is_due = None, steps - self._exploitability_at >= self._plan.exploitability_interval
        if is_due:
            gain, self._exploitability_at = self._exploitability(agent, silent), steps
        return [replace(one.curve_point(agent, seed=steps), exploitability=gain) for one in self.evaluators]

    def closing_scores(self, agent: Agent, steps: int, progress: Progress) -> list[Result]:
        """Nobody asked for these, so past the reach of `best` they count wins, and long games get fewer."""
        gain = self._exploitability(agent, progress)
        results = []
        for evaluator in self.evaluators:
            plan, evaluator.progress = evaluator.plan, progress
            full = plan.closes_fully(agent)
            score = (
                evaluator.scores([agent])[0] if full else evaluator.sample_briefly(agent, plan.yardstick_games(agent))
            )
            needless = evaluator.curve_point(agent, seed=steps).needless_losses if plan.ceiling == "myopic" else None
            result = evaluator.result(agent, score)
            results.append(
                replace(result, yardsticks=evaluator.yardsticks, exploitability=gain, needless_losses=needless)
            )
        return results

    def _exploitability(self, agent: Agent, progress: Progress) -> float | None:
        """In self-play, where that is quick. A sequential agent cannot take the other seats, so it has none."""
        is_measured = self._measures_exploitability and agent.kind != "sequential"
        return exploitability_of(agent, self._plan.rules, progress) if is_measured else None
