"""Train every combination of the lists below, and sum up each across its seeds. Finished runs are skipped.

Any setting that is a number may be given several values, and so may --memory.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from agents.cli import output
from agents.cli.flags import add_formats, add_opponents, add_rules, chosen_rules, jobs_at_once, mixed_lineups
from agents.cli.parser import Flags, Parser
from agents.cli.settings import ALGO, NO_MEMORY, add_settings, values_to_try
from agents.cli.tables import print_columns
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
from agents.scoring.headroom import Scale
from agents.scoring.plan import make_plan
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Result
from agents.scoring.seeds import across_seeds
from agents.storage import locked, user_path
from agents.sweep.jobs import Job, pack
from agents.sweep.summary_file import RunList, Summary, experiment_id
from agents.sweep.sweep import Experiment, closing_scores, finished_runs, run_sweep
from agents.text import briefly
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.memory import KINDS as MEMORIES
from chase_env.game.rules import whole_number

MAX_RUNS = 10_000
SOME_FAILED = 1

PlannedRun = tuple[Settings, Rules, Lineup, dict[str, Any]]  # The last is its values of the varied settings.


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
            Summary(out), RunList(out)  # If either file is damaged, say so before any training.
            experiments = _experiments(planned, progress)
            with locked(out):
                started, failures = run_sweep(experiments, out, cores, flags.scheduler, progress)
                asked = [(one, [one.results[seed] for seed in one.jobs if seed in one.results]) for one in experiments]
                asked = [(one, results) for one, results in asked if results]
                rows = [_summary_row(one, varied) for one, _ in asked]
                if rows:
                    runs = finished_runs(out)
                    Summary(out).update(rows, [*runs.values(), *(one.job.record for one in experiments)])
                    RunList(out).update(closing_scores(runs, experiments))
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished runs are kept, and the same command goes on with the rest.") from None

    records = [_record(one, results, varied) for one, results in asked]
    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    elif records:
        _print_table(records, varied, short_names_of([], [lineup for _, _, lineup, _ in planned]))
    skipped = sum(len(one.jobs) for one in experiments) - started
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
    lineups = [*(flags.vs or ()), *mixed_lineups(flags)] or ([DEFAULT_OPPONENT] if flags.vs is None else [])
    sizes = {name: values for name, values in (("players", flags.players), ("counters", flags.counters)) if values}
    tuning = values_to_try(flags)
    lists = {"seeds": flags.seeds, "algo": flags.algo, "vs": lineups, **sizes, **tuning}
    for name, values in lists.items():
        if not values:
            raise InputError(f"{option(name)} needs at least one value")
    whole_number("the number of runs (the product of the lists' lengths)", prod(map(len, lists.values())), 1, MAX_RUNS)
    planned = []
    loaded = [(vs, load_lineup(Settings(vs=vs).scored_against())) for vs in lineups]
    for algo, size, (vs, lineup) in product(flags.algo, _combinations(sizes), loaded):
        rules = rules_for(lineup.members, chosen_rules(flags) | size)
        make_plan(rules, lineup)
        require_learner(algo)
        # A setting goes to the learners that have it. If none does, each is left to refuse it.
        own = {
            name: values
            for name, values in tuning.items()
            if applies_to(name, algo) or not any(applies_to(name, other) for other in flags.algo)
        }
        for chosen, seed in product(_combinations(own), flags.seeds):
            settings = _completed(Settings(algo=algo, seed=seed, vs=vs, **chosen), own.get("memory", ()), rules)
            planned.append(
                (settings, rules, lineup, {name: value for name, value in (size | chosen).items() if name in varied})
            )
    return planned


def _completed(settings: Settings, memories: Sequence[Any], rules: Rules) -> Settings:
    """Fill in the defaults. Where the memory varies, all get those for the fullest, so that all else is equal."""
    fullest = next((memory for memory in reversed(MEMORIES) if memory in memories), None)
    own = None if settings.memory == NO_MEMORY else settings.memory
    return replace(replace(settings, memory=fullest).completed(rules), memory=own)


def _experiments(planned: list[PlannedRun], progress: Progress) -> list[Experiment]:
    """Seat each table's opponents once, which finds a faulty one before any run starts."""
    tables = {}
    experiments: dict[object, Experiment] = {}
    for settings, rules, lineup, varied in planned:
        if (rules, lineup) not in tables:
            seated = seat_for_a_run(lineup, rules, progress)
            scale = Scale(Scorer(make_plan(rules, seated), seated, progress))
            tables[rules, lineup] = scale, stored_form(seated, rules, settings.self_play), pack(seated)
        scale, opponents, parcel = tables[rules, lineup]
        job = Job(new_record(settings, rules, opponents), varied, Path.cwd(), *parcel)
        experiments.setdefault(job.record.experiment, Experiment(scale)).jobs.setdefault(settings.seed, job)
    return list(experiments.values())


def _summary_row(experiment: Experiment, varied: list[str]) -> dict[str, Any]:
    """Sum up all of the experiment's seeds in the folder, and not only those of this sweep."""
    record = _record(experiment, list(experiment.results.values()), varied)
    return output.flat(record) | {"experiment": experiment_id(experiment.job.record)}


def _combinations(lists: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _record(experiment: Experiment, results: list[Result], varied: list[str]) -> dict[str, Any]:
    job = experiment.job
    mean = across_seeds(results)
    yardsticks = experiment.scale.yardsticks
    record = {
        "algo": job.record.learner,
        "players": job.record.rules.players,
        "vs": job.record.opponents.label,
        **{name: job.varied.get(name) for name in varied},
        "runs": len(results),
        "win_rate": mean.score.win_rate,
        "interval": mean.score.interval,
        "method": results[0].score.method,
        "best_threshold": yardsticks.threshold.win_rate,
        "optimum": yardsticks.optimum,
        **{name: mean.record()[name] for name in ("headroom", "headroom_interval", "ceiling")},
        "exploitability": mean.exploitability,
        "scored_against": job.record.opponents.scored_label,
    }
    # One seed says nothing of the spread of seeds.
    return record if len(results) > 1 else record | {"interval": None, "headroom_interval": None}


def _print_table(records: list[dict[str, Any]], varied: list[str], short_names: Mapping[str, str]) -> None:
    titles = {"vs": "trained against", "scored_against": "scored against"}
    named = ("algo", *titles, "players", *varied, "runs")
    columns = {
        titles.get(name, name): ["" if row[name] is None else briefly(str(row[name]), short_names) for row in records]
        for name in named
    }
    columns |= output.score_columns(records)
    columns["exploitability"] = [output.exploitability_text(row["exploitability"]) for row in records]
    print_columns(columns, words=titles.values())
    output.say("Each is the interquartile mean across seeds. Its 95% interval needs two seeds or more.")
