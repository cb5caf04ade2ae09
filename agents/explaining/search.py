"""The search for lessons. An estimate only chooses a box, and a score decides whether it stays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.exact.cells import cell_shape, cells_of, possible_cells
from agents.exact.overlay import Overlay, keeping_answers
from agents.exact.round import Floats
from agents.exact.strategy import FALLBACK
from agents.explaining.boxes import Advice, best_box
from agents.explaining.wording import Box
from agents.policies.agent import Agent
from agents.scoring.leads import lead
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison, Score
from agents.scoring.survey import sum_by_cell, visits_of
from chase_env import PASS, SWAP, ChaseVectorEnv, decode

LEAST_GAIN = 1e-4  # A lesson must gain a hundredth of a point.
LEAST_DOUBT = 1e-6  # A chance of a swap that is closer than this to 0 or 1 is rounding, and no hesitation.
TABLES = 2000
TURNS = 250  # At each table, for the worth of a swap where the solver cannot tell it.
EXPLORATION = 0.3


class Step(NamedTuple):
    """A lesson that has been proven."""

    action: int
    box: Box
    score: Score  # Of the agent with this lesson and those before it.
    gain: Comparison  # Over the agent with only those before it.


class Habits(NamedTuple):
    """How an agent plays in each cell, as arrays [the action that it takes, *cell]."""

    turns: Floats  # How many times a game it takes that action there.
    swap_worth: Floats  # What a swap is worth over a pass, summed over those turns.
    hesitates: bool  # Whether it has a turn at which it may take either action.


class Search:
    """Teaches an agent one lesson after another."""

    def __init__(self, scorer: Scorer, agent: Agent) -> None:
        self._scorer = scorer
        self._agent = agent
        self._untaught: Overlay = keeping_answers(agent.play, scorer.rules.players).source
        self._worth_by_play = None if scorer.plan.ceiling else _worth_by_play(scorer)
        self._forced = self._untaught.forced  # The action that the lessons so far give to each cell, or NaN.
        self._taught = agent
        self.own_habits = self._habits_of(agent)  # Without any lesson.

    def run(self, most_lessons: int) -> list[Step]:
        """Find so many lessons, or fewer if no other gains enough."""
        steps: list[Step] = []
        while len(steps) < most_lessons:
            self._scorer.progress(f"Finding lessons for {self._agent.name}", len(steps) / most_lessons)
            habits = self._habits_of(self._taught) if steps else self.own_habits
            step = self._teach_one(habits)
            if step is None:
                break
            steps.append(step)
        return steps

    def greedy_score(self) -> Score:
        """Score the agent, without lessons, as it would play by its likelier action."""
        return self._scorer.score(self._with_overlay(replace(self._untaught, greedy=True)))

    def graduate(self) -> Agent:
        """Make the taught agent for a user to hold. It keeps no answers, since they may go on training its base."""
        base = self._untaught.base
        play = base.then(Overlay(base, self._forced).step)
        taught = self._with_overlay(self._untaught)
        return replace(taught, name=f"{self._agent.name} with lessons", play=play, rules=self._scorer.rules)

    def _teach_one(self, habits: Habits) -> Step | None:
        """Try the best box of each action, the more promising first. Keep the first that surely wins more."""
        proposals = []
        for action in (PASS, SWAP):
            if found := best_box(self._advice(action, habits), self._scorer.rules.players):
                promise, box = found
                proposals.append((promise, action, box))
        for _, action, box in sorted(proposals, reverse=True):
            forced = self._forced.copy()
            forced[box.cells] = action
            taught = self._with_overlay(replace(self._untaught, forced=forced))
            score = self._scorer.score(taught)  # First, so that a sampled lead can use the same games.
            gain = lead(self._scorer, taught, self._taught)
            if _is_sure_gain(gain):
                self._forced = forced
                self._taught = taught
                return Step(action=action, box=box, score=score, gain=gain)
        return None

    def _advice(self, action: int, habits: Habits) -> Advice:
        """Work out what each cell counts for a lesson that gives this action."""
        other = SWAP if action == PASS else PASS
        advantage = habits.swap_worth if action == SWAP else -habits.swap_worth
        # Advice must be good wherever it applies, so a cell where the agent already errs this way counts against it.
        worth = advantage[other] + np.minimum(advantage[action], 0)
        return Advice(
            worth=worth,
            turns=habits.turns.sum(axis=0),
            changed_turns=habits.turns[other],
            contradicts=(self._forced == other) & possible_cells(self._scorer.rules.players),
        )

    def _habits_of(self, agent: Agent) -> Habits:
        players = self._scorer.rules.players
        shape = cell_shape(players)
        turns = np.zeros((2, *shape))
        swap_worth = np.zeros((2, *shape))
        hesitates = False
        for visits in visits_of(self._scorer, agent):
            cells = cells_of(visits.turns, players)
            worth = visits.gain if self._worth_by_play is None else self._worth_by_play.take(cells)
            for action, chance in ((PASS, 1 - visits.swap), (SWAP, visits.swap)):
                taken = visits.frequency * chance
                turns[action] += sum_by_cell(cells, taken, shape)
                swap_worth[action] += sum_by_cell(cells, taken * worth, shape)
            is_mixed = np.minimum(visits.swap, 1 - visits.swap) > LEAST_DOUBT
            hesitates |= bool((is_mixed & (visits.frequency > 0)).any())
        return Habits(turns=turns, swap_worth=swap_worth, hesitates=hesitates)

    def _with_overlay(self, overlay: Overlay) -> Agent:
        return replace(self._agent, play=overlay.play, spec=None, loaded_from=None, layers=None, trial=None)


def _is_sure_gain(gain: Comparison) -> bool:
    if gain.interval and gain.interval[0] <= 0:
        return False
    return gain.difference >= LEAST_GAIN


def _worth_by_play(scorer: Scorer) -> Floats:
    """Estimate the counters that a swap saves in each cell, from games in which a simple rule now and then explores."""
    players = scorer.rules.players
    env = ChaseVectorEnv(TABLES, rules=scorer.rules, opponents=scorer.lineup.policies, reward="counter")
    observations, _ = env.reset(seed=scorer.plan.effort.seed)
    random = np.random.default_rng(scorer.plan.effort.seed)
    rewards = np.zeros((2, np.prod(cell_shape(players))))  # [action, cell]
    tries = np.zeros_like(rewards)
    for _ in range(TURNS):
        explores = random.random(TABLES) < EXPLORATION
        swaps = (FALLBACK.swap_probability(observations) > 0) ^ explores
        tried = swaps.astype(np.int64), cells_of(decode(observations), players)
        observations, earned, *_ = env.step(swaps)
        np.add.at(rewards, tried, earned)
        np.add.at(tries, tried, 1)
    means = rewards / np.maximum(tries, 1)
    has_tried_both = tries.all(axis=0)
    return (means[SWAP] - means[PASS]) * has_tried_both
