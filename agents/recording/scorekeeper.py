"""Scoring a policy while it trains. What is scored, and how, follows from the steps and never from the clock."""

from dataclasses import replace

from agents.evaluation.evaluator import Evaluator, exploitability_of
from agents.evaluation.scores import Result
from agents.planning.plan import make_plan
from agents.policies.agent import Agent, Lineup
from agents.progress import Progress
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
        gain = None
        if self._measures_exploitability and steps - self._exploitability_at >= self._plan.exploitability_interval:
            gain, self._exploitability_at = exploitability_of(agent, self._plan.rules), steps
        return [replace(one.curve_point(agent, seed=steps), exploitability=gain) for one in self.evaluators]

    def closing_scores(self, agent: Agent, steps: int, progress: Progress) -> list[Result]:
        """Nobody asked for these, so they are exact only where that is quick, and long games get a smaller sample."""
        gain = exploitability_of(agent, self._plan.rules, progress) if self._measures_exploitability else None
        results = []
        for evaluator in self.evaluators:
            plan, evaluator.progress = evaluator.plan, progress
            exact = plan.closes_exactly(agent)
            score = evaluator.scores([agent])[0] if exact else evaluator.sample_briefly(agent, plan.yardstick_games)
            needless = evaluator.curve_point(agent, seed=steps).needless_losses if plan.ceiling == "myopic" else None
            result = evaluator.result(agent, score)
            results.append(
                replace(result, yardsticks=evaluator.yardsticks, exploitability=gain, needless_losses=needless)
            )
        return results
