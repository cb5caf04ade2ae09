"""Train every combination of the lists below, and sum up each across its seeds. Finished runs are skipped.

Any setting that is a number may be given several values, and so may --memory.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from agents.cli import output
from agents.cli.flags import add_formats, add_opponents, add_rules, chosen_rules, jobs_at_once, seats_and_fields
from agents.cli.parser import Flags, Parser
from agents.cli.settings import ALGO, NO_MEMORY, add_settings, values_to_try
from agents.cli.tables import print_table
from agents.comparing.opponents import short_names_of
from agents.learning.learner import require_learner
from agents.learning.resuming import new_record
from agents.learning.settings import Settings, applies_to
from agents.loading.load import load_lineup
from agents.loading.table import rules_for
from agents.naming import option
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup
from agents.progress import Progress
from agents.recording.matching import stored_form
from agents.recording.recorder import seat_for_a_run
from agents.scoring.headroom import HeadroomScale
from agents.scoring.plan import make_plan
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Result
from agents.scoring.seeds import across_seeds
from agents.storage import locked, user_path
from agents.sweep.jobs import Job, pack
from agents.sweep.summary_file import RunList, Summary, experiment_id
from agents.sweep.sweep import Experiment, closing_scores, finished_runs, run_sweep
from agents.text import briefly
from agents.text_table import Row, table_of
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.memory import KINDS as MEMORIES
from chase_env.game.rules import whole_number

MAX_RUNS = 10_000
SOME_FAILED = 1
WORD_COLUMNS = ("trained against", "scored against")


class PlannedRun(NamedTuple):
    settings: Settings
    rules: Rules
    lineup: Lineup
    varied: dict[str, Any]  # Its values of the settings that the sweep varies.


def add_flags(parser: Parser) -> None:
    parser.flag("--out", Path, "The folder for the runs, summary.csv and runs.csv.", Path("runs/sweep"))
    parser.flag("--seeds --seed", int, "The seeds, listed.", (0, 1, 2, 3, 4), takes="list")
    parser.flag("--algo", ALGO, "The learners.", ("ppo",), takes="list")
    parser.flag("--jobs", int, "Runs at a time on this machine (one for each core).")
    parser.flag("--scheduler", str, "The address of a Dask scheduler, to run there instead.")
    add_formats(parser, "combination")
    add_opponents(parser, "Specs or self, each with runs of its own (threshold:6). --seats and --field each add one.")
    add_rules(parser, lists=("players", "counters"))
    add_settings(parser, lists=True)


def run(flags: Flags) -> int:
    cores = jobs_at_once(flags)
    out = user_path(flags.out)
    varied = _varied(flags)
    try:
        with output.working() as progress:
            planned = _plan(flags, varied)
            Summary(out)  # These two raise if their file is damaged, which must show before any training.
            RunList(out)
            experiments = _experiments(planned, progress)
            with locked(out):
                started, failures = run_sweep(experiments, out, cores, flags.scheduler, progress)
                _update_sheets(out, experiments, varied)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished runs are kept, and the same command goes on with the rest.") from None

    records = []
    for experiment in experiments:
        if experiment.asked_results:
            records.append(_record(experiment, experiment.asked_results, varied))
    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    elif records:
        short_names = short_names_of([], [planned_run.lineup for planned_run in planned])
        ceilings = output.ceilings_in(records)
        print_table(table_of([_row(record, varied, short_names, ceilings) for record in records], WORD_COLUMNS))
        output.say("Each is the interquartile mean across seeds. Its 95% interval needs two seeds or more.")
    skipped = sum(len(experiment.jobs) for experiment in experiments) - started
    output.remark(f"{started - len(failures)} trained, {skipped} skipped as finished, {len(failures)} failed: {out}")
    for name, reason in failures.items():
        output.remark(f"{name} failed: {reason}")
    return SOME_FAILED if failures else 0


def _varied(flags: Flags) -> list[str]:
    """Return the settings that need a column of their own, and a place in their runs' names."""
    lists = {"counters": tuple(set(flags.counters or ()))} | values_to_try(flags)
    return [name for name, values in lists.items() if len(values) > 1]


def _plan(flags: Flags, varied: list[str]) -> list[PlannedRun]:
    """List and check every run of the sweep. Nothing is solved yet."""
    all_vs = list(flags.vs or ()) + seats_and_fields(flags)
    if not all_vs and flags.vs is None:
        all_vs = [DEFAULT_OPPONENT]
    sizes = {name: getattr(flags, name) for name in ("players", "counters") if getattr(flags, name)}
    tuning = values_to_try(flags)
    lists = {"seeds": flags.seeds, "algo": flags.algo, "vs": all_vs} | sizes | tuning
    for name, values in lists.items():
        if not values:
            raise InputError(f"{option(name)} needs at least one value")
    whole_number("the number of runs (the product of the lists' lengths)", prod(map(len, lists.values())), 1, MAX_RUNS)

    planned = []
    loaded = [(vs, load_lineup(Settings(vs=vs).scored_against())) for vs in all_vs]
    for algo, size, (vs, lineup) in product(flags.algo, _combinations(sizes), loaded):
        rules = rules_for(lineup.members, chosen_rules(flags) | size)
        make_plan(rules, lineup)
        require_learner(algo)
        learners_tuning = _tuning_for(algo, tuning, flags.algo)
        for chosen, seed in product(_combinations(learners_tuning), flags.seeds):
            given = Settings(algo=algo, seed=seed, vs=vs, **chosen)
            settings = _completed(given, learners_tuning.get("memory", ()), rules)
            varied_values = {name: value for name, value in (size | chosen).items() if name in varied}
            planned.append(PlannedRun(settings=settings, rules=rules, lineup=lineup, varied=varied_values))
    return planned


def _tuning_for(algo: str, tuning: Mapping[str, Sequence[Any]], algos: Sequence[str]) -> dict[str, Sequence[Any]]:
    """Keep the settings that this learner has. A setting that none of the `algos` has is kept too, to be refused."""
    kept = {}
    for name, values in tuning.items():
        some_learner_has_it = any(applies_to(name, other) for other in algos)
        if applies_to(name, algo) or not some_learner_has_it:
            kept[name] = values
    return kept


def _completed(settings: Settings, memories: Sequence[Any], rules: Rules) -> Settings:
    """Fill in the defaults. Where the memory varies, all runs get those of the fullest, so that all else is equal."""
    fullest = next((memory for memory in reversed(MEMORIES) if memory in memories), None)
    completed = replace(settings, memory=fullest).completed(rules)
    return replace(completed, memory=None if settings.memory == NO_MEMORY else settings.memory)


def _experiments(planned: list[PlannedRun], progress: Progress) -> list[Experiment]:
    """Group the runs into experiments. Each table's opponents are seated once, which finds a faulty one early."""
    prepared = {}
    experiments: dict[object, Experiment] = {}
    for settings, rules, lineup, varied in planned:
        if (rules, lineup) not in prepared:
            seated = seat_for_a_run(lineup, rules, progress)
            scale = HeadroomScale(Scorer(make_plan(rules, seated), seated, progress))
            prepared[rules, lineup] = scale, stored_form(seated, rules, settings.self_play), pack(seated)
        scale, opponents, (specs, files) = prepared[rules, lineup]
        record = new_record(settings, rules, opponents)
        job = Job(record=record, varied=varied, home=Path.cwd(), opponents=specs, files=files)
        experiment = experiments.setdefault(record.experiment, Experiment(scale))
        experiment.jobs.setdefault(settings.seed, job)
    return list(experiments.values())


def _update_sheets(out: Path, experiments: list[Experiment], varied: list[str]) -> None:
    """Write summary.csv and runs.csv. A row sums up all its experiment's seeds in the folder, and not only ours."""
    rows = []
    for experiment in experiments:
        if experiment.asked_results:
            record = _record(experiment, list(experiment.results.values()), varied)
            rows.append(output.flat(record) | {"experiment": experiment_id(experiment.job.record)})
    if rows:
        runs = finished_runs(out)
        planned_records = [experiment.job.record for experiment in experiments]
        Summary(out).update(rows, [*runs.values(), *planned_records])
        RunList(out).update(closing_scores(runs, experiments))


def _combinations(lists: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _record(experiment: Experiment, results: list[Result], varied: list[str]) -> dict[str, Any]:
    """Make the record that --json prints, from the results of some of an experiment's seeds."""
    job = experiment.job
    summed_up = across_seeds(results)
    mean = summed_up.record()
    yardsticks = experiment.scale.yardsticks
    record = {"algo": job.record.learner, "players": job.record.rules.players, "vs": job.record.opponents.label}
    for name in varied:
        record[name] = job.varied.get(name)
    has_spread = len(results) > 1  # One seed says nothing of the spread of seeds.
    return record | {
        "runs": len(results),
        "win_rate": mean["win_rate"],
        "interval": mean["interval"] if has_spread else None,
        "method": results[0].score.method,
        "best_threshold": yardsticks.threshold.win_rate,
        "optimum": yardsticks.optimum,
        "headroom": mean["headroom"],
        "headroom_interval": mean["headroom_interval"] if has_spread else None,
        "ceiling": mean["ceiling"],
        "exploitability": summed_up.exploitability,
        "scored_against": job.record.opponents.scored_label,
    }


def _row(record: dict[str, Any], varied: list[str], short_names: Mapping[str, str], ceilings: set[str]) -> Row:
    row = {
        "algo": record["algo"],
        "trained against": briefly(record["vs"], short_names),
        "scored against": briefly(record["scored_against"], short_names),
    }
    for name in ("players", *varied, "runs"):
        row[name] = "" if record[name] is None else str(record[name])
    row |= output.score_cells(record, ceilings)
    row["exploitability"] = output.exploitability_text(record["exploitability"])
    return row
