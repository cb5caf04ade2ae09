"""Train an agent, and score it against the best threshold and perfect play."""

import shlex
from contextlib import suppress
from itertools import count
from pathlib import Path

from agents.cli import output
from agents.cli.flags import add_marks, add_opponents, add_rules, chosen_marks, chosen_rules, named_opponents
from agents.cli.parser import Flags, Parser
from agents.cli.settings import ALGO, add_settings, given_settings
from agents.cli.tables import print_columns
from agents.learning.settings import DEFAULT_ALGO, Settings
from agents.learning.training import TrainedRun, train_under
from agents.runs.record import RECORD, SELF, read_record
from agents.scoring.headroom import reading_yardsticks
from agents.scoring.scores import Comparison, Headroom, Result, Score
from agents.storage import user_path
from chase_env.errors import InputError


def add_flags(parser: Parser) -> None:
    parser.flag("--out", Path, "The run folder (a new one under runs/). It is never overwritten.")
    parser.flag("--resume", bool, "Go on from the last checkpoint in --out. Only --steps may change.")
    parser.flag("--algo", ALGO, "The learner (ppo).")
    parser.flag("--seed", int, "The same seed (0) gives the same weights and the same curve.")
    add_opponents(parser, "What all the other seats play (threshold:6): one spec, or self.")
    add_rules(parser)
    add_marks(parser)
    add_settings(parser)


def run(flags: Flags) -> None:
    if flags.resume and flags.out is None:
        raise InputError("--resume needs --out, the run folder to go on with")
    if flags.vs is not None and len(flags.vs) != 1:
        several = shlex.join(flags.vs) or "A B"
        raise InputError(
            f"--vs takes one opponent; for several that are drawn at random, type --field {several}, "
            "or for one a seat, --seats"
        )
    marks = chosen_marks(flags)
    flags.vs = flags.vs and flags.vs[0]
    vs = named_opponents(flags, default=None)
    settings = Settings(algo=flags.algo, seed=flags.seed, vs=vs, **given_settings(flags))
    out = user_path(flags.out) if flags.out else _claim_folder(settings)
    resume = f"chase train --resume --out {shlex.quote(out.as_posix())}"
    try:
        with output.working() as progress:
            outcome = train_under(out, settings, chosen_rules(flags), flags.resume, progress)
            tuned = outcome.scale.tuned
            lead = outcome.scale.lead_over_tuned(outcome.agent)
            readers = outcome.scale.results(
                reading_yardsticks(outcome.scale.scorer) if outcome.agent.play.memory else []
            )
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
            with suppress(OSError):  # This removes the folder only if it is empty, because the run never began.
                out.rmdir()
    _print_outcome(out, outcome, tuned, readers, lead)
    if marks:
        output.say(f"That win rate earns {marks.of(outcome.results[0].score.win_rate):g} of {marks.points:g} points.")


def _what_is_saved(out: Path) -> str:
    held = read_record(out).held_steps
    return "The run is saved" + (f", and plays as it did at {held:,} steps until it finishes again." if held else ".")


def _claim_folder(settings: Settings) -> Path:
    """Make the first free folder under runs/. If two commands start together, only one can make each folder."""
    for number in count(1):
        folder = Path("runs") / f"{settings.algo or DEFAULT_ALGO}-{number}"
        folder.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _print_outcome(
    out: Path, outcome: TrainedRun, tuned: Result, readers: list[Result], lead: Comparison | None
) -> None:
    record = outcome.record
    output.say(f"Trained {record.learner} for {record.steps_done:,} steps in {record.seconds:.0f} s: {out}")
    result, *by_member = outcome.results
    yardsticks = result.yardsticks
    assert yardsticks is not None
    none, all_of_it = (Headroom(0), Headroom(1)) if result.headroom else (None, None)
    own, rule, *others = [(one.agent, one.score, one.headroom) for one in (result, tuned, *readers)]
    threshold = f"{yardsticks.threshold_name} (the best threshold)", yardsticks.threshold, none
    # With memory, it is shown between what needs none and what reads the table as well as can be.
    rows = [threshold, rule, *others[:1], own, *others[1:]] if readers else [own, threshold, rule]
    if yardsticks.ceiling:
        rows.append((yardsticks.ceiling_label, yardsticks.ceiling, all_of_it))
    if by_member:
        _print_tables(by_member, "threshold" if record.opponents.seating == SELF else "member of the field")
    output.say(f"Against {result.vs}: {record.rules}.")
    headrooms = [output.headroom_text(one.share, one.interval) if one else "" for _, _, one in rows]
    columns = {"agent": [name for name, _, _ in rows], "win rate": [output.rate_text(row[1]) for row in rows]}
    columns[output.headroom_title(yardsticks.ceiling_name)] = headrooms
    print_columns(columns | {"method": [_method(score) for _, score, _ in rows]})
    if yardsticks.ceiling and result.headroom and result.headroom.share < 0:
        below = 100 * (yardsticks.ceiling.win_rate - result.score.win_rate)
        output.say(
            f"It is {below:.1f} points below {yardsticks.ceiling_label}. To learn why, name it to chase explain."
        )
    if lead:
        output.say(
            f"Its lead over tuned, on the same deals: {output.points_text(lead.difference, lead.interval)} points."
        )
    if yardsticks.ceiling is None:
        output.say(f"No headroom: {outcome.scale.scorer.plan.why_no_ceiling()}.")
    if result.needless_losses is not None:
        output.say(f"It loses {result.needless_losses:.4f} counters a game needlessly (sampled).")
    if result.exploitability is not None:
        output.say(f"Exploitability: {output.exploitability_text(result.exploitability)} (exact).")
    elif record.opponents.seating == SELF and outcome.agent.play.memory:
        against = shlex.quote(out.as_posix())
        output.say(
            f"To bound its exploitability from below, train against it: chase train --vs {against} --memory game"
        )


def _print_tables(results: list[Result], each: str) -> None:
    ceilings = [result.yardsticks.ceiling if result.yardsticks else None for result in results]
    columns = {"opponents": [result.vs for result in results]} | output.score_columns([*map(Result.record, results)])
    output.say(f"Against a table of each {each}:")
    print_columns(columns | {"ceiling": [output.rate_text(score) if score else "" for score in ceilings]})


def _method(score: Score) -> str:
    return f"sampled, {output.interval_text(score.interval)}" if score.interval else "exact"
