"""Every number in a report. The figures and the page only show these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.evaluation.evaluator import Evaluator
from agents.evaluation.intervals import across_seeds
from agents.evaluation.scores import Result, Score, Yardsticks, result_at
from agents.evaluation.survey import Survey, survey
from agents.recording.matching import points_against
from agents.report.contenders import Contender, Group
from agents.runs.curve import Point
from chase_env import Rules
from chase_env.errors import InputError


@dataclass(frozen=True)
class ScoredGroup:
    """One agent, or several runs that differ only in their seed."""

    series: str
    members: list[Result]
    curves: list[list[Point]]  # Each member's, against the report's opponents. Empty if it has none.
    mean: Result  # Across the members, under the group's name.
    typical: Result  # The median member, whose play is surveyed.
    survey: Survey | None
    why_no_seat: str | None  # Why there is no survey: the run holds no policy.


@dataclass(frozen=True)
class ReportSection:
    """All the groups at one size of table."""

    rules: Rules
    vs: str
    groups: list[ScoredGroup]
    thresholds: list[Score]
    yardsticks: Yardsticks
    tuned: Result
    ceiling_survey: Survey | None
    why_no_ceiling: str

    def leads(self, result: Result) -> dict[str, float]:
        """The lead over each yardstick. It is taken from the headroom if possible, which has less luck in it."""
        marks, own = self.yardsticks, result.headroom
        if own and marks.ceiling and self.tuned.headroom and result.ceiling == marks.ceiling_name:
            gap = marks.ceiling.win_rate - marks.threshold.win_rate
            shares = {"threshold": 0, "tuned": self.tuned.headroom.share, "ceiling": 1}
            return {name: (own.share - share) * gap for name, share in shares.items()}
        scores = {"threshold": marks.threshold, "tuned": self.tuned.score, "ceiling": marks.ceiling}
        return {name: result.score.win_rate - score.win_rate for name, score in scores.items() if score}


def figure_prefix(rules: Rules, of_all_sections: Sequence[Rules]) -> str:
    """What tells one section's files from another's."""
    varied = [name for name in ("players", "counters") if len({getattr(one, name) for one in of_all_sections}) > 1]
    return "".join(f"{getattr(rules, name)}-{name}-" for name in varied)


def score_section(groups: Sequence[Group], evaluator: Evaluator) -> ReportSection:
    curves = {one: _curve(one, evaluator) for group in groups for one in group.members}
    results = {one: _as_recorded(one, curve, evaluator) for one, curve in curves.items() if one.why_no_seat}
    seated = {one: evaluator.seat(one.agent) for one in curves if not one.why_no_seat}
    results |= zip(seated, evaluator.results(list(seated.values())), strict=True)
    scored: list[ScoredGroup] = []
    for name, series, members in groups:
        for one in (one for one in members if one.label is not None):
            results[one] = replace(results[one], agent=name if len(members) == 1 else f"{one.label}: {one.agent.name}")
        ranked = sorted(
            [one for one in members if one in seated] or members, key=lambda one: results[one].score.win_rate
        )
        middle, own = ranked[(len(ranked) - 1) // 2], [results[one] for one in members]
        evaluator.progress(f"Studying {name}", len(scored) / len(groups))
        studied = survey(evaluator, seated[middle]) if middle in seated else None
        mean, lines = replace(across_seeds(own), agent=name), [curves[one] for one in members]
        scored.append(ScoredGroup(series, own, lines, mean, results[middle], studied, middle.why_no_seat))
    ceiling = evaluator.plan.ceiling
    return ReportSection(
        evaluator.rules,
        evaluator.lineup.name,
        scored,
        evaluator.threshold_scores,
        evaluator.yardsticks,
        evaluator.tuned,
        survey(evaluator, evaluator.solved(ceiling)) if ceiling else None,
        evaluator.plan.why_no_ceiling,
    )


def _curve(contender: Contender, evaluator: Evaluator) -> list[Point]:
    spec = contender.agent.spec
    return points_against(spec.path, contender.record, evaluator) if spec and contender.record else []


def _as_recorded(contender: Contender, curve: list[Point], evaluator: Evaluator) -> Result:
    """A run that holds no policy has the last score on its curve."""
    if not curve:
        raise InputError(
            f"{contender.agent.name} cannot take a seat: {contender.why_no_seat}; "
            f"and it recorded no score against {evaluator.lineup.name} at {evaluator.rules}"
        )
    return replace(result_at(curve[-1], contender.agent.name, evaluator.yardsticks), vs=evaluator.lineup.name)
