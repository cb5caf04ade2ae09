"""Train an agent, and score it against the best threshold and perfect play."""

import shlex
from contextlib import suppress
from itertools import count
from pathlib import Path

from agents.cli import output
from agents.cli.flags import add_marks, add_opponents, add_rules, chosen_marks, chosen_rules, named_opponents
from agents.cli.parser import Flags, Parser
from agents.cli.settings import ALGO, add_settings, given_settings
from agents.cli.tables import print_table
from agents.learning.settings import DEFAULT_ALGO, Settings
from agents.learning.training import TrainedRun, train_under
from agents.runs.record import RECORD, SELF, read_record
from agents.scoring.headroom import reading_yardsticks
from agents.scoring.scores import Comparison, Headroom, Result
from agents.storage import user_path
from agents.text_table import Row, table_of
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
            readers = []
            if outcome.agent.play.memory:
                readers = outcome.scale.results(reading_yardsticks(outcome.scale.scorer))
    except KeyboardInterrupt:
        if not (out / RECORD).exists():
            raise
        raise KeyboardInterrupt(f"{_what_is_saved(out)} To go on: {resume}") from None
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
    if held_steps := read_record(out).held_steps:
        return f"The run is saved, and plays as it did at {held_steps:,} steps until it finishes again."
    return "The run is saved."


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
    if by_member:
        each = "threshold" if record.opponents.seating == SELF else "member of the field"
        output.say(f"Against a table of each {each}:")
        ceilings = output.ceilings_in([member.record() for member in by_member])
        print_table(table_of([_member_row(member, ceilings) for member in by_member]))
    output.say(f"Against {result.vs}: {record.rules}.")
    headroom_title = output.headroom_title(output.ceilings_in([{"ceiling": yardsticks.ceiling_name}]))
    print_table(table_of([_row(shown, headroom_title) for shown in _beside_yardsticks(result, tuned, readers)]))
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


def _beside_yardsticks(result: Result, tuned: Result, readers: list[Result]) -> list[Result]:
    """List the run's result with those that it is shown beside, in the order of the rows."""
    yardsticks = result.yardsticks
    assert yardsticks is not None
    has_headroom = result.headroom is not None
    threshold = Result(
        agent=f"{yardsticks.threshold_name} (the best threshold)",
        vs=result.vs,
        score=yardsticks.threshold,
        headroom=Headroom(0) if has_headroom else None,
    )
    if readers:  # An agent with memory goes between `memoryless` and `bayes`, which reads the table as well as can be.
        shown = [threshold, tuned, readers[0], result, *readers[1:]]
    else:
        shown = [result, threshold, tuned]
    if yardsticks.ceiling:
        headroom = Headroom(1) if has_headroom else None
        shown.append(Result(agent=yardsticks.ceiling_label, vs=result.vs, score=yardsticks.ceiling, headroom=headroom))
    return shown


def _row(result: Result, headroom_title: str) -> Row:
    score = result.score
    return {
        "agent": result.agent,
        "win rate": output.rate_text(score),
        headroom_title: output.headroom_text(result.headroom.share, result.headroom.interval)
        if result.headroom
        else "",
        "method": f"sampled, {output.interval_text(score.interval)}" if score.interval else "exact",
    }


def _member_row(result: Result, ceilings: set[str]) -> Row:
    """Make the row for the run's score against a table of one opponent."""
    row = {"opponents": result.vs} | output.score_cells(result.record(), ceilings)
    ceiling = result.yardsticks and result.yardsticks.ceiling
    row["ceiling"] = output.rate_text(ceiling) if ceiling else ""
    return row
