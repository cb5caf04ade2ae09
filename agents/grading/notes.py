"""Hints to a teacher about a submission. None of them is proof."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from agents.baselines.charts import PLAIN, WITH_CUTOFF
from agents.baselines.thresholds import CUTOFFS
from agents.loading.fingerprint import digest
from agents.loading.load import load
from agents.policies.agent import Agent
from agents.policies.trial import answers_in_turn
from agents.scoring.builtins import BEST, MYOPIC, TUNED, uses_solver
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Score
from chase_env import ChaseVectorEnv
from chase_env.errors import InputError

TABLES = 512
TURNS = 16  # At each table, for comparing agents.
SAME_WIN_RATE = 1e-7


class Habits(NamedTuple):
    """How a submission plays, as far as notes need to know."""

    answers: str | None = None  # A digest of them. None if it failed to give some.
    one_action: bool = False
    used_solver: bool = False
    is_run: bool = False


def habits_of(agent: Agent, scorer: Scorer) -> Habits:
    """Ask the agent about turns of random play."""
    env = ChaseVectorEnv(TABLES, rules=scorer.rules, opponents=scorer.lineup.policies, memory=agent.play.memory)
    seen = [env.reset(seed=0)[0]]
    random = np.random.default_rng(0)
    seen += [env.step(random.integers(2, size=TABLES))[0] for _ in range(TURNS - 1)]
    with suppress(InputError):  # It has its score already, and must not lose it here.
        agent.require_seat()
        agent.start_game()
        answers = np.round(answers_in_turn(agent.play, seen), 4) + 0.0
        return Habits(digest([answers.tobytes()]), set(answers) in ({0.0}, {1.0}))
    return Habits()


def notes_on(graded: Mapping[str, tuple[Score, Habits]], scorer: Scorer) -> dict[str, list[str]]:
    """Return each submission's notes. Two agents play alike if their answers and any exact win rates agree."""
    specs = [*PLAIN, *(f"{family}:{cutoff}" for family in WITH_CUTOFF for cutoff in CUTOFFS)]
    solved = [one for one in (TUNED, MYOPIC, BEST) if scorer.plan.solves_best and scorer.plan.can_make(one)]
    built_in = {}
    classmates = defaultdict(list)
    for agent in reversed([*(scorer.seat(load(spec)) for spec in specs), *map(scorer.solved, solved)]):
        built_in[habits_of(agent, scorer).answers] = agent  # The plainest name is kept.
    for name, (score, habits) in graded.items():
        classmates[habits.answers].append((name, score))

    notes = {}
    for name, (score, habits) in graded.items():
        flags = []
        spec = built_in.get(habits.answers)
        spec = spec if spec and _agree(score, scorer.score(spec)) else None
        # A run folder does not say what was logged in it.
        if habits.used_solver or (habits.is_run and spec and uses_solver(spec)):
            flags.append("used_solver")
        if habits.one_action:
            flags.append("one_action")
        alike = [other for other, theirs in classmates[habits.answers] if other != name and _agree(score, theirs)]
        if spec:
            flags.append(f"same_as:{spec.name}")
        elif alike and habits.answers:
            flags.append(f"same_as:{alike[0]}" + (f" and {len(alike) - 1} more" if len(alike) > 1 else ""))
        notes[name] = flags
    return notes


def _agree(first: Score, second: Score) -> bool:
    return bool(first.interval or second.interval) or abs(first.win_rate - second.win_rate) < SAME_WIN_RATE
