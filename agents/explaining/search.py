"""The search for lessons. An estimate only chooses a box, and a score decides whether it stays."""

from dataclasses import replace

import numpy as np

from agents.exact.overlay import Overlay, cell_shape, cells_of, keeping_answers
from agents.exact.round import Floats
from agents.exact.strategy import FALLBACK
from agents.explaining.boxes import Box, best_box
from agents.policies.agent import Agent
from agents.scoring.leads import lead
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison
from agents.scoring.survey import are_visits_exact, sum_by_cell, visits_of
from chase_env import PASS, SWAP, ChaseVectorEnv, decode

Lessons = tuple[tuple[int, Box], ...]  # Each is an action and a box. An earlier one overrides a later one.
LEAST_GAIN = 5e-6  # A lesson that gains less would not show in a win rate of three decimals.
EXACT_SLACK = 1e-9
SAMPLED_SLACK = 0.005  # Sampled sums are noisy, and a range should not stop short of its end by chance.
TABLES = 2000
TURNS = 250  # At each table, for the worth of a swap where the solver cannot tell it.
EXPLORATION = 0.3


class Search:
    only_action: str | None = None  # "passes" or "swaps", if the agent does nothing else.

    def __init__(self, scorer: Scorer, agent: Agent) -> None:
        self._scorer = scorer
        self._agent = agent
        self._overlay: Overlay = keeping_answers(agent.play, scorer.rules.players).source
        self._is_exact = are_visits_exact(scorer, agent)
        self._worth = None if scorer.plan.ceiling else _worth_by_play(scorer)
        self._taught: dict[Lessons, Agent] = {(): agent}

    def run(self, most: int) -> Lessons:
        """Add one lesson after another. Where scores are exact, then choose the later ones again, given the rest."""
        lessons: Lessons = ()
        for count in range(most):
            self._scorer.progress(f"Finding lessons for {self._agent.name}", count / most)
            at = count if np.isnan(self._forced(lessons)).any() else count - 1  # A box of everything stays last.
            lessons = self._improved(lessons, lessons[:at], lessons[at:])
            if len(lessons) == count:
                break
        revised = lessons
        for at in range(1, len(lessons)) if self._is_exact else ():
            revised = self._improved(revised, revised[:at], revised[at + 1 :])
        return max(lessons, revised, key=lambda listed: sum(self.win_rates(listed)))  # A reader may stop after any.

    def win_rates(self, lessons: Lessons) -> list[float]:
        return [self._scorer.score(self.taught(lessons[: count + 1])).win_rate for count in range(len(lessons))]

    def taught(self, lessons: Lessons) -> Agent:
        if lessons not in self._taught:
            play = replace(self._overlay, forced=self._forced(lessons)).play
            self._taught[lessons] = replace(
                self._agent, play=play, spec=None, loaded_from=None, layers=None, trial=None
            )
        return self._taught[lessons]

    def graduate(self, lessons: Lessons) -> Agent:
        """Make the taught agent for a user to hold. It keeps no answers, since they may go on training its base."""
        base = self._overlay.base
        play = base.then(Overlay(base, self._forced(lessons)).step)
        return replace(
            self.taught(lessons), name=f"{self._agent.name} with lessons", play=play, rules=self._scorer.rules
        )

    def lead(self, lessons: Lessons, over: Lessons) -> Comparison:
        self._scorer.score(self.taught(lessons))  # First, so that a sampled lead can use the same games.
        return lead(self._scorer, self.taught(lessons), self.taught(over))

    def _improved(self, lessons: Lessons, before: Lessons, after: Lessons) -> Lessons:
        """Put the most promising lesson between two runs of others, if that wins more and each still adds to it."""
        gains = self._gains(before + after) * np.isnan(self._forced(before))
        boxes = [best_box(own, EXACT_SLACK if self._is_exact else SAMPLED_SLACK) for own in gains]
        action = PASS if boxes[PASS][0] >= boxes[SWAP][0] else SWAP
        new = (*before, (action, boxes[action][1]), *after)
        steps = [(new, lessons), *((new[: count + 1], new[:count]) for count in range(len(before), len(new)))]
        leads = (self.lead(*step) for step in dict.fromkeys(steps))
        return new if all((one.interval or (one.difference,))[0] >= LEAST_GAIN for one in leads) else lessons

    def _forced(self, lessons: Lessons) -> Floats:
        forced = self._overlay.forced.copy()
        for action, box in reversed(lessons):
            forced[tuple(slice(*span) for span in box)] = action
        return forced

    def _gains(self, lessons: Lessons) -> Floats:
        """Estimate what forcing each action in each cell would gain, as an array [action, *cell]."""
        players = self._scorer.rules.players
        gains = np.zeros((2, *cell_shape(players)))
        taken = np.zeros(2)
        for visits in visits_of(self._scorer, self.taught(lessons)):
            cells = cells_of(visits.turns, players)
            worth = visits.gain if self._worth is None else self._worth.take(cells)
            passes, swaps = visits.frequency * (1 - visits.swap), visits.frequency * visits.swap
            gains[PASS] -= sum_by_cell(cells, swaps * worth, gains.shape[1:])
            gains[SWAP] += sum_by_cell(cells, passes * worth, gains.shape[1:])
            taken += passes.sum(), swaps.sum()
        if not lessons and not taken.all():
            self.only_action = "passes" if taken[PASS] else "swaps"
        return gains


def _worth_by_play(scorer: Scorer) -> Floats:
    """Estimate the counters that a swap saves in each cell, from games in which a simple rule now and then explores."""
    players = scorer.rules.players
    env = ChaseVectorEnv(TABLES, rules=scorer.rules, opponents=scorer.lineup.policies, reward="counter")
    observations, _ = env.reset(seed=scorer.plan.effort.seed)
    random = np.random.default_rng(scorer.plan.effort.seed)
    rewards, tries = np.zeros((2, 2, np.prod(cell_shape(players))))
    for _ in range(TURNS):
        swaps = (FALLBACK.swap_probability(observations) > 0) ^ (random.random(TABLES) < EXPLORATION)
        tried = swaps.astype(np.int64), cells_of(decode(observations), players)
        observations, earned, *_ = env.step(swaps)
        np.add.at(rewards, tried, earned)
        np.add.at(tries, tried, 1)
    means = rewards / np.maximum(tries, 1)
    return (means[SWAP] - means[PASS]) * tries.all(axis=0)
