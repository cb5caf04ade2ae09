"""Every number in a report. The figures and the page only show these."""

from dataclasses import dataclass

from agents.evaluation.judge import Judge, Yardsticks
from agents.evaluation.sampling import Score
from agents.evaluation.seeds import bootstrap_interval, interquartile_mean
from agents.evaluation.survey import Mistake, Survey, survey
from agents.report.contenders import Contender, Groups
from agents.runs.curve import Point, read_curve
from agents.runs.folder import CURVE
from chase_env import Rules
from chase_env.policy import name_of


@dataclass(frozen=True)
class Member:
    name: str
    score: Score
    curve: list[Point]  # Against the report's opponents; empty unless it is a run that was scored against them.
    why_no_seat: str | None = None  # For a run without a policy, whose score is the last on its curve.


@dataclass(frozen=True)
class Entry:
    """One agent, or several runs that differ only in their seed."""

    name: str
    members: list[Member]
    typical: Member  # The median one, whose play is surveyed.
    survey: Survey | None  # None if it cannot take a seat.

    @property
    def mistakes(self) -> list[Mistake]:
        return (self.survey and self.survey.mistakes) or []

    @property
    def win_rate(self) -> float:
        return float(interquartile_mean([member.score.win_rate for member in self.members]))

    @property
    def interval(self) -> tuple[float, float] | None:
        return bootstrap_interval([member.score.win_rate for member in self.members]) or self.typical.score.interval


@dataclass(frozen=True)
class Findings:
    rules: Rules
    vs: str
    entries: list[Entry]
    thresholds: list[Score]
    yardsticks: Yardsticks
    optimum: Survey | None


def gather(groups: Groups, judge: Judge) -> Findings:
    curves = {one: _curve(one, judge) for group in groups.values() for one in group}
    recorded = {one: _last_score(one, curve, judge) for one, curve in curves.items() if one.why_no_seat}
    entries: list[Entry] = []
    for name, group in groups.items():
        policies = {one: judge.load(one.agent) for one in group if one not in recorded}
        scores = recorded | dict(zip(policies, judge.scores(list(policies.values())), strict=True))
        members = {one: Member(one.name, scores[one], curves[one], one.why_no_seat) for one in group}
        ranked = sorted(policies or group, key=lambda one: scores[one].win_rate)
        middle = ranked[(len(ranked) - 1) // 2]
        judge.progress(f"Studying {name}", len(entries) / len(groups))
        studied = survey(judge, policies[middle]) if policies else None
        entries.append(Entry(name, list(members.values()), members[middle], studied))
    optimum = survey(judge, judge.key.best) if judge.has_optimum else None
    return Findings(judge.rules, name_of(judge.opponents), entries, judge.thresholds, judge.yardsticks, optimum)


def _curve(contender: Contender, judge: Judge) -> list[Point]:
    folder, record = contender.folder, contender.record
    if folder is None or record is None or record.rules != judge.rules:
        return []
    if not record.steps_done and not (folder / CURVE).exists():
        return []
    return [point for point in read_curve(folder / CURVE) if point.vs == name_of(judge.opponents)]


def _last_score(contender: Contender, curve: list[Point], judge: Judge) -> Score:
    if not curve:
        raise ValueError(
            f"{contender.name} cannot take a seat: {contender.why_no_seat}; "
            f"and it recorded no score against {name_of(judge.opponents)} at {judge.rules}"
        )
    last = curve[-1]
    return Score(last.win_rate, None if last.low is None or last.high is None else (last.low, last.high))
