"""chase sweep"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from agents.cli import output
from agents.cli.flags import HouseFlags, Maybe, MixedFlags, Several, jobs_at_once
from agents.cli.tuning import Algo, TuningLists, values_to_try
from agents.evaluation.judge import Judge
from agents.evaluation.matching import as_rivals, with_fingerprints
from agents.evaluation.pairing import headroom_record
from agents.learning.plan import new_record
from agents.learning.settings import Settings, applies_to
from agents.loading import check_agents
from agents.naming import option
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.policies.identity import digest
from agents.policies.lineups import kind_of_lineup, members
from agents.progress import Progress
from agents.recording.recorder import load_opponents
from agents.runs.folder import locked
from agents.runs.record import SELF, Record
from agents.specs import is_self
from agents.storage import user_path
from agents.sweep.jobs import Job, pack
from agents.sweep.summary_file import read_summary, update_summary
from agents.sweep.sweep import ExperimentScores, run_sweep
from chase_env.errors import InputError
from chase_env.game.rules import whole_number

MAX_RUNS = 10_000
SOME_FAILED = 1


@dataclass(frozen=True)
class Flags:
    """Train every combination of the lists below, and sum up each across its seeds. Finished runs are skipped."""

    out: Path = Path("runs/sweep")
    """The folder for the runs and summary.csv."""
    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)
    """The seeds, listed."""
    algo: tuple[Algo, ...] = ("ppo",)
    """The learners."""
    players: Several[int] = ()
    """The table sizes (5)."""
    counters: Several[int] = ()
    """Each player's counters (3)."""
    vs: Maybe[tuple[str, ...]] = None
    """The opponents, each with runs of its own: specs, or self (threshold:6). --seats and --field each add one."""
    jobs: Maybe[int] = None
    """Runs at a time on this machine (one for each core)."""
    scheduler: Maybe[str] = None
    """The address of a Dask scheduler, to run there instead."""
    json: bool = False
    """Print one JSON object for each combination."""
    csv: bool = False
    """Print CSV, one row for each combination."""
    opponents: MixedFlags = field(default_factory=MixedFlags)
    tuning: TuningLists = field(default_factory=TuningLists)
    rules: HouseFlags = field(default_factory=HouseFlags)


def run(flags: Flags) -> int:
    output.one_format(flags.json, flags.csv)
    cores = jobs_at_once(flags.jobs)
    planned, out, varied = _plan(flags), user_path(flags.out), _varied(flags)
    read_summary(out)  # A fault in it should show before the work.
    try:
        with output.working(log_lines=True) as progress:
            jobs, judges = _pack(planned, progress)
            with locked(out):
                sweep = run_sweep(jobs, judges, out, cores, flags.scheduler, progress)
                rows = [output.flat(_record(one, varied)) | _identity(one) for one in sweep.with_earlier_seeds]
                if rows:
                    update_summary(out, rows)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished runs are kept, and the same command goes on with the rest.") from None

    records = [_record(summary, varied) for summary in sweep.summaries]
    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    elif records:
        _print_table(records, varied)
    trained = len(jobs) - sweep.skipped - len(sweep.failures)
    output.remark(f"{trained} trained, {sweep.skipped} skipped as finished, {len(sweep.failures)} failed: {out}")
    for name, reason in sweep.failures.items():
        output.remark(f"{name} failed: {reason}")
    return SOME_FAILED if sweep.failures else 0


def _varied(flags: Flags) -> list[str]:
    """The settings that need a column of their own, and a place in their runs' names."""
    lists = {"counters": tuple(set(flags.counters))} | values_to_try(flags.tuning)
    return [name for name, values in lists.items() if len(values) > 1]


def _plan(flags: Flags) -> list[tuple[Record, dict[str, Any]]]:
    """Each run's record, and its values of the varied settings."""
    lineups = [*(flags.vs or ()), *flags.opponents.mixed_lineups()] or [DEFAULT_OPPONENT] * (flags.vs is None)
    sizes = {name: values for name, values in (("players", flags.players), ("counters", flags.counters)) if values}
    tuning = values_to_try(flags.tuning)
    lists = {"seeds": flags.seeds, "algo": flags.algo, "vs": lineups, **sizes, **tuning}
    for name in (name for name, values in lists.items() if not values):
        raise InputError(f"{option(name)} needs at least one value")
    whole_number("the number of runs (the product of the lists' lengths)", prod(map(len, lists.values())), 1, MAX_RUNS)
    planned, varied = [], _varied(flags)
    for algo, size, vs in product(flags.algo, _combinations(sizes), lineups):
        rules = flags.rules.resolve([] if is_self(vs) else members(vs), **size)
        check_agents([], rules, DEFAULT_OPPONENT if is_self(vs) else vs)
        opponents: dict[str, Any] = {"seats" if kind_of_lineup(vs) == "seats" else "vs": vs}
        # A setting goes to the learners that have it. If none does, each is left to refuse it.
        own = {
            name: values
            for name, values in tuning.items()
            if applies_to(name, algo) or not any(applies_to(name, other) for other in flags.algo)
        }
        for chosen, seed in product(_combinations(own), flags.seeds):
            record = new_record(Settings(algo=algo, seed=seed, **opponents, **chosen), rules)
            planned.append((record, {name: value for name, value in (size | chosen).items() if name in varied}))
    return planned


def _pack(planned: list[tuple[Record, dict[str, Any]]], progress: Progress) -> tuple[list[Job], dict[str, Judge]]:
    """Loading each opponent now finds a faulty one before any run starts."""
    loaded: dict[object, tuple[Judge, Job]] = {}
    jobs: dict[object, Job] = {}
    judges = {}
    for record, varied in planned:
        rules, table = record.rules, (record.rules, record.opponents)
        if table not in loaded:
            lineup = load_opponents(record.opponents.scored_against(), rules, progress)
            judge = Judge(rules, lineup, progress=progress)
            rivals = with_fingerprints(record.opponents, as_rivals(lineup, rules))
            loaded[table] = judge, pack(replace(record, opponents=rivals), judge.opponents)
        judge, first = loaded[table]
        job = replace(first, record=replace(record, opponents=first.record.opponents), varied=varied)
        jobs.setdefault((job.record.experiment, record.seed), job)
        judges[job.name] = judge
    return list(jobs.values()), judges


def _identity(summary: ExperimentScores) -> dict[str, str]:
    """With a letter first, so that a spreadsheet does not take it for a number."""
    rules, *rest = summary.job.record.experiment
    return {"experiment": "x" + digest([f"{rules}{rest}".encode(errors="replace")])}


def _combinations(lists: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _record(summary: ExperimentScores, varied: list[str]) -> dict[str, Any]:
    job, yardsticks = summary.job, summary.yardsticks
    return {
        "algo": job.record.learner,
        "players": job.record.rules.players,
        "vs": job.vs,
        **{name: job.varied.get(name) for name in varied},
        "runs": len(summary.finals),
        "win_rate": summary.win_rate,
        "interval": summary.interval,
        "method": summary.finals[0].method,
        "best_threshold": yardsticks.threshold.win_rate,
        "optimum": yardsticks.optimum,
        **headroom_record(summary.headroom, yardsticks.ceiling_name),
        "exploitability": summary.exploitability,
    }


def _print_table(records: list[dict[str, Any]], varied: list[str]) -> None:
    named = ("algo", "vs", "players", *varied, "runs")
    columns = {name: ["" if row[name] is None else str(row[name]) for row in records] for name in named}
    columns |= output.score_columns(records)
    if {row["ceiling"] for row in records} >= {"best", "myopic"}:
        columns["up to"] = [row["ceiling"] or "" for row in records]
    columns["exploitability"] = [output.exploitability_text(row["exploitability"]) for row in records]
    output.print_columns(columns, words=("vs",))
    output.say("Each is the interquartile mean across seeds, with a bootstrap interval.")
    if any(record["vs"] == SELF for record in records):
        output.say(f"Self-play's win rate is against {DEFAULT_OPPONENT}.")
