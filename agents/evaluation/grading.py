"""Scoring other people's files, each in a process of its own, so that a broken one costs only its own row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agents.evaluation.evaluator import Evaluator, prepare, seat_lineup
from agents.evaluation.intervals import Outcomes
from agents.evaluation.sampling import play_games
from agents.evaluation.scores import Result, Score
from agents.isolation.pool import Failure, run_in_subprocesses
from agents.isolation.worker import start_clock
from agents.loading.load import load, load_all, load_lineup
from agents.planning.plan import Plan
from agents.policies.agent import Agent
from agents.progress import Progress, silent
from agents.runs.folder import is_run
from agents.storage import user_path
from chase_env import Rules


def list_submissions(names: Sequence[str]) -> list[str]:
    """A folder that is not a run stands for the files and runs in it."""
    found = []
    for name in names:
        path = user_path(name)
        inside = sorted(path.iterdir()) if name and path.is_dir() and not is_run(path) else []
        playable = [one for one in inside if one.suffix.lower() in (".py", ".zip") or is_run(one)]
        found += [str(one) for one in playable if not one.name.startswith((".", "__"))] or [name]
    return list(dict.fromkeys(found))


def grade(
    evaluator: Evaluator,
    vs: Any,
    submissions: Sequence[str],
    seconds: float,
    at_once: int,
    greedy: bool,
    progress: Progress = silent,
) -> list[tuple[str, Result | Failure]]:
    """Best first, and failures last. `vs` is the specs of the evaluator's opponents, for each process to load."""
    results: dict[str, Any] = dict.fromkeys(submissions)
    progress(f"Grading: 0 of {len(submissions)} done", 0.0)
    finished = run_in_subprocesses(partial(_score, evaluator.plan, vs, greedy), submissions, at_once, seconds)
    for done, (name, outcome) in enumerate(finished, start=1):
        results[name] = outcome
        progress(f"Grading: {done} of {len(submissions)} done", done / len(submissions))
    for name, outcome in results.items():
        if not isinstance(outcome, Failure):
            agent, score, evaluator.played[agent] = outcome
            results[name] = replace(evaluator.result(agent, score), agent=name)
    return sorted(results.items(), key=lambda row: 1 if isinstance(row[1], Failure) else -row[1].score.win_rate)


def _score(plan: Plan, vs: Any, greedy: bool, submission: str) -> tuple[Agent, Score, Outcomes | None]:
    """In the submission's own process. Its policy stays there, so the games that headroom needs are sent back."""
    evaluator = Evaluator(plan, seat_lineup(load_lineup(vs), plan.rules))
    _compile(plan)
    if plan.samples_regret and not plan.any_policy_is_exact:
        evaluator.solved("best")  # The submission should not pay for this.
    start_clock()
    agent = evaluator.seat(*load_all([submission], greedy))
    (score,) = evaluator.scores([agent])
    if plan.ceiling == "myopic":
        evaluator.outcomes(agent, plan.yardstick_games(agent))
    return Agent(agent.name, agent.kind), score, evaluator.played.get(agent)


def _compile(plan: Plan) -> None:
    """Score a dummy before the clock starts. After an install, compiling takes longer than a submission may."""
    evaluator, (dummy,) = prepare([load(lambda observations: observations[:, 0])], load_lineup("pass"), Rules(2, 1))
    evaluator.scores([dummy])
    evaluator.watch(dummy, range(1), 0)
    if not plan.is_exact(dummy):
        play_games(dummy, None, plan.rules, range(1))
