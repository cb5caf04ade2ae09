"""The figure in a suite's folder, which shows every method that has results there."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.storage import write_files
from agents.suite.cells import Cell, cell_of
from agents.suite.judge import BASELINES, Judge
from agents.suite.results import RESULTS, Results, read_results
from agents.suite.scorecard import Scorecard
from agents.suite.tasks import TASKS
from chase_env.errors import InputError
from chase_env.libraries import is_installed

FIGURE = "scorecard"


def draw_overview(out: Path, named: Mapping[str, Results], judges: Sequence[Judge]) -> None:
    """Draw all the seeds of the `named` methods and of any others in `out`, on every task that one of them has."""
    if not is_installed("matplotlib"):
        return
    from agents.report.drawing import pictures

    methods = dict(named)
    shown = {results.folder.resolve() for results in named.values()}
    for path in sorted(out.glob(f"*/{RESULTS}")):
        if path.parent.resolve() not in shown:
            with suppress(InputError):  # Its fault is told when the user names it.
                methods.setdefault(path.parent.name, read_results(path.parent))
    descriptions = _tasks_among(list(methods.values()), judges)

    rows = []
    for results in methods.values():
        outcomes = {task: list(results.outcomes.get(task, {}).values()) for task in descriptions}
        rows.append([cell_of(outcomes[task], description) for task, description in descriptions.items()])
    judge_of = {judge.task.name: judge for judge in judges}
    for task, description in descriptions.items():
        if task not in judge_of and task in TASKS and description is None:
            judge_of[task] = Judge(TASKS[task])
    rows += baseline_rows([judge_of.get(task) for task in descriptions])
    card = Scorecard(methods=[*methods, *BASELINES], tasks=list(descriptions), cells=rows)
    write_files(out, pictures(FIGURE, card.figure, ("png", "pdf")))


def baseline_rows(judges: Sequence[Judge | None]) -> list[list[Cell]]:
    """Make a row of cells for each baseline. A user's task from an earlier call has no judge, and so no baselines."""
    rows: list[list[Cell]] = [[] for _ in BASELINES]
    for judge in judges:
        for number, row in enumerate(rows):
            row.append(Cell(gap=judge.baseline_gaps[number][0]) if judge else Cell())
    return rows


def _tasks_among(methods: Sequence[Results], judges: Sequence[Judge]) -> dict[str, Any]:
    """Return each task's description by its name, with ours first. Of two with one name, this call's counts."""
    descriptions = {judge.task.name: judge.description for judge in judges}
    for results in methods:
        for task, by_seed in results.outcomes.items():
            for outcome in by_seed.values():
                descriptions.setdefault(task, outcome.task)
    ours = {task: descriptions[task] for task in TASKS if task in descriptions}
    return ours | descriptions
