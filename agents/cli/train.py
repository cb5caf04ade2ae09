"""chase train"""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from agents.cli import output
from agents.cli.flags import Maybe, MixedFlags, RuleFlags, only_lineup
from agents.cli.tuning import Algo, TuningFlags
from agents.evaluation.scores import Headroom, Result, Score
from agents.learning.settings import DEFAULT_ALGO, Settings
from agents.learning.training import TrainedRun, train_under
from agents.runs.record import RECORD, read_record
from agents.storage import user_path
from chase_env.errors import InputError


@dataclass(frozen=True)
class Flags:
    """Train an agent, and score it against the best threshold and perfect play."""

    out: Maybe[Path] = None
    """The run folder (a new one under runs/). It is never overwritten."""
    resume: bool = False
    """Go on from the last checkpoint in --out. Only --steps may change."""
    algo: Maybe[Algo] = None
    """The learner (ppo)."""
    vs: Maybe[tuple[str, ...]] = None
    """The opponents (threshold:6): a spec, several for a field, or self."""
    seed: Maybe[int] = None
    """The same seed (0) gives the same weights and the same curve."""
    opponents: MixedFlags = field(default_factory=MixedFlags)
    tuning: TuningFlags = field(default_factory=TuningFlags)
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    if flags.resume and flags.out is None:
        raise InputError("--resume needs --out, the run folder to go on with")
    only_lineup([*([] if flags.vs is None else [flags.vs]), *flags.opponents.mixed_lineups()], None)
    vs, seats = flags.opponents.field or flags.vs, flags.opponents.seats
    settings = Settings(algo=flags.algo, vs=vs, seats=seats, seed=flags.seed, **vars(flags.tuning))
    out = user_path(flags.out) if flags.out else _claim_folder(settings)
    resume = f"chase train --resume --out {shlex.quote(str(out))}"
    try:
        with output.working(log_lines=True) as progress:
            outcome = train_under(out, settings, flags.rules.chosen(), flags.resume, progress)
            tuned = outcome.evaluator.tuned
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"{_what_is_saved(out)} To go on: {resume}" if (out / RECORD).exists() else ""
        ) from None
    except OSError as error:
        if not (out / RECORD).exists():
            raise
        cause = f"could not write {error.filename}: {error.strerror}"
        raise OSError(f"{cause}. The last checkpoint stands; once that is mended: {resume}") from error
    finally:
        if flags.out is None:
            with suppress(OSError):  # It goes only if it is empty: the run never began.
                out.rmdir()
    _print_outcome(out, outcome, tuned)


def _what_is_saved(out: Path) -> str:
    held = read_record(out).held_steps
    return "The run is saved" + (f", and plays as it did at {held:,} steps until it finishes again." if held else ".")


def _claim_folder(settings: Settings) -> Path:
    """Making a folder succeeds for only one of two commands that start together."""
    for number in count(1):
        folder = Path("runs") / f"{settings.algo or DEFAULT_ALGO}-{number}"
        folder.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _print_outcome(out: Path, outcome: TrainedRun, tuned: Result) -> None:
    record = outcome.record
    output.say(f"Trained {record.learner} for {record.steps_done:,} steps in {record.seconds:.0f} s: {out}")
    for result in outcome.results:
        marks = result.yardsticks
        assert marks is not None
        none, all_of_it = (Headroom(0), Headroom(1)) if result.headroom else (None, None)
        rows = [(str(out), result.score, result.headroom)]
        rows.append((f"{marks.threshold_name} (the best threshold)", marks.threshold, none))
        if result is outcome.results[0]:
            rows.append((tuned.agent, tuned.score, tuned.headroom))
        if marks.ceiling:
            rows.append((marks.ceiling_label, marks.ceiling, all_of_it))
        output.say(f"Against {result.vs}: {record.rules}.")
        headrooms = [output.headroom_text(one.share, one.interval) if one else "" for _, _, one in rows]
        columns = {"agent": [name for name, _, _ in rows], "win rate": [output.rate_text(row[1]) for row in rows]}
        columns[output.headroom_title(marks.ceiling_name)] = headrooms
        output.print_columns(columns | {"method": [_method(score) for _, score, _ in rows]})
        if marks.ceiling is None and result is outcome.results[0]:
            output.say(f"No headroom: {outcome.evaluator.plan.why_no_ceiling}.")
        if result.needless_losses is not None:
            output.say(f"It loses {result.needless_losses:.4f} counters a game needlessly (sampled).")
        if result.exploitability is not None:
            output.say(f"Exploitability: {output.exploitability_text(result.exploitability)} (exact).")


def _method(score: Score) -> str:
    return f"sampled, {output.interval_text(score.interval)}" if score.interval else "exact"
