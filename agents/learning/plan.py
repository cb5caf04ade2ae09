"""What a training command means: a new run, or the rest of one that was stopped."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agents.evaluation.matching import as_rivals, may_be_same, with_fingerprints
from agents.learning.settings import Settings, settings_of
from agents.naming import either, option
from agents.policies.lineups import Lineup
from agents.recording.recorder import describe_opponents
from agents.runs.folder import is_run, is_unused, require_unused
from agents.runs.record import RECORD, Record, plain_data, read_record
from agents.table_rules import rules_for
from chase_env import Rules
from chase_env.errors import InputError


def plan_run(out: Path, settings: Settings, rule_fields: Mapping[str, Any], resume: bool) -> Record:
    """The record to carry out. Nothing is written."""
    # A run that was killed before it wrote anything leaves an empty folder, and starts afresh.
    if resume and not (out.is_dir() and is_unused(out)):
        return _resumed(out, settings, rule_fields)
    require_unused(out, f"add {either('resume=True', '--resume')} to go on with it")
    return new_record(settings, rules_for(settings.rivals(), rule_fields))


def new_record(settings: Settings, rules: Rules) -> Record:
    complete = settings.completed(rules)
    opponents = describe_opponents(complete.lineup(), complete.self_play)
    return Record(rules, opponents, str(complete.algo), True, plain_data(asdict(complete.config(rules))), complete.seed)


def _resumed(out: Path, settings: Settings, rule_fields: Mapping[str, Any]) -> Record:
    """The stored run. All that is given must agree with it, but for the number of steps."""
    if not is_run(out):
        raise InputError(
            f"there is no run in {out} to resume; check {option('out')}, or leave out {option('resume')} to start one"
        )
    record = read_record(out)
    if not record.built_in:
        raise InputError(f"{out} was recorded from another program's loop, {record.learner}, so train cannot resume it")
    try:
        started = settings_of(record)
    except ValueError as error:
        raise InputError(f"{out / RECORD} is damaged, or from a newer release: {error}") from error
    stored, asked = asdict(record.rules) | started.given(), {**rule_fields, **settings.given()}
    if named := [name for name in ("vs", "seats") if name in asked]:
        spelt = describe_opponents(settings.lineup(), settings.self_play)
        asked[named[0]] = spelt.names
        if (spelt.seating, len(spelt.members)) == (record.opponents.seating, len(record.opponents.members)):
            del asked[named[0]]  # They are compared by their contents, once they are loaded.
    elif not record.opponents.are_specs:
        raise InputError(f"{out} was trained against {record.opponents.label}, which is no spec; give it again")
    for name, value in asked.items():
        if name != "steps" and value != stored.get(name):
            was = f"with {option(name)} {_shown(stored[name])}" if name in stored else f"without {option(name)}"
            raise InputError(
                f"{out} was started {was} and cannot resume with {_shown(value)}; "
                f"leave that out, or choose a new {option('out')}"
            )
    if settings.steps is None or settings.steps == started.steps:
        return record
    longer = replace(started, steps=settings.steps).config(record.rules)
    if settings.steps < record.steps_done:
        raise InputError(
            f"{out} has already taken {record.steps_done:,} steps; {option('steps')} cannot be {settings.steps:,}"
        )
    held = record.steps_done if record.finished else record.held_steps
    return replace(record, config=plain_data(asdict(longer)), finished=False, held_steps=held)


def with_opponents(out: Path, record: Record, lineup: Lineup) -> Record:
    """The record with its opponents' fingerprints. A run goes on only against those that it began with."""
    then = record.opponents
    now = as_rivals(lineup, record.rules)
    if is_run(out) and not all(map(may_be_same, then.members, now)):
        was, names = _shown(then.names), _shown(tuple(one.name for one in now))
        if was == names:
            raise InputError(
                f"{was} has changed since {out} began against it; restore it, or choose a new {option('out')}"
            )
        raise InputError(
            f"{out} was started with {option('seats' if then.seating == 'seats' else 'vs')} {was} and cannot resume "
            f"with {names}; leave that out, or choose a new {option('out')}"
        )
    known = all(member.fingerprint for member in then.members)
    return record if known else replace(record, opponents=with_fingerprints(then, now))


def _shown(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
