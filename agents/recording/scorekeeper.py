"""Scoring a policy while it trains. What is scored, and how, follows from the steps and never from the clock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from agents.evaluation.answer_key import exploitability
from agents.evaluation.judge import Judge, Yardsticks
from agents.evaluation.pairing import Headroom
from agents.evaluation.sampling import TABLES_AT_ONCE, Score, games_for, play_games, sample_needless, sample_regrets
from agents.exact import limits
from agents.policies.lineups import Lineup, members
from agents.progress import Progress
from agents.runs.curve import Point
from agents.runs.record import Record
from chase_env import Policy

EXACT_SITUATIONS = 30_000  # Up to here an exact score is as quick as a sampled one.
REGRET_GAMES = 1000
SAMPLED_DECISIONS = 400_000
STEPS_A_SITUATION = 1.4  # Between two measures of exploitability. That keeps them to about a twelfth of PPO's time.


@dataclass(frozen=True)
class ClosingScore:
    vs: str
    score: Score
    yardsticks: Yardsticks
    exploitability: float | None
    headroom: Headroom | None
    needless_losses: float | None

    def point(self, steps: int) -> Point:
        point = _point(steps, self.vs, self.score, self.exploitability, self.needless_losses)
        if self.headroom is None:
            return point
        share, interval = self.headroom.share, self.headroom.interval
        return replace(point, headroom=share, headroom_margin=interval[1] - share if interval else None)


class Scorekeeper:
    """The first judge has the run's own opponents. A field also gets one for each of its members."""

    def __init__(self, record: Record, opponents: Lineup) -> None:
        rivals = record.opponents
        lineups = {rivals.scored_label: opponents}
        if rivals.seating == "field":
            lineups |= dict(zip(rivals.names, members(opponents), strict=True))
        self.rules = record.rules
        self.judges = [Judge(record.rules, lineup) for lineup in lineups.values()]
        for judge, name in zip(self.judges, lineups, strict=True):
            judge.vs = name  # As the run first spelt it.
        self.measures_exploitability = rivals.seating == "self" and limits.QUICK.allows(record.rules)
        self.seconds = 0.0
        self._exploitability_at = record.steps_done

    @property
    def is_quick(self) -> bool:
        """Whether a point on the curve takes hundredths of a second, or tenths."""
        return all(map(_prices_turns, self.judges))

    def points(self, policy: Policy, steps: int) -> list[Point]:
        """One for each judge, without its time. They have the exploitability if that is due."""
        with self._timed():
            scores = [_quick_score(judge, policy, steps) for judge in self.judges]
            size, exploitable = limits.situation_count(self.rules), None
            due = size <= EXACT_SITUATIONS or steps - self._exploitability_at >= STEPS_A_SITUATION * size
            if self.measures_exploitability and due:
                exploitable, self._exploitability_at = exploitability(policy, self.rules), steps
            pairs = zip(self.judges, scores, strict=True)
            return [_point(steps, judge.vs, score, exploitable, needless) for judge, (score, needless) in pairs]

    def results(self, policy: Policy, steps: int, progress: Progress) -> list[ClosingScore]:
        """Nobody asked for these, so where they are sampled, long games get a smaller sample."""
        with self._timed():
            exploitable = exploitability(policy, self.rules, progress) if self.measures_exploitability else None
            results = []
            for judge in self.judges:
                judge.progress = judge.solver.progress = progress
                exact = (judge.has_optimum or limits.QUICK.allows(self.rules)) and not judge.why_sampled(policy)
                rating = judge.rate([policy])[0] if exact else judge.sample(policy, judge.yardstick_games)
                needless = _quick_score(judge, policy, steps)[1] if judge.ceiling_name == "myopic" else None
                headroom = judge.headroom(rating)
                results.append(ClosingScore(judge.vs, rating.score, judge.yardsticks, exploitable, headroom, needless))
            return results

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.seconds += time.monotonic() - began


def _point(steps: int, vs: str, score: Score, exploitable: float | None, needless: float | None) -> Point:
    low, high = score.interval or (None, None)
    return Point(steps, 0.0, vs, score.method, score.win_rate, low, high, exploitable, needless)


def _prices_turns(judge: Judge) -> bool:
    """Whether the answer key is cheap enough to set up for the sake of a curve."""
    by_kernel = not judge.solver.way.needs_a_pass_a_state and judge.has_optimum and limits.QUICK.allows(judge.rules)
    return by_kernel or judge.solver.risks_are_at_hand


def _quick_score(judge: Judge, policy: Policy, seed: int) -> tuple[Score, float | None]:
    """With the counters lost needlessly, where wins alone are too few to show anything."""
    rules, games = judge.rules, games_for(judge.rules, SAMPLED_DECISIONS)
    if limits.situation_count(rules) <= EXACT_SITUATIONS and not judge.solver.is_field:
        return Score(judge.solver.win_rate(policy)), None
    if not _prices_turns(judge):
        return play_games(policy, judge.opponents, rules, games, seed).score(), None
    if judge.has_optimum:
        return sample_regrets(judge.solver, policy, REGRET_GAMES, seed), None
    return sample_needless(judge.solver, policy, min(games, TABLES_AT_ONCE), seed)
