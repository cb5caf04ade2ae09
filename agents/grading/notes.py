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

    answers: str | None = None  # A digest of its answers to a fixed list of turns. None if it failed to give some.
    one_action: bool = False  # Whether it always swaps, or always passes.
    used_solver: bool = False
    is_run: bool = False


def habits_of(agent: Agent, scorer: Scorer) -> Habits:
    """Find how the agent plays, by asking it about the same turns of random play as every other."""
    env = ChaseVectorEnv(TABLES, rules=scorer.rules, opponents=scorer.lineup.policies, memory=agent.play.memory)
    random = np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    seen = [observations]
    for _ in range(TURNS - 1):
        observations, *_ = env.step(random.integers(2, size=TABLES))
        seen.append(observations)
    with suppress(InputError):  # It has its score already, and must not lose it here.
        agent.require_seat()
        agent.start_game()
        answers = np.round(answers_in_turn(agent.play, seen), 4) + 0.0  # Adding zero turns -0.0 into 0.0.
        return Habits(answers=digest([answers.tobytes()]), one_action=set(answers) in ({0.0}, {1.0}))
    return Habits()


def notes_on(graded: Mapping[str, tuple[Score, Habits]], scorer: Scorer) -> dict[str, list[str]]:
    """Return each submission's notes. Two agents play alike if their answers and any exact win rates agree."""
    built_in: dict[str | None, Agent] = {}  # By the digest of its answers. Of two that play alike, the first is kept.
    for agent in _built_in_agents(scorer):
        built_in.setdefault(habits_of(agent, scorer).answers, agent)
    classmates = defaultdict(list)  # By the digest of their answers.
    for name, (score, habits) in graded.items():
        classmates[habits.answers].append((name, score))

    notes = {}
    for name, (score, habits) in graded.items():
        twin = built_in.get(habits.answers)
        if twin and not _agree(score, scorer.score(twin)):
            twin = None
        alike = [other for other, theirs in classmates[habits.answers] if other != name and _agree(score, theirs)]
        # A run folder does not say what was logged in it, so one that plays like a solved strategy is noted too.
        is_a_solved_run = habits.is_run and twin and uses_solver(twin)

        flags = []
        if habits.used_solver or is_a_solved_run:
            flags.append("used_solver")
        if habits.one_action:
            flags.append("one_action")
        if twin:
            flags.append(f"same_as:{twin.name}")
        elif alike and habits.answers:
            others = f" and {len(alike) - 1} more" if len(alike) > 1 else ""
            flags.append(f"same_as:{alike[0]}{others}")
        notes[name] = flags
    return notes


def _built_in_agents(scorer: Scorer) -> list[Agent]:
    """List the agents of ours that a submission could be a copy of, with the plainest first."""
    specs = list(PLAIN)
    for family in WITH_CUTOFF:
        specs += [f"{family}:{cutoff}" for cutoff in CUTOFFS]
    agents = [scorer.seat(load(spec)) for spec in specs]
    if scorer.plan.solves_best:
        agents += [scorer.solved(builtin) for builtin in (TUNED, MYOPIC, BEST) if scorer.plan.can_make(builtin)]
    return agents


def _agree(first: Score, second: Score) -> bool:
    """Tell whether two win rates could be the same. A sampled one is too rough to rule that out."""
    if first.interval or second.interval:
        return True
    return abs(first.win_rate - second.win_rate) < SAME_WIN_RATE
