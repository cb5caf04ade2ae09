"""Scoring other people's files, each in a process of its own, so that a broken one costs only its own row."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.evaluation.judge import Judge, Rating
from agents.isolation.apart import Failure, run_apart
from agents.isolation.worker import start_clock
from agents.loading import load_lineup, load_policy
from agents.progress import Progress, silent
from agents.runs.folder import is_run
from agents.specs import Agent
from agents.storage import user_path
from chase_env import Rules
from chase_env.players.policy import FunctionPolicy


@dataclass(frozen=True)
class Exam:
    """The arguments of a Judge, in a form that travels to another process."""

    rules: Rules
    vs: Agent  # Specs.
    position: int | None
    games: int | None
    seed: int

    def judge(self, progress: Progress = silent) -> Judge:
        opponents = load_lineup(self.vs, self.rules, progress)
        return Judge(self.rules, opponents, self.position, self.games, self.seed, progress)

    def rate(self, submission: str) -> Rating:
        """With the games that headroom will need, since the policy stays in this process."""
        judge = self.judge()
        _warm_up(judge)
        start_clock()
        (rating,) = judge.rate([judge.load(submission)])
        if judge.ceiling_name == "myopic":
            judge.finishes(rating, judge.yardstick_games)
        return Rating(None, rating.score, rating.finishes)


def _warm_up(judge: Judge) -> None:
    """Compile what scoring needs, which after an install takes longer than a submission may."""
    tiny = Judge(Rules(2, 1), load_policy("pass"))
    nobody = FunctionPolicy("nobody", lambda observations: observations[:, 0])
    tiny.scores([nobody])
    if judge.games or not judge.solver.limit_for(nobody).allows(judge.rules):
        Judge(judge.rules, load_policy("pass"), games=1).sample(nobody)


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
    exam: Exam, submissions: Sequence[str], seconds: float, at_once: int, progress: Progress = silent
) -> list[tuple[str, Rating | Failure]]:
    """Best first, and failures last. Equals keep the order in which they were named."""
    results: dict[str, Rating | Failure] = {}
    progress(f"Grading: 0 of {len(submissions)} done", 0.0)
    for name, result in run_apart(exam.rate, submissions, at_once, seconds):
        results[name] = result
        progress(f"Grading: {len(results)} of {len(submissions)} done", len(results) / len(submissions))
    rows = [(name, results[name]) for name in submissions]
    return sorted(rows, key=lambda row: -row[1].score.win_rate if isinstance(row[1], Rating) else 1)
