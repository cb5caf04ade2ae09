"""chase train"""

import shlex
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

from agents.cli import output
from agents.cli.flags import RuleFlags
from agents.cli.tuning import Algo, TuningFlags
from agents.evaluation.sampling import Score
from agents.learning.plan import plan_run
from agents.learning.settings import DEFAULT_ALGO, Settings
from agents.learning.training import Outcome, carry_out
from agents.runs.record import RECORD
from agents.storage import user_path
from agents.text import percent


@dataclass(frozen=True)
class Flags:
    """Train an agent, and score it against the best threshold and perfect play."""

    out: Path | None = None
    """The run folder (a new one under runs/). It is never overwritten."""
    resume: bool = False
    """Go on from the last checkpoint in --out. Only --steps may change."""
    algo: Algo | None = None
    """The learner (ppo)."""
    vs: tuple[str, ...] | None = None
    """The opponents (threshold:6): a spec, several for a mixed field, or self."""
    seed: int | None = None
    """The same seed (0) gives the same weights and the same curve."""
    tuning: TuningFlags = field(default_factory=TuningFlags)
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    if flags.resume and flags.out is None:
        raise ValueError("--resume needs --out, the run folder to go on with")
    settings = Settings(algo=flags.algo, vs=flags.vs, seed=flags.seed, **vars(flags.tuning))
    out = user_path(flags.out) if flags.out else _free_folder(settings)
    plan = partial(plan_run, out, settings, flags.rules.chosen(), flags.resume)
    resume = f"chase train --resume --out {shlex.quote(str(out))}"
    try:
        with output.working(log_lines=True) as progress:
            outcome = carry_out(out, plan, progress)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"The run is saved. To go on: {resume}" if (out / RECORD).exists() else "") from None
    except OSError as error:
        if not (out / RECORD).exists():
            raise
        cause = f"could not write {error.filename}: {error.strerror}"
        raise OSError(f"{cause}. The last checkpoint stands; once that is mended: {resume}") from error
    _print_outcome(out, outcome)


def _free_folder(settings: Settings) -> Path:
    folders = (Path("runs") / f"{settings.algo or DEFAULT_ALGO}-{number}" for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _print_outcome(out: Path, outcome: Outcome) -> None:
    record = outcome.record
    output.say(f"Trained {record.learner} for {record.steps_done:,} steps in {record.seconds:.0f} s: {out}")
    for result in outcome.results:
        yardsticks, score = result.yardsticks, result.score
        output.say(f"Against {result.vs}: {record.rules}.")
        scores = {str(out): score, f"{yardsticks.threshold_name} (the best threshold)": yardsticks.threshold}
        rows = [
            [name, output.rate_text(one), output.headroom_text(yardsticks.headroom(one.win_rate)), _method(one)]
            for name, one in scores.items()
        ]
        if yardsticks.optimum is not None:
            optimum = yardsticks.optimum
            headroom = output.headroom_text(yardsticks.headroom(optimum))
            rows.append(["best (perfect play)", percent(optimum, 3), headroom, "exact"])
        output.print_table(["agent", "win rate", "headroom", "method"], rows)
        if yardsticks.optimum is None:
            output.say("Perfect play is too costly to solve for at this table.")
        if result.exploitability is not None:
            output.say(f"Exploitability: {output.exploitability_text(result.exploitability)} (exact).")


def _method(score: Score) -> str:
    return f"sampled, {output.interval_text(score.interval)}" if score.interval else "exact"
