"""Every number in a report. The figures and the page only show these."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.evaluation.judge import Judge, Yardsticks
from agents.evaluation.matching import points_against
from agents.evaluation.pairing import Headroom
from agents.evaluation.sampling import Score, score_at
from agents.evaluation.seeds import interquartile_mean, interval_over_seeds, mean_headroom
from agents.evaluation.survey import Mistake, Survey, survey
from agents.exact import limits
from agents.policies.baselines import label_of
from agents.report.contenders import Contender, Group
from agents.runs.curve import Point
from chase_env import Rules
from chase_env.errors import InputError


@dataclass(frozen=True)
class ScoredContender:
    name: str
    score: Score
    headroom: Headroom | None
    curve: list[Point]  # Against the report's opponents; empty unless it is a run that was scored against them.
    why_no_seat: str | None = None  # For a run without a policy, whose score is the last on its curve.


@dataclass(frozen=True)
class ScoredGroup:
    """One agent, or several runs that differ only in their seed."""

    name: str
    series: str
    members: list[ScoredContender]
    typical: ScoredContender  # The median one, whose play is surveyed.
    survey: Survey | None  # None if it cannot take a seat.

    @property
    def mistakes(self) -> list[Mistake]:
        return (self.survey and self.survey.mistakes) or []

    @property
    def win_rate(self) -> float:
        return float(interquartile_mean([member.score.win_rate for member in self.members]))

    @property
    def interval(self) -> tuple[float, float] | None:
        scores = [member.score for member in self.members]
        return interval_over_seeds([score.win_rate for score in scores], [score.interval for score in scores])

    @property
    def headroom(self) -> Headroom | None:
        return mean_headroom([member.headroom for member in self.members])


@dataclass(frozen=True)
class ReportSection:
    rules: Rules
    vs: str
    groups: list[ScoredGroup]
    thresholds: list[Score]
    yardsticks: Yardsticks
    tuned: ScoredContender
    ceiling_survey: Survey | None
    why_no_ceiling: str

    def leads(self, group: ScoredGroup) -> dict[str, float]:
        """Over each yardstick. Headroom is from the same deals, so leads that follow from it have less luck in them."""
        marks, own = self.yardsticks, group.headroom
        if own and marks.ceiling and self.tuned.headroom:
            gap = marks.ceiling.win_rate - marks.threshold.win_rate
            shares = {"threshold": 0, "tuned": self.tuned.headroom.share, "ceiling": 1}
            return {name: (own.share - share) * gap for name, share in shares.items()}
        scores = {"threshold": marks.threshold, "tuned": self.tuned.score, "ceiling": marks.ceiling}
        return {name: group.win_rate - score.win_rate for name, score in scores.items() if score}


def figure_prefix(rules: Rules, of_all_sections: Sequence[Rules]) -> str:
    """What tells one section's files from another's."""
    varied = [name for name in ("players", "counters") if len({getattr(one, name) for one in of_all_sections}) > 1]
    return "".join(f"{getattr(rules, name)}-{name}-" for name in varied)


def gather(groups: Sequence[Group], judge: Judge) -> ReportSection:
    if not judge.solver.is_field and limits.QUICK.allows(judge.rules):
        judge.solve_for_best()
    curves = {one: _curve(one, judge) for group in groups for one in group.members}
    members = {one: _as_recorded(one, curve, judge) for one, curve in curves.items() if one.why_no_seat}
    policies = {one: judge.load(one.agent) for one in curves if one not in members}
    for one, rating in zip(policies, judge.rate(list(policies.values())), strict=True):
        members[one] = ScoredContender(one.name, rating.score, judge.headroom(rating), curves[one])
    scored: list[ScoredGroup] = []
    for group in groups:
        seated = [one for one in group.members if one in policies]
        ranked = sorted(seated or group.members, key=lambda one: members[one].score.win_rate)
        middle = ranked[(len(ranked) - 1) // 2]
        judge.progress(f"Studying {group.name}", len(scored) / len(groups))
        studied = survey(judge, policies[middle]) if seated else None
        scored.append(
            ScoredGroup(group.name, group.series, [members[one] for one in group.members], members[middle], studied)
        )
    assert judge.tuned.policy is not None
    return ReportSection(
        judge.rules,
        judge.vs,
        scored,
        [rating.score for rating in judge.thresholds],
        judge.yardsticks,
        ScoredContender(label_of(judge.tuned.policy), judge.tuned.score, judge.headroom(judge.tuned), []),
        survey(judge, judge.ceiling_policy) if judge.ceiling_name else None,
        judge.solver.why_no_ceiling(),
    )


def _curve(contender: Contender, judge: Judge) -> list[Point]:
    return points_against(contender.folder, contender.record, judge) if contender.folder and contender.record else []


def _as_recorded(contender: Contender, curve: list[Point], judge: Judge) -> ScoredContender:
    if not curve:
        raise InputError(
            f"{contender.name} cannot take a seat: {contender.why_no_seat}; "
            f"and it recorded no score against {judge.vs} at {judge.rules}"
        )
    last = curve[-1]
    return ScoredContender(
        contender.name, score_at(last), judge.yardsticks.headroom_at(last), curve, contender.why_no_seat
    )
