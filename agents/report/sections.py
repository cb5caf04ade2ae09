"""Every number in a report. The figures and the page only show these."""

from collections import Counter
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
from agents.scoring.headroom import HeadroomScale, reading_yardsticks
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
PLAYERS_READING_GAMES = 4000  # The sample for a player, which is asked about one game at a time.


@dataclass(frozen=True, kw_only=True)
class ScoredGroup:
    """One agent, or several runs that differ only in their seed.

    Attributes:
        series: Its name without the table's size, which joins it to its like at other sizes.
        members: Each run's result.
        curves: Each run's learning curve against the report's opponents. A curve is empty if the run has none.
        mean: The result across the members, under the group's name.
        typical: The result of the median member, whose play is explained and surveyed.
        explanation: The typical member's lessons. It is None if that run holds no policy.
        survey: The typical member's strategy and mistakes. It is None if that run holds no policy.
        why_no_seat: Why the typical member cannot play, if it cannot.
        trained_against: Whom the runs trained against, which need not be whom they are scored against.
    """

    series: str
    members: list[Result]
    curves: list[list[Point]]
    mean: Result
    typical: Result
    explanation: Explanation | None
    survey: Survey | None
    why_no_seat: str | None
    trained_against: str | None

    @property
    def self_play(self) -> bool:
        return self.trained_against == SELF

    def labelled(self, name: str) -> str:
        """Add whom the group trained against to a name, if that is not whom it is scored against."""
        trained = f"trained against {self.trained_against}"
        if self.trained_against in (None, self.mean.vs) or trained in name:
            return name
        return f"{name}, {trained}"

    @property
    def label(self) -> str:
        return self.labelled(self.mean.agent)


@dataclass(frozen=True, kw_only=True)
class ReportSection:
    """All the groups at one size of table, against one set of opponents.

    Attributes:
        rules: The table.
        vs: The opponents' name.
        prefix: The start of the names of this section's figures.
        groups: The agents that the user named.
        thresholds: The score of each threshold, from 0 to 13.
        yardsticks: The best threshold and the ceiling.
        tuned: The result of `tuned`.
        tuned_in_words: How `tuned` plays, in sentences.
        ceiling_survey: The ceiling's strategy, if this table has a ceiling.
        why_no_ceiling: Why it has none, otherwise.
        readers: The results of `memoryless` and `bayes`, if an agent here remembers earlier rounds.
        regrets: For those two and for each group, a name and the win rate that it gives away in each round.
        short_names: A short name for each field of opponents whose full name would crowd a figure.
    """

    rules: Rules
    vs: str
    prefix: str
    groups: list[ScoredGroup]
    thresholds: list[Score]
    yardsticks: Yardsticks
    tuned: Result
    tuned_in_words: list[str]
    ceiling_survey: Survey | None
    why_no_ceiling: str
    readers: list[Result]
    regrets: list[tuple[str, Floats]]
    short_names: dict[str, str]

    def briefly(self, text: str) -> str:
        """Shorten a name for a figure, whose title already names the opponents."""
        return briefly(text.replace(f" trained against {self.vs} (", " ("), self.short_names)

    @property
    def curves(self) -> list[list[Point]]:
        """The learning curve of every run that has one."""
        return [curve for group in self.groups for curve in group.curves if curve]

    @property
    def how_curves_were_scored(self) -> str:
        """A sentence that says which points of the learning curves are sampled, and how closely."""
        curves = self.curves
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
        """Return the result's lead in win rate over the best threshold, `tuned` and the ceiling, by those names.

        Where possible the leads are worked out from the headroom, which has less luck in it than a sampled win rate.
        """
        threshold = self.yardsticks.threshold
        ceiling = self.yardsticks.ceiling
        has_the_same_ceiling = result.ceiling == self.yardsticks.ceiling_name
        if ceiling and has_the_same_ceiling and result.headroom and self.tuned.headroom:
            gap = ceiling.win_rate - threshold.win_rate
            shares = {"threshold": 0, "tuned": self.tuned.headroom.share, "ceiling": 1}
            return {name: (result.headroom.share - share) * gap for name, share in shares.items()}
        scores = {"threshold": threshold, "tuned": self.tuned.score, "ceiling": ceiling}
        return {name: result.score.win_rate - score.win_rate for name, score in scores.items() if score}


def _exploitability_rank(result: Result) -> float:
    return np.inf if result.exploitability is None else result.exploitability


def figure_prefixes(tables: Sequence[Rules]) -> list[str]:
    """Return the start of each section's file names, such as "3-players-" or "3-players-opponents-2-".

    A prefix says only what tells the sections apart, so it is empty where there is one section.
    """
    sizes = [""] * len(tables)
    for name in ("players", "counters"):
        values = [getattr(rules, name) for rules in tables]
        if len(set(values)) > 1:
            sizes = [f"{size}{value}-{name}-" for size, value in zip(sizes, values, strict=True)]
    prefixes = []
    seen: Counter[str] = Counter()
    for size in sizes:
        seen[size] += 1
        if sizes.count(size) > 1:
            prefixes.append(f"{size}opponents-{seen[size]}-")
        else:
            prefixes.append(size)
    return prefixes


def score_section(methods: Sequence[Method], scorer: Scorer, prefix: str) -> ReportSection:
    """Compute every number of one section."""
    scale = HeadroomScale(scorer)
    plan = scorer.plan
    with_exploitability = plan.is_small and any(method.is_self_play for method in methods)
    groups: list[ScoredGroup] = []
    typical = []  # The name and the median run of each group that can play.
    for scored in score_methods(methods, scorer):
        scorer.progress(f"Studying {scored.method.name}", len(groups) / len(methods))
        group, agent = _study_method(scored, scale, with_exploitability)
        groups.append(group)
        if group.survey:
            typical.append((scored.method.name, scorer.as_scored(agent)))

    readers = []
    regrets = []
    may_read_the_table = plan.ceiling is ORACLE and any(agent.why_only_games for _, agent in typical)
    if may_read_the_table:
        already_shown = {agent.solved_as for _, agent in typical}
        readers = [agent for agent in reading_yardsticks(scorer) if agent.name not in already_shown]
        typical += [(agent.name, agent) for agent in readers]
        regrets = [(name, _regrets(agent, scorer)) for name, agent in typical]

    return ReportSection(
        rules=scorer.rules,
        vs=scorer.lineup.name,
        prefix=prefix,
        groups=groups,
        thresholds=scale.threshold_scores,
        yardsticks=scale.yardsticks,
        tuned=scale.tuned,
        tuned_in_words=in_words(scorer.solved(TUNED), scorer.rules.players),
        ceiling_survey=survey(scorer, scorer.solved(plan.ceiling)) if plan.ceiling else None,
        why_no_ceiling=plan.why_no_ceiling(),
        readers=scale.results(readers),
        regrets=regrets,
        short_names=short_names_of(methods, [scorer.lineup]),
    )


def _study_method(scored: Scored, scale: HeadroomScale, with_exploitability: bool) -> tuple[ScoredGroup, Agent]:
    """Return a method's group, and the agent of its median run."""
    scorer = scale.scorer
    method = scored.method
    results = {}
    for agent, result in zip(scored.agents, scored.results(scale), strict=True):
        results[agent] = replace(result, agent=_name_of_member(agent, scored))
        if with_exploitability and not agent.only_has_a_score:
            with suppress(InputError):  # A user's policy may have no answer at a table of itself.
                results[agent] = replace(results[agent], exploitability=exploitability_if_any(scorer, agent))

    def worst_first(agent: Agent) -> tuple[float, float]:
        return -_exploitability_rank(results[agent]), results[agent].score.win_rate

    playing = [agent for agent in results if not (method.records and agent.only_has_a_score)]
    ranked = sorted(playing or results, key=worst_first)
    median = ranked[(len(ranked) - 1) // 2]
    curves = scored.curves(scorer)
    explanation = None
    strategy = None
    if playing:
        explanation = replace(explanation_of(median, scale), agent=results[median].agent, policy=None)
        strategy = survey(scorer, median)

    members = list(results.values())
    group = ScoredGroup(
        series=method.series,
        members=members,
        curves=curves,
        mean=replace(across_seeds(members), agent=method.name),
        typical=results[median],
        explanation=explanation,
        survey=strategy,
        why_no_seat=median.why_no_seat,
        trained_against=method.records[0].opponents.label if method.records else None,
    )
    return group, median


def _name_of_member(agent: Agent, scored: Scored) -> str:
    if len(scored.agents) == 1:
        return scored.method.name
    if scored.method.label is None:
        return agent.name
    return f"{scored.method.label}: {agent.name}"


def _regrets(agent: Agent, scorer: Scorer) -> Floats:
    games = PLAYERS_READING_GAMES if agent.is_player else games_for(scorer.rules, READING_DECISIONS)
    return regret_by_round(agent, scorer.judge(ORACLE), scorer.lineup, scorer.plan, games)
