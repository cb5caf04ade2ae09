"""The public function that runs the suite."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from agents.comparing.methods import as_list
from agents.learning.learner import LEARNERS, require_learner
from agents.learning.settings import MAX_SEED
from agents.loading.table import public
from agents.naming import option
from agents.progress import Progress, on_the_line
from agents.runs.folder import is_unused
from agents.storage import locked, user_path, write_files
from agents.suite.results import RESULTS, Results, read_results
from agents.suite.running import run_function, run_learners
from agents.suite.scorecard import Scorecard
from agents.suite.tasks import TASKS, Judge
from chase_env.compiling.threads import usable_cores
from chase_env.errors import InputError
from chase_env.game.rules import one_of, whole_number
from chase_env.libraries import is_installed
from chase_env.players.play import name_of

MOST_SEEDS = 1000
FIGURE = "scorecard"


@public
def run_suite(
    methods: Mapping[str, Any] | Sequence[Any],
    out: str | PathLike[str] = "runs/suite",
    seeds: int | Sequence[int] = 5,
    tasks: Sequence[str] | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = on_the_line,
) -> Scorecard:
    """Take learning methods through a fixed set of tasks, and find how far each stays from perfect play.

    A task that a method cannot take, or in which it raises, gets an empty cell with the reason.

    Args:
        methods: A dict by name, or a list. Each is "ppo", "dqn" or "tabular"; a function `learn(task, seed)` that
            takes a `Task` and returns anything that `evaluate` takes; or the folder of an earlier method's results.
        out: The folder for the figure, and for each method's results in `out/NAME`. Our learners skip finished runs.
        seeds: How many seeds to train on, or a list of them. An earlier method's folder counts with all of its own.
        tasks: Some of "few-steps", "sparse", "unseen", "memory" and "self-play". By default, all.
        overwrite: Remove the runs of an earlier function of the same name. We cannot tell whether it has changed.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `Scorecard`. Print it to read the table.

    Raises:
        InputError: If an argument is impossible, a name is taken, or stored results are of another version.

    Example:
        >>> import agents
        >>> card = agents.run_suite({"mine": lambda task, seed: "informed:7"}, seeds=1, tasks=["sparse"])
        >>> card.methods, card.gaps[0].round(4)
        (['mine', 'the best threshold', 'tuned'], array([0.0017]))
    """
    out = user_path(out)
    counted = range(whole_number(option("seeds"), seeds, 1, MOST_SEEDS)) if isinstance(seeds, Integral) else seeds
    listed = [*counted] if isinstance(counted, range) else as_list(counted)
    own_seeds = list(dict.fromkeys(whole_number(option("seed"), seed, 0, MAX_SEED) for seed in listed))
    names = list(dict.fromkeys(TASKS if tasks is None else as_list(tasks)))
    for name in names:
        one_of(option("tasks"), name, tuple(TASKS))
    named = _by_name(methods)
    if not (named and names and 0 < len(own_seeds) <= MOST_SEEDS):
        raise InputError(f"the suite needs a method such as ppo, a task, and 1 to {MOST_SEEDS:,} seeds")
    results = {name: _results_of(name, method, out, overwrite) for name, method in named.items()}
    ours = [name for name, method in named.items() if _is_a_learner(method)]
    judges = [Judge(TASKS[name]) for name in names]
    with locked(out):
        for name in (name for name, method in named.items() if callable(method)):
            run_function(named[name], results[name], judges, own_seeds, progress)
        run_learners([results[name] for name in ours], judges, own_seeds, out, usable_cores(), progress)
        cells = [[results[name].cell(task, own_seeds if name in ours else None) for task in names] for name in named]
        baselines = [judge.baselines() for judge in judges]
        cells += [[(own[name], 0) for own in baselines] for name in baselines[0]]
        card = Scorecard([*named, *baselines[0]], names, cells)
        if is_installed("matplotlib"):
            from agents.report.drawing import pictures

            write_files(out, pictures(FIGURE, card.figure, ("png", "pdf")))
    return card


def _by_name(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        pairs = [(str(name), method) for name, method in methods.items()]
    else:
        pairs = [(name_of(one) if callable(one) else Path(str(one)).name, one) for one in as_list(methods)]
    if len({name.casefold() for name, _ in pairs}) < len(pairs):
        raise InputError(f"two of {', '.join(name for name, _ in pairs)} have one name; rename one, or leave it out")
    return dict(pairs)


def _is_a_learner(method: Any) -> bool:
    return isinstance(method, str) and method in LEARNERS


def _results_of(name: str, method: Any, out: Path, overwrite: bool) -> Results:
    """Read an earlier method's results, or find where a new one's go. Nothing is written yet."""
    learner = method if _is_a_learner(method) else None
    if not learner and not callable(method):
        if not (user_path(str(method)) / RESULTS).exists():
            raise InputError(
                f"{method} is no method; name {', '.join(LEARNERS)}, a function, or a folder with {RESULTS}"
            )
        return read_results(user_path(method))
    if not re.fullmatch(r'\w[^\0-\37<>:"/\\|?*]{0,80}', name) or name.startswith(f"{FIGURE}."):
        raise InputError(f"{name!r} cannot be a folder's name; give the methods as a dict, with short plain names")
    if learner:
        require_learner(learner)
    folder = out / name
    if is_unused(folder):
        return Results(folder, learner)
    if not (folder / RESULTS).exists() or (earlier := read_results(folder)).learner != learner:
        raise InputError(f"{folder} holds something else; choose another name, or another {option('out')}")
    if not learner and not overwrite:
        raise InputError(f"{folder} has earlier results; name that folder to see them, or pass overwrite=True")
    return earlier if learner else Results(folder, None)
