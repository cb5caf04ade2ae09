"""What a training command means: a new run, or the rest of one that was stopped."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agents.learning.settings import Settings, settings_of
from agents.naming import either, option
from agents.recording.recorder import describe_opponents
from agents.runs.folder import is_run, is_unused, require_unused
from agents.runs.record import RECORD, Record, plain_data, read_record
from agents.table_rules import rules_for
from chase_env import Rules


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
        raise ValueError(
            f"there is no run in {out} to resume; check {option('out')}, or leave out {option('resume')} to start one"
        )
    record = read_record(out)
    if not record.built_in:
        raise ValueError(f"{out} was recorded from another program's loop, {record.learner}, so train cannot resume it")
    try:
        started = settings_of(record)
    except ValueError as error:
        raise ValueError(f"{out / RECORD} is damaged, or from a newer release: {error}") from error
    stored, asked = asdict(record.rules) | started.given(), {**rule_fields, **settings.given()}
    if named := [name for name in ("vs", "seats") if name in asked]:
        asked[named[0]] = describe_opponents(settings.lineup(), settings.self_play).names
        if named[0] in stored:
            stored[named[0]] = _tidied(record)
    elif not record.opponents.are_specs:
        raise ValueError(f"{out} was trained against {record.opponents.label}, which is no spec; give it again")
    for name, value in asked.items():
        if name != "steps" and value != stored.get(name):
            was = f"with {option(name)} {_shown(stored[name])}" if name in stored else f"without {option(name)}"
            raise ValueError(
                f"{out} was started {was} and cannot resume with {_shown(value)}; "
                f"leave that out, or choose a new {option('out')}"
            )
    if settings.steps is None or settings.steps == started.steps:
        return record
    longer = replace(started, steps=settings.steps).config(record.rules)
    if settings.steps < record.steps_done:
        raise ValueError(
            f"{out} has already taken {record.steps_done:,} steps; {option('steps')} cannot be {settings.steps:,}"
        )
    return replace(record, config=plain_data(asdict(longer)), finished=False)


def _tidied(record: Record) -> tuple[str, ...]:
    """Format 1 kept specs as they were typed."""
    opponents = record.opponents
    if opponents.are_specs:
        opponents = describe_opponents(opponents.scored_against(), opponents.seating == "self")
    return opponents.names


def _shown(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
