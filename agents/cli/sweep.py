"""chase sweep"""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import tyro

from agents.cli import output
from agents.cli.flags import HouseFlags, jobs_at_once
from agents.cli.tuning import Algo, TuningFlags
from agents.learning.plan import new_record
from agents.learning.settings import Settings, applies_to
from agents.loading import check_agents
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.runs.record import SELF
from agents.specs import is_self, parse_spec
from agents.storage import user_path, write_atomically
from agents.sweep.jobs import Job, pack
from agents.sweep.sweep import Summary, run_sweep
from agents.text import percent
from chase_env.rules import whole_number

MAX_RUNS = 10_000
SOME_FAILED = 1
SUMMARY_FORMAT = 1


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
    vs: tuple[str, ...] = (DEFAULT_OPPONENT,)
    """The opponents, each with runs of its own: specs, or self."""
    jobs: int | None = None
    """Runs at a time on this machine (one for each core)."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to run there instead."""
    json: bool = False
    """Print one JSON object for each combination."""
    csv: bool = False
    """Print CSV, one row for each combination."""
    tuning: TuningFlags = field(default_factory=TuningFlags)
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

    records = [_record(summary) for summary in sweep.summaries]
    if records:
        write_atomically(out / "summary.csv", output.records_csv([row | {"format": SUMMARY_FORMAT} for row in records]))
    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    elif records:
        _print_table(records)
    trained = len(jobs) - sweep.skipped - len(sweep.failures)
    output.remark(f"{trained} trained, {sweep.skipped} skipped as finished, {len(sweep.failures)} failed: {out}")
    for name, reason in sweep.failures.items():
        output.remark(f"{name} failed: {reason}")
    return SOME_FAILED if sweep.failures else 0


def _jobs(flags: Flags) -> list[Job]:
    sizes = [{"players": players} for players in flags.players] or [{}]
    runs = len(flags.algo) * len(sizes) * len(flags.vs) * len(flags.seeds)
    whole_number("the number of runs (--seeds x --algo x --players x --vs)", runs, 1, MAX_RUNS)
    # A setting goes to the learners that have it. If none does, each is left to refuse it.
    tuning = {name: value for name, value in vars(flags.tuning).items() if value is not None}
    jobs = {}
    for algo, size, vs in product(flags.algo, sizes, flags.vs):
        specs = [] if is_self(vs) else [parse_spec(vs).text]
        rules = flags.rules.resolve(specs, **size)
        check_agents(specs, rules)
        own = {
            name: value
            for name, value in tuning.items()
            if applies_to(name, algo) or not any(applies_to(name, other) for other in flags.algo)
        }
        for seed in flags.seeds:
            job = pack(new_record(Settings(algo=algo, vs=specs or SELF, seed=seed, **own), rules))
            jobs[job.name] = job
    return list(jobs.values())


def _record(summary: Summary) -> dict[str, Any]:
    job, yardsticks = summary.job, summary.yardsticks
    return {
        "algo": job.record.learner,
        "players": job.record.rules.players,
        "vs": job.vs,
        "runs": len(summary.finals),
        "win_rate": summary.win_rate,
        "interval": summary.interval,
        "method": summary.finals[0].method,
        "best_threshold": yardsticks.threshold.win_rate,
        "optimum": yardsticks.optimum,
        "headroom": yardsticks.headroom(summary.win_rate),
        "exploitability": summary.exploitability,
    }


def _print_table(records: list[dict[str, Any]]) -> None:
    cells: dict[str, tuple[str, Any]] = {
        "algo": ("algo", str),
        "vs": ("vs", str),
        "players": ("players", str),
        "runs": ("runs", str),
        "win rate": ("win_rate", percent),
        "95% interval": ("interval", output.interval_text),
        "method": ("method", str),
        "headroom": ("headroom", output.headroom_text),
        "exploitability": ("exploitability", output.exploitability_text),
    }
    columns = {title: [show(record[key]) for record in records] for title, (key, show) in cells.items()}
    output.print_columns(columns, words=("vs",))
    output.say("Each is the interquartile mean across seeds, with a bootstrap interval.")
    if any(record["vs"] == SELF for record in records):
        output.say(f"Self-play's win rate is against {DEFAULT_OPPONENT}.")
