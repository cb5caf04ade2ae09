"""Hints to a teacher about a submission. None of them is proof."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from agents.evaluation.scores import Score
from agents.evaluation.table import Table
from agents.loading.fingerprint import digest
from agents.loading.load import load
from agents.policies.agent import Agent
from agents.policies.baselines import CUTOFFS, PLAIN, WITH_CUTOFF
from agents.policies.player import answers_of, start_game
from chase_env import ChaseVectorEnv
from chase_env.errors import InputError
from chase_env.players.policy import ask

TABLES, TURNS = 512, 16  # Agents are compared on so many turns at each of so many tables.
SAME_WIN_RATE = 1e-7


class Habits(NamedTuple):
    """How a submission plays, as far as notes need to know."""

    answers: str | None = None  # A digest of them. None if it failed to give some.
    one_action: bool = False
    used_solver: bool = False
    is_run: bool = False


def habits_of(agent: Agent, table: Table) -> Habits:
    """From its answers to turns of random play."""
    env = ChaseVectorEnv(TABLES, rules=table.rules, opponents=table.lineup.policies)
    seen, random = [env.reset(seed=0)[0]], np.random.default_rng(0)
    seen += [env.step(random.integers(2, size=TABLES))[0] for _ in range(TURNS - 1)]
    with suppress(InputError):  # It has its score already, and must not lose it here.
        start_game(agent.plays)
        answers = np.round(ask(answers_of(agent.plays), np.concatenate(seen)), 4) + 0.0
        return Habits(digest([answers.tobytes()]), set(answers) in ({0.0}, {1.0}))
    return Habits()


def notes_on(graded: Mapping[str, tuple[Score, Habits]], table: Table) -> dict[str, list[str]]:
    """By submission. Two agents play alike if they give the same answers, and any exact win rates agree."""
    specs = [*PLAIN, *(f"{family}:{cutoff}" for family in WITH_CUTOFF for cutoff in CUTOFFS)]
    solved = ["tuned", "myopic", "best"] if table.plan.solves_best else []
    built_in, classmates = {}, defaultdict(list)
    for agent in reversed([*(table.seat(load(spec)) for spec in specs), *map(table.solved, solved)]):
        built_in[habits_of(agent, table).answers] = agent  # The plainest name is kept.
    for name, (score, habits) in graded.items():
        classmates[habits.answers].append((name, score))

    notes = {}
    for name, (score, habits) in graded.items():
        rivals = [one for one in classmates[habits.answers] if one[0] != name and habits.answers]
        spec = built_in.get(habits.answers)
        rivals = [(spec.name, table.score(spec)), *rivals] if spec else rivals
        alike = [other for other, theirs in rivals if _agree(score, theirs)]
        # A run folder does not say what was logged in it.
        logged_solver = habits.is_run and bool({"best", "myopic"} & set(alike[:1]))
        flags = {"used_solver": habits.used_solver or logged_solver, "one_action": habits.one_action}
        notes[name] = [flag for flag, holds in flags.items() if holds] + [f"same_as:{other}" for other in alike]
    return notes


def _agree(first: Score, second: Score) -> bool:
    return bool(first.interval or second.interval) or abs(first.win_rate - second.win_rate) < SAME_WIN_RATE
