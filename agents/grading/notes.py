"""Hints to a teacher about a submission. None of them is proof."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from agents.evaluation.evaluator import Evaluator
from agents.evaluation.sampling import start_game
from agents.evaluation.scores import Score
from agents.loading.fingerprint import digest
from agents.loading.load import load
from agents.policies.agent import Agent
from agents.policies.baselines import CUTOFFS, PLAIN, WITH_CUTOFF
from agents.policies.probe import turns_against
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.players.policy import ask

TABLES = 512  # Each gives 16 turns to compare agents on.
SAME_WIN_RATE = 1e-7


class Habits(NamedTuple):
    """How a submission plays, as far as notes need to know."""

    answers: str | None  # A digest of them. None if it failed to give some.
    one_action: bool
    used_solver: bool
    is_run: bool


def trial_turns(evaluator: Evaluator) -> Observations:
    return turns_against(evaluator.lineup, evaluator.rules, TABLES)


def answers_of(agent: Agent, turns: Observations) -> tuple[str | None, bool]:
    """A digest of its answers, and whether all are one action."""
    with suppress(InputError):  # It has its score already, and must not lose it here.
        start_game(agent)
        answers = np.round(ask(agent.policy, turns.copy()), 4) + 0.0
        return digest([answers.tobytes()]), set(answers) in ({0.0}, {1.0})
    return None, False


def notes_on(graded: Mapping[str, tuple[Score, Habits]], evaluator: Evaluator) -> dict[str, list[str]]:
    """By submission. Two agents play alike if they give the same answers, and any exact win rates agree."""
    specs = [*PLAIN, *(f"{family}:{cutoff}" for family in WITH_CUTOFF for cutoff in CUTOFFS)]
    solved = ["tuned", "myopic", "best"] * evaluator.plan.solves_best
    turns, built_in, classmates = trial_turns(evaluator), {}, defaultdict(list)
    for agent in reversed([*map(load, specs), *map(evaluator.solved, solved)]):  # The plainest name is kept.
        built_in[answers_of(agent, turns)[0]] = agent
    for name, (score, habits) in graded.items():
        classmates[habits.answers].append((name, score))

    notes = {}
    for name, (score, habits) in graded.items():
        rivals = [one for one in classmates[habits.answers] if one[0] != name and habits.answers]
        spec = built_in.get(habits.answers)
        rivals = [(spec.name, evaluator.scores([spec])[0]), *rivals] if spec else rivals
        alike = [other for other, theirs in rivals if _agree(score, theirs)]
        # A run folder does not say what was logged in it.
        logged_solver = habits.is_run and bool({"best", "myopic"} & set(alike[:1]))
        flags = {"used_solver": habits.used_solver or logged_solver, "one_action": habits.one_action}
        notes[name] = [flag for flag, holds in flags.items() if holds] + [f"same_as:{other}" for other in alike]
    return notes


def _agree(first: Score, second: Score) -> bool:
    return bool(first.interval or second.interval) or abs(first.win_rate - second.win_rate) < SAME_WIN_RATE
