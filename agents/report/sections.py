"""Every number in a report. The figures and the page only show these."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from agents.comparing.contenders import Group, short_names_of
from agents.comparing.methods import curve_against, last_point
from agents.exact.round import Floats
from agents.policies.agent import Agent
from agents.report.advice import in_words
from agents.runs.record import SELF
from agents.scoring.builtins import ORACLE, TUNED
from agents.scoring.headroom import Scale, reading_yardsticks
from agents.scoring.other_tables import distances_from_best
from agents.scoring.plan import games_for
from agents.scoring.regret import regret_by_round
from agents.scoring.scorer import Scorer, exploitability_of
from agents.scoring.scores import Point, Result, Score, Yardsticks, result_at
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
    """All the groups at one size of table."""

    rules: Rules
    vs: str
    groups: list[ScoredGroup]
    thresholds: list[Score]
    yardsticks: Yardsticks
    tuned: Result
    ceiling_survey: Survey | None
    why_no_ceiling: str
    tuned_in_words: list[str]
    distances: list[tuple[str, Floats]]  # From `best`, by the opponents' cutoff. Empty where that would take long.
    readers: list[Result]  # `memoryless` and `bayes`, if an agent here remembers.
    regrets: list[tuple[str, Floats]]  # For those and for the groups, by round of the game.
    short_names: dict[str, str]  # For fields, whose full names would crowd a figure.

    def briefly(self, text: str) -> str:
        """Shorten a name for a figure, whose title already names the opponents."""
        return briefly(text.replace(f" trained against {self.vs} (", " ("), self.short_names)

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


def figure_prefix(rules: Rules, of_all_sections: Sequence[Rules]) -> str:
    """Return what tells one section's files from another's."""
    varied = [name for name in ("players", "counters") if len({getattr(one, name) for one in of_all_sections}) > 1]
    return "".join(f"{getattr(rules, name)}-{name}-" for name in varied)


def score_section(groups: Sequence[Group], scale: Scale) -> ReportSection:
    scorer = scale.scorer
    plan = scale.scorer.plan
    curves = {one: curve_against(one, scorer) for group in groups for one in group.members}
    results = {}
    seated = {}
    for one, curve in curves.items():
        if one.has_only_a_curve:
            results[one] = replace(
                result_at(last_point(one.agent, curve, scorer), one.agent.name, scale.yardsticks), vs=scorer.lineup.name
            )
        else:
            seated[one] = scorer.seat(one.agent)
    results |= zip(seated, scale.results(list(seated.values())), strict=True)
    policies = {one: agent for one, agent in seated.items() if not scorer.as_scored(agent).is_player}
    if any(one.is_self_play for one in curves) and plan.is_small:
        for one, agent in policies.items():
            with suppress(InputError):  # A user's policy may have no answer at a table of itself.
                results[one] = replace(
                    results[one], exploitability=exploitability_of(agent, scorer.rules, scorer.progress)
                )
    scored: list[ScoredGroup] = []
    travellers = []
    typical = []
    for name, series, members in groups:
        for one in members:
            if len(members) == 1:
                results[one] = replace(results[one], agent=name)
            elif one.label is not None:
                results[one] = replace(results[one], agent=f"{one.label}: {one.agent.name}")
        ranked = sorted(
            [one for one in members if one in seated] or members,
            key=lambda one: (-_exploitability_rank(results[one]), results[one].score.win_rate),
        )
        middle = ranked[(len(ranked) - 1) // 2]
        own = [results[one] for one in members]
        scorer.progress(f"Studying {name}", len(scored) / len(groups))
        studied = survey(scorer, seated[middle]) if middle in seated else None
        mean = replace(across_seeds(own), agent=name)
        lines = [curves[one] for one in members]
        trained = middle.record.opponents.label if middle.record else None
        scored.append(
            ScoredGroup(series, own, lines, mean, results[middle], studied, middle.agent.why_no_seat, trained)
        )
        if middle in seated:
            typical.append((name, scorer.as_scored(seated[middle])))
        if middle in policies and plan.is_small:
            travellers.append((name, seated[middle]))
    tuned = scorer.solved(TUNED)
    reads = plan.ceiling is ORACLE and any(one.why_only_games for _, one in typical)
    named = {agent.solved_as for _, agent in typical}
    readers = [agent for agent in (reading_yardsticks(scorer) if reads else []) if agent.name not in named]
    beside = [(agent.name, agent) for agent in readers]
    return ReportSection(
        scorer.rules,
        scorer.lineup.name,
        scored,
        scale.threshold_scores,
        scale.yardsticks,
        scale.tuned,
        survey(scorer, scorer.solved(plan.ceiling)) if plan.ceiling else None,
        plan.why_no_ceiling(),
        in_words(tuned, scorer.rules.players),
        _distances([*travellers, *beside, ("tuned", tuned)], scorer) if travellers else [],
        scale.results(readers),
        [(name, _regrets(agent, scorer)) for name, agent in typical + beside] if reads else [],
        short_names_of(list(curves), [scorer.lineup]),
    )


def _regrets(agent: Agent, scorer: Scorer) -> Floats:
    games = PLAYERS_READING_GAMES if agent.is_player else games_for(scorer.rules, READING_DECISIONS)
    return regret_by_round(agent, scorer.judge(ORACLE), scorer.lineup, scorer.plan, games)


def _distances(named: Sequence[tuple[str, Agent]], scorer: Scorer) -> list[tuple[str, Floats]]:
    names, agents = zip(*named, strict=True)
    distances = distances_from_best(agents, scorer.rules, scorer.progress)
    return list(zip([*names, "the best threshold for each table"], distances, strict=True))
