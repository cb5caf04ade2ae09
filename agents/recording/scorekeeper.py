"""Scoring a policy while it trains. What is scored, and how, follows from the steps and never from the clock."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from agents.evaluation.answer_key import exploitability
from agents.evaluation.judge import Judge, Yardsticks
from agents.evaluation.sampling import Score, games_for, play_games, sample_regrets
from agents.exact import limits
from chase_env import Policy, Rules
from chase_env.policy import chart_of, name_of

EXACT_SITUATIONS = 30_000  # Up to here an exact score is as quick as a sampled one.
REGRET_GAMES = 1000
SAMPLED_DECISIONS = 400_000
STEPS_A_SITUATION = 1.4  # Between two measures of exploitability. That keeps them to about a twelfth of PPO's time.


@dataclass(frozen=True)
class Result:
    vs: str
    score: Score
    yardsticks: Yardsticks
    exploitability: float | None


class Scorekeeper:
    def __init__(self, rules: Rules, opponents: Sequence[Policy], self_play: bool, steps: int = 0) -> None:
        self.rules = rules
        self.judges = [Judge(rules, policy) for policy in opponents]
        self.measures_exploitability = self_play and limits.QUICK.allows(rules)
        self.seconds = 0.0
        self._exploitability_at = steps

    @property
    def is_quick(self) -> bool:
        """Whether a point on the curve takes hundredths of a second, or tenths."""
        return all(_has_kernel(judge) for judge in self.judges)

    def quick_scores(self, policy: Policy, steps: int) -> tuple[list[tuple[str, Score]], float | None]:
        """A score against each opponent, and the exploitability if it is due."""
        with self._timed():
            scores = [(name_of(judge.opponents), _quick_score(judge, policy, steps)) for judge in self.judges]
            size = limits.situations(self.rules)
            due = size <= EXACT_SITUATIONS or steps - self._exploitability_at >= STEPS_A_SITUATION * size
            if not (self.measures_exploitability and due):
                return scores, None
            exploitable = exploitability(policy, self.rules)
            self._exploitability_at = steps
            return scores, exploitable

    def results(self, policy: Policy) -> list[Result]:
        with self._timed():
            exploitable = exploitability(policy, self.rules) if self.measures_exploitability else None
            return [
                Result(name_of(judge.opponents), _final_score(judge, policy), judge.yardsticks, exploitable)
                for judge in self.judges
            ]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.seconds += time.monotonic() - began


def _has_kernel(judge: Judge) -> bool:
    return chart_of(judge.opponents) is not None and limits.QUICK.allows(judge.rules)


def _quick_score(judge: Judge, policy: Policy, seed: int) -> Score:
    rules = judge.rules
    if limits.situations(rules) <= EXACT_SITUATIONS:
        return Score(judge.key.win_rate(policy))
    if _has_kernel(judge):
        return sample_regrets(judge.key, policy, REGRET_GAMES, seed)
    return play_games(policy, judge.opponents, rules, games_for(rules, SAMPLED_DECISIONS), seed).score()


def _final_score(judge: Judge, policy: Policy) -> Score:
    return judge.scores([policy])[0] if judge.has_optimum else judge.sample(policy)
