"""Every number in a report. The figures and the page only show these."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from agents.comparing.methods import Method
from agents.comparing.opponents import short_names_of
from agents.comparing.scoring import Scored, score_methods
from agents.exact.round import Floats
from agents.explaining.lessons import Explanation, explanation_of
from agents.policies.agent import Agent
from agents.report.advice import in_words
from agents.runs.record import SELF
from agents.scoring.builtins import ORACLE, TUNED
from agents.scoring.headroom import Scale, reading_yardsticks
from agents.scoring.plan import games_for
from agents.scoring.regret import regret_by_round
from agents.scoring.scorer import Scorer, exploitability_if_any
from agents.scoring.scores import Point, Result, Score, Yardsticks
from agents.scoring.seeds import across_seeds
from agents.scoring.survey import Survey, survey
from agents.text import briefly
from chase_env import Rules
from chase_env.errors import InputError

READING_DECISIONS = 2_000_000  # The sample behind an agent's regret by round.
PLAYERS_READING_GAMES = 4000


@dataclass(frozen=True)
class ScoredGroup:
    """One agent, or several runs that differ only in their seed."""

    series: str
    members: list[Result]
    curves: list[list[Point]]  # Each member's, against the report's opponents. Empty if it has none.
    mean: Result  # Across the members, under the group's name.
    typical: Result  # The median member, whose play is surveyed.
    explanation: Explanation | None
    survey: Survey | None
    why_no_seat: str | None  # Why there is no survey: the run holds no policy.
    trained_against: str | None  # For runs. It need not be whom they are scored against.

    @property
    def self_play(self) -> bool:
        return self.trained_against == SELF

    def labelled(self, name: str) -> str:
        """Add to one of its names whom it trained against, if that is not whom it is scored against."""
        trained = f"trained against {self.trained_against}"
        return name if self.trained_against in (None, self.mean.vs) or trained in name else f"{name}, {trained}"

    @property
    def label(self) -> str:
        return self.labelled(self.mean.agent)


@dataclass(frozen=True)
class ReportSection:
    """All the groups at one size of table, against one set of opponents."""

    rules: Rules
    vs: str
    prefix: str  # Of its figures' names.
    groups: list[ScoredGroup]
    thresholds: list[Score]
    yardsticks: Yardsticks
    tuned: Result
    ceiling_survey: Survey | None
    why_no_ceiling: str
    tuned_in_words: list[str]
    readers: list[Result]  # `memoryless` and `bayes`, if an agent here remembers.
    regrets: list[tuple[str, Floats]]  # For those and for the groups, by round of the game.
    short_names: dict[str, str]  # For fields, whose full names would crowd a figure.

    def briefly(self, text: str) -> str:
        """Shorten a name for a figure, whose title already names the opponents."""
        return briefly(text.replace(f" trained against {self.vs} (", " ("), self.short_names)

    @property
    def how_curves_were_scored(self) -> str:
        """A sentence that says which points of the learning curves are sampled, and how closely."""
        curves = [curve for group in self.groups for curve in group.curves if curve]
        intervals = [point.score.interval for curve in curves for point in curve if point.method == "sampled"]
        if not intervals:
            return "Every point is exact."
        margin = f"about ±{50 * np.median(np.ptp(np.array(intervals), axis=1)):.2g} points"
        exact_points = sum(len(curve) for curve in curves) - len(intervals)
        if exact_points == 0:
            return f"Every point is sampled from games, to {margin}."
        if exact_points == len(curves) and all(curve[-1].method == "exact" for curve in curves):
            return f"A run's last point is exact. The others are sampled from games, to {margin}."
        return f"{exact_points} points are exact. The other {len(intervals)} are sampled from games, to {margin}."

    @property
    def has_curves_of_several_seeds(self) -> bool:
        return any(sum(map(bool, group.curves)) > 1 for group in self.groups)

    @property
    def has_self_play(self) -> bool:
        return any(group.self_play for group in self.groups)

    @property
    def ranked(self) -> list[ScoredGroup]:
        """The groups as they were named, or the least exploitable first where self-play has measured that."""
        return sorted(self.groups, key=lambda group: _exploitability_rank(group.mean))

    def leads(self, result: Result) -> dict[str, float]:
        """Return the lead over each yardstick. It is taken from the headroom if possible, which has less luck in it."""
        yardsticks = self.yardsticks
        own = result.headroom
        if own and yardsticks.ceiling and self.tuned.headroom and result.ceiling == yardsticks.ceiling_name:
            gap = yardsticks.ceiling.win_rate - yardsticks.threshold.win_rate
            shares = {"threshold": 0, "tuned": self.tuned.headroom.share, "ceiling": 1}
            return {name: (own.share - share) * gap for name, share in shares.items()}
        scores = {"threshold": yardsticks.threshold, "tuned": self.tuned.score, "ceiling": yardsticks.ceiling}
        return {name: result.score.win_rate - score.win_rate for name, score in scores.items() if score}


def _exploitability_rank(result: Result) -> float:
    return np.inf if result.exploitability is None else result.exploitability


def figure_prefixes(tables: Sequence[Rules]) -> list[str]:
    """Return what tells each section's files from the others': its size, and a number if several have that size."""
    varied = [name for name in ("players", "counters") if len({getattr(one, name) for one in tables}) > 1]
    sizes = ["".join(f"{getattr(rules, name)}-{name}-" for name in varied) for rules in tables]
    return [
        f"{size}opponents-{sizes[: index + 1].count(size)}-" if sizes.count(size) > 1 else size
        for index, size in enumerate(sizes)
    ]


def score_section(methods: Sequence[Method], scorer: Scorer, prefix: str) -> ReportSection:
    scale = Scale(scorer)
    plan = scorer.plan
    with_exploitability = plan.is_small and any(method.is_self_play for method in methods)
    groups: list[ScoredGroup] = []
    typical = []
    for scored in score_methods(methods, scorer):
        scorer.progress(f"Studying {scored.method.name}", len(groups) / len(methods))
        group, agent = _group(scored, scale, with_exploitability)
        groups.append(group)
        if group.survey:
            typical.append((scored.method.name, scorer.as_scored(agent)))
    reads = plan.ceiling is ORACLE and any(agent.why_only_games for _, agent in typical)
    words = {agent.solved_as for _, agent in typical}
    readers = [agent for agent in (reading_yardsticks(scorer) if reads else []) if agent.name not in words]
    typical += [(agent.name, agent) for agent in readers]
    return ReportSection(
        scorer.rules,
        scorer.lineup.name,
        prefix,
        groups,
        scale.threshold_scores,
        scale.yardsticks,
        scale.tuned,
        survey(scorer, scorer.solved(plan.ceiling)) if plan.ceiling else None,
        plan.why_no_ceiling(),
        in_words(scorer.solved(TUNED), scorer.rules.players),
        scale.results(readers),
        [(name, _regrets(agent, scorer)) for name, agent in typical] if reads else [],
        short_names_of(methods, [scorer.lineup]),
    )


def _group(scored: Scored, scale: Scale, with_exploitability: bool) -> tuple[ScoredGroup, Agent]:
    """Study a method, and return it with its median run."""
    scorer = scale.scorer
    method = scored.method
    results = {}
    for agent, result in zip(scored.agents, scored.results(scale), strict=True):
        own_name = agent.name if method.label is None else f"{method.label}: {agent.name}"
        results[agent] = replace(result, agent=own_name if len(scored.agents) > 1 else method.name)
        if with_exploitability and not agent.only_has_a_score:
            with suppress(InputError):  # A user's policy may have no answer at a table of itself.
                results[agent] = replace(results[agent], exploitability=exploitability_if_any(scorer, agent))
    playing = [agent for agent in results if not (method.records and agent.only_has_a_score)]
    ranked = sorted(
        playing or results, key=lambda one: (-_exploitability_rank(results[one]), results[one].score.win_rate)
    )
    middle = ranked[(len(ranked) - 1) // 2]
    return ScoredGroup(
        method.series,
        [*results.values()],
        scored.curves(scorer),
        replace(across_seeds([*results.values()]), agent=method.name),
        results[middle],
        replace(explanation_of(middle, scale), agent=results[middle].agent, policy=None) if playing else None,
        survey(scorer, middle) if playing else None,
        middle.why_no_seat,
        method.records[0].opponents.label if method.records else None,
    ), middle


def _regrets(agent: Agent, scorer: Scorer) -> Floats:
    games = PLAYERS_READING_GAMES if agent.is_player else games_for(scorer.rules, READING_DECISIONS)
    return regret_by_round(agent, scorer.judge(ORACLE), scorer.lineup, scorer.plan, games)
