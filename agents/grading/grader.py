"""Scoring other people's files, each in a process of its own, so that a broken one costs only its own row."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agents.api.answer_key import SOLVER_USED
from agents.evaluation.evaluator import Evaluator, prepare, seat_lineup
from agents.evaluation.intervals import Outcomes
from agents.evaluation.sampling import play_games
from agents.evaluation.scores import Result, Score
from agents.evaluation.survey import Survey, survey
from agents.grading.notes import Habits, answers_of, notes_on, trial_turns
from agents.grading.submissions import Submission, open_submission
from agents.isolation.pool import Failure, run_in_subprocesses
from agents.isolation.worker import start_clock, tell_stage
from agents.loading.load import load, load_all, load_lineup
from agents.loading.specs import PERFECT
from agents.planning.plan import Plan
from agents.policies.agent import Agent
from agents.progress import Progress, silent
from chase_env import Policy, Rules
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.players.policy import name_of, to_numpy

LOADING = "while it was loaded; a file should load what it has learned, and not train again"
PLAYING = "while it was asked for its actions; a function of a whole batch of observations is far quicker"


class Assignment(NamedTuple):
    """What is the same for the whole class."""

    vs: Any  # The specs of the evaluator's opponents, for each process to load.
    file: str
    name: str | None
    greedy: bool
    finds_mistakes: bool


@dataclass(frozen=True)
class Grade:
    submission: Submission
    result: Result | None = None
    error: str | None = None
    survey: Survey | None = None
    notes: list[str] = field(default_factory=list)


class _Marked(NamedTuple):
    """What comes back from a submission's process. Its policy stays there."""

    agent: Agent
    score: Score
    outcomes: Outcomes | None  # The games that headroom needs.
    habits: Habits
    survey: Survey | None


class _Transcript:
    """Writes down a policy's answers while it is scored. Finding its mistakes asks the same, and reads them back."""

    def __init__(self, policy: Policy) -> None:
        self.name = name_of(policy)
        self.is_read_back = False
        self._policy = policy
        self._answers: dict[int, Any] = {}

    def swap_probability(self, observations: Observations) -> Any:
        key = hash(observations.tobytes())
        if not (self.is_read_back and key in self._answers):
            self._answers[key] = to_numpy(self._policy.swap_probability(observations)).copy()
        return self._answers[key]


def grade(
    evaluator: Evaluator,
    assignment: Assignment,
    submissions: Sequence[Submission],
    seconds: float,
    at_once: int,
    progress: Progress = silent,
) -> list[Grade]:
    """Best first, and failures last."""
    progress(f"Grading: 0 of {len(submissions)} done", 0.0)
    finished = run_in_subprocesses(partial(_mark, evaluator.plan, assignment), submissions, at_once, seconds)
    outcomes = {}
    for done, (submission, outcome) in enumerate(finished, start=1):
        outcomes[submission] = outcome
        progress(f"Grading: {done} of {len(submissions)} done", done / len(submissions))
    played = {one.name: (own.score, own.habits) for one in submissions if isinstance(own := outcomes[one], _Marked)}
    notes = notes_on(played, evaluator) if played else {}

    def graded(submission: Submission) -> Grade:
        if isinstance(marked := outcomes[submission], Failure):
            return Grade(submission, error=marked.cause)
        if marked.outcomes is not None:
            evaluator.played[marked.agent] = marked.outcomes
        result = replace(evaluator.result(marked.agent, marked.score), agent=submission.spec)
        return Grade(submission, result, survey=marked.survey, notes=notes[submission.name])

    return sorted(map(graded, submissions), key=lambda one: -one.result.score.win_rate if one.result else 1)


def _mark(plan: Plan, assignment: Assignment, submission: Submission) -> _Marked:
    """In the submission's own process."""
    evaluator = Evaluator(plan, seat_lineup(load_lineup(assignment.vs), plan.rules))
    _compile(plan)
    if plan.samples_regret and not plan.any_policy_is_exact:
        evaluator.solved("best")  # The submission should not pay for this.
    solver_uses: list[str] = []
    sys.addaudithook(lambda event, _: solver_uses.append(event) if event == SOLVER_USED else None)

    start_clock()
    tell_stage(LOADING)
    spec = open_submission(submission, assignment.file, assignment.name, Path(tempfile.mkdtemp()))
    (agent,) = load_all([spec], assignment.greedy)
    used_solver = agent.kind in PERFECT
    tell_stage(PLAYING)
    agent = evaluator.seat(agent)
    transcript = _Transcript(agent.policy)
    if assignment.finds_mistakes and agent.kind == "external":
        agent = replace(agent, policy=transcript)
    (score,) = evaluator.scores([agent])
    if plan.ceiling == "myopic":
        evaluator.outcomes(agent, plan.yardstick_games(agent))

    start_clock()  # Notes and feedback must not use up the time that a score may take.
    answers = answers_of(agent, trial_turns(evaluator))
    habits, studied = Habits(*answers, used_solver or bool(solver_uses), spec.kind == "run"), None
    if assignment.finds_mistakes and plan.ceiling:
        start_clock()
        transcript.is_read_back = True
        with suppress(InputError):
            studied = survey(evaluator, agent)
    return _Marked(Agent(agent.name, agent.kind), score, evaluator.played.get(agent), habits, studied)


def _compile(plan: Plan) -> None:
    """Score a dummy before the clock starts. After an install, compiling takes longer than a submission may."""
    evaluator, (dummy,) = prepare([load(lambda observations: observations[:, 0])], load_lineup("pass"), Rules(2, 1))
    evaluator.scores([dummy])
    evaluator.watch(dummy, range(1), 0)
    if not plan.is_exact(dummy):
        play_games(dummy, None, plan.rules, range(1))
