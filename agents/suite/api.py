"""The public function that runs the suite."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from os import PathLike
from pathlib import Path
from typing import Any

from agents.comparing.methods import as_list
from agents.learning.learner import LEARNERS, require_learner
from agents.learning.settings import MAX_SEED
from agents.loading.table import public
from agents.naming import option
from agents.progress import Progress, on_the_line
from agents.runs.folder import is_run
from agents.storage import require_writable, user_path
from agents.suite.cells import Cell, cell_of
from agents.suite.judge import BASELINES, Judge
from agents.suite.overview import FIGURE, baseline_rows, draw_overview
from agents.suite.results import RESULTS, Results, read_results
from agents.suite.running import Entrant, Run, must_be_trained, train_runs
from agents.suite.scorecard import Scorecard
from agents.suite.tasks import TASKS, Task
from chase_env.errors import InputError
from chase_env.game.rules import one_of, whole_number
from chase_env.players.play import name_of

MOST_SEEDS = 1000
FOLDER_NAME = re.compile(r'\w[^\0-\37<>:"/\\|?*]{0,80}')  # What every system allows.


@public
def run_suite(
    methods: Mapping[str, Any] | Sequence[Any],
    out: str | PathLike[str] = "runs/suite",
    seeds: int | Iterable[int] = 5,
    tasks: Iterable[str | Task] | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = on_the_line,
) -> Scorecard:
    """Take learning methods through a set of tasks, and find how far each stays from perfect play.

    If a method cannot take a task, raises in it or passes its budget by over a tenth, that cell is empty and says why.

    Args:
        methods: A dict by name, or a list. Each is "ppo", "dqn" or "tabular"; a function `learn(task, seed)`; or the
            folder of an earlier method's results. The function takes a `Task`, and returns anything that `evaluate`
            takes. For a learning curve it yields such an agent now and then, and the last one is scored.
        out: The folder for the figure, and for each method's results in `out/NAME`. Our learners skip finished runs.
        seeds: How many seeds to train on, or a list of them. An earlier method's folder counts with all of its own.
        tasks: Names from `TASKS`, or a `Task` of your own for each. By default, all of ours.
        resume: Your word that a function is the same as the one whose results are stored under its name. Only runs
            that have not finished are then trained.
        overwrite: Train the runs that this call asks for again. Each replaces its stored one as soon as it is ready.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `Scorecard`. Print it to read it.

    Raises:
        InputError: If an argument is impossible, a name is taken, or stored results are of another version.

    Example:
        >>> import agents
        >>> card = agents.run_suite({"mine": lambda task, seed: "informed:7"}, seeds=1, tasks=["sparse"])
        >>> card.methods, card.gaps[0].round(4)
        (['mine', 'the best threshold', 'tuned'], array([0.0017]))
    """
    if resume and overwrite:
        raise InputError("resume keeps finished runs, and overwrite replaces them; give one of the two")
    out = user_path(out).absolute()  # A user's function may change the working folder.
    listed_seeds = _seeds_from(seeds)
    listed_tasks = _tasks_from(tasks)
    results = {}
    entrants = {}
    for name, method in _by_name(methods).items():
        if callable(method) or _is_a_learner(method):
            entrants[name] = _entrant_of(name, method, out, may_have_results=resume or overwrite)
            results[name] = entrants[name].results
        else:
            results[name] = _earlier_results(method)
    judges = [Judge(task) for task in listed_tasks]
    asked = [Run(entrant, judge, seed) for entrant, judge, seed in product(entrants.values(), judges, listed_seeds)]
    runs = [run for run in asked if must_be_trained(run, resume, overwrite)]

    require_writable(out, f"choose another {option('out')}")  # Up to here, nothing has been written.
    train_runs(runs, progress)
    rows = []
    for name in results:
        if name in entrants:
            rows.append([_cell_of_this_call(entrants[name], judge, listed_seeds) for judge in judges])
        else:
            rows.append([_stored_cell(results[name], judge) for judge in judges])
    draw_overview(out, results, judges)
    task_names = [task.name for task in listed_tasks]
    return Scorecard(methods=[*results, *BASELINES], tasks=task_names, cells=rows + baseline_rows(judges))


def _cell_of_this_call(entrant: Entrant, judge: Judge, seeds: list[int]) -> Cell:
    task = judge.task.name
    for seed in seeds:
        if failure := entrant.failures.get((task, seed)):
            return Cell(reason=failure.reason)
    return cell_of([entrant.results.outcomes[task][seed] for seed in seeds], judge.description)


def _stored_cell(results: Results, judge: Judge) -> Cell:
    return cell_of(list(results.outcomes.get(judge.task.name, {}).values()), judge.description)


def _seeds_from(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(whole_number(option("seeds"), seeds, 1, MOST_SEEDS)))
    listed = [whole_number(option("seed"), seed, 0, MAX_SEED) for seed in islice(seeds, MOST_SEEDS + 1)]
    if not 0 < len(listed) <= MOST_SEEDS:
        raise InputError(f"the suite needs 1 to {MOST_SEEDS:,} seeds")
    return list(dict.fromkeys(listed))


def _tasks_from(tasks: Any) -> list[Task]:
    if tasks is None:
        tasks = TASKS
    elif isinstance(tasks, str) or not isinstance(tasks, Iterable):
        tasks = [tasks]
    listed: list[Task] = []
    for task in tasks:
        if not isinstance(task, Task):
            one_of(option("tasks"), task, tuple(TASKS))
            task = TASKS[task]
        if not FOLDER_NAME.fullmatch(str(task.name)) or task.name == RESULTS:
            raise InputError(f"{task.name!r} cannot be a folder's name; give the task a short plain name")
        if task not in listed:
            listed.append(task)
    if not listed:
        raise InputError(f"the suite needs a task, such as {next(iter(TASKS))}")
    _require_distinct([task.name for task in listed])
    return listed


def _by_name(methods: Any) -> dict[str, Any]:
    """Name each method. In a list, a function goes by its own name, and a folder by its last part."""
    if isinstance(methods, Mapping):
        pairs = [(str(name), method) for name, method in methods.items()]
    else:
        pairs = []
        for method in as_list(methods):
            pairs.append((name_of(method) if callable(method) else Path(str(method)).name, method))
    if not pairs:
        raise InputError("the suite needs a method, such as ppo")
    for name, _ in pairs:
        if name.casefold() in BASELINES:
            raise InputError(f"every scorecard has a baseline called {name}; give your method another name")
    _require_distinct([name for name, _ in pairs])
    return dict(pairs)


def _require_distinct(names: list[str]) -> None:
    if len({name.casefold() for name in names}) < len(names):
        raise InputError(f"two of {', '.join(names)} have one name; rename one, or leave it out")


def _is_a_learner(method: Any) -> bool:
    return isinstance(method, str) and method in LEARNERS


def _earlier_results(method: Any) -> Results:
    folder = user_path(str(method)).absolute()
    if not (folder / RESULTS).exists():
        raise InputError(f"{method} is no method; name {', '.join(LEARNERS)}, a function, or a folder with {RESULTS}")
    return read_results(folder)


def _entrant_of(name: str, method: Any, out: Path, may_have_results: bool) -> Entrant:
    """Find where a method's results go, and read any that are there."""
    if not FOLDER_NAME.fullmatch(name) or name.startswith(f"{FIGURE}."):
        raise InputError(f"{name!r} cannot be a folder's name; give the methods as a dict, with short plain names")
    learner = method if _is_a_learner(method) else None
    if learner:
        require_learner(learner)
    folder = out / name
    results = read_results(folder) if (folder / RESULTS).exists() else Results(folder, learner)
    if results.learner != learner or folder.is_file() or is_run(folder):
        raise InputError(f"{folder} holds something else; choose another name, or another {option('out')}")
    if learner is None and results.has_a_finished_run and not may_have_results:
        raise InputError(
            f"{folder} has earlier results, and we cannot tell whether the function has changed. If it has not, pass "
            "resume=True to add to them. Otherwise pass overwrite=True, or choose another name"
        )
    return Entrant(results=results, learn=None if learner else method)
