"""chase sweep"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

import tyro

from agents.cli import output
from agents.cli.flags import HouseFlags, MixedFlags, jobs_at_once
from agents.cli.tuning import Algo, TuningLists, values_to_try
from agents.evaluation.pairing import headroom_record
from agents.learning.plan import new_record
from agents.learning.settings import Settings, applies_to
from agents.loading import check_agents
from agents.naming import option
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.policies.lineups import kind_of_lineup, members
from agents.runs.record import SELF
from agents.specs import is_self
from agents.storage import user_path, write_atomically
from agents.sweep.jobs import Job, pack
from agents.sweep.sweep import Summary, run_sweep
from chase_env.rules import whole_number

MAX_RUNS = 10_000
SOME_FAILED = 1
SUMMARY_FORMAT = 2


@dataclass(frozen=True)
class Flags:
    """Train every combination of the lists below, and sum up each across its seeds. Finished runs are skipped."""

    out: Path = Path("runs/sweep")
    """The folder for the runs and summary.csv."""
    seeds: Annotated[tuple[int, ...], tyro.conf.arg(aliases=["--seed"])] = (0, 1, 2, 3, 4)
    """The seeds, listed."""
    algo: Annotated[tuple[Algo, ...], tyro.conf.arg(aliases=["--algos"])] = ("ppo",)
    """The learners."""
    players: tuple[int, ...] = ()
    """The table sizes (5)."""
    counters: tuple[int, ...] = ()
    """Each player's counters (3)."""
    vs: tuple[str, ...] | None = None
    """The opponents, each with runs of its own: specs, or self (threshold:6). --seats and --field each add one."""
    jobs: int | None = None
    """Runs at a time on this machine (one for each core)."""
    scheduler: str | None = None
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
    jobs, out = _jobs(flags), user_path(flags.out)
    try:
        with output.working(log_lines=True) as progress:
            sweep = run_sweep(jobs, out, cores, flags.scheduler, progress)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished runs are kept, and the same command goes on with the rest.") from None

    records = [_record(summary, _varied(flags)) for summary in sweep.summaries]
    if records:
        write_atomically(out / "summary.csv", output.records_csv([row | {"format": SUMMARY_FORMAT} for row in records]))
    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    elif records:
        _print_table(records, _varied(flags))
    trained = len(jobs) - sweep.skipped - len(sweep.failures)
    output.remark(f"{trained} trained, {sweep.skipped} skipped as finished, {len(sweep.failures)} failed: {out}")
    for name, reason in sweep.failures.items():
        output.remark(f"{name} failed: {reason}")
    return SOME_FAILED if sweep.failures else 0


def _varied(flags: Flags) -> list[str]:
    """The settings that need a column of their own, and a place in their runs' names."""
    lists = {"counters": tuple(set(flags.counters))} | values_to_try(flags.tuning)
    return [name for name, values in lists.items() if len(values) > 1]


def _jobs(flags: Flags) -> list[Job]:
    lineups = [*(flags.vs or ()), *flags.opponents.mixed_lineups()] or [DEFAULT_OPPONENT] * (flags.vs is None)
    sizes = {name: values for name, values in (("players", flags.players), ("counters", flags.counters)) if values}
    tuning = values_to_try(flags.tuning)
    lists = {"seeds": flags.seeds, "algo": flags.algo, "vs": lineups, **sizes, **tuning}
    for name in (name for name, values in lists.items() if not values):
        raise ValueError(f"{option(name)} needs at least one value")
    whole_number("the number of runs (the product of the lists' lengths)", prod(map(len, lists.values())), 1, MAX_RUNS)
    jobs = {}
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
            job = pack(record, {name: value for name, value in (size | chosen).items() if name in _varied(flags)})
            jobs[job.name] = job
    return list(jobs.values())


def _combinations(lists: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _record(summary: Summary, varied: list[str]) -> dict[str, Any]:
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
