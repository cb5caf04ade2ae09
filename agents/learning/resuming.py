"""What a training command means: a new run, or the rest of one that was stopped."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agents.learning.config import Config
from agents.learning.settings import Settings, settings_of
from agents.naming import either, option
from agents.policies.lineup import Lineup
from agents.recording.matching import stored_form, was_scored_against
from agents.runs.folder import is_run, is_unused, require_unused
from agents.runs.record import RECORD, Record, StoredLineup, plain_data, read_record
from chase_env import Rules
from chase_env.errors import InputError


def stored_run(out: Path, resume: bool) -> Record | None:
    """Return the run to go on with, or None if a new one may start in `out`."""
    # A run that was killed before it wrote anything leaves an empty folder, and starts afresh.
    if not resume or (out.is_dir() and is_unused(out)):
        require_unused(out, f"add {either('resume=True', '--resume')} to go on with it")
        return None
    if not is_run(out):
        raise InputError(
            f"there is no run in {out} to resume; check {option('out')}, or leave out {option('resume')} to start one"
        )
    return read_record(out)


def new_record(settings: Settings, rules: Rules, opponents: StoredLineup) -> Record:
    complete = settings.completed(rules)
    return Record(
        rules=rules,
        opponents=opponents,
        learner=str(complete.algo),
        built_in=True,
        config=_as_stored(complete.config(rules)),
        seed=complete.seed,
    )


def resumed(out: Path, record: Record, settings: Settings, chosen: Mapping[str, Any]) -> Record:
    """Return the stored run. The `settings` and `chosen` rules that are given must agree with it, but for the steps."""
    if not record.built_in:
        raise InputError(f"{out} was recorded from another program's loop, {record.learner}, so train cannot resume it")
    try:
        started = settings_of(record)
    except ValueError as error:
        raise InputError(f"{out / RECORD} is damaged, or from a newer release: {error}") from error
    if settings.vs is None and not record.opponents.are_specs:
        raise InputError(f"{out} was trained against {record.opponents.label}, which is no spec; give it again")
    stored = asdict(record.rules) | started.given()
    for name, value in {**chosen, **settings.given()}.items():
        if name not in ("steps", "vs") and value != stored.get(name):
            raise _disagreement(out, name, stored.get(name), value)
    if settings.steps is None or settings.steps == started.steps:
        return record
    longer = replace(started, steps=settings.steps).config(record.rules)
    if settings.steps < record.steps_done:
        raise InputError(
            f"{out} has already taken {record.steps_done:,} steps; {option('steps')} cannot be {settings.steps:,}"
        )
    held = record.steps_done if record.finished else record.held_steps
    return replace(record, config=_as_stored(longer), finished=False, held_steps=held)


def against(out: Path, record: Record, lineup: Lineup, self_play: bool) -> Record:
    """Refuse opponents other than those that the run began with. Return its record, with today's fingerprints."""
    then, now = record.opponents, stored_form(lineup, record.rules, self_play)
    if then.seating != now.seating or not was_scored_against(out, record, then, lineup):
        if then.label == now.label:
            names = _shown(then.names)
            raise InputError(
                f"{names} has changed since {out} began against it; restore it, or choose a new {option('out')}"
            )
        flag = either("vs", then.seating) if then.seating in ("seats", "field") else "vs"
        if then.names == now.names:  # Only the weights or the draw differ, which the labels show.
            raise _disagreement(out, flag, then.label, now.label)
        raise _disagreement(out, flag, then.names, now.names)
    pairs = zip(then.members, now.members, strict=True)
    members = tuple(replace(new, name=old.name, is_spec=old.is_spec) for old, new in pairs)
    return replace(record, opponents=replace(then, members=members))


def _as_stored(config: Config) -> Any:
    """Leave out settings that are off, so that a run is the same experiment as one from before they existed."""
    return plain_data({name: value for name, value in asdict(config).items() if value is not None})


def _disagreement(out: Path, name: str, stored: Any, given: Any) -> InputError:
    was = f"without {option(name)}" if stored is None else f"with {option(name)} {_shown(stored)}"
    fix = f"leave that out, or choose a new {option('out')}"
    return InputError(f"{out} was started {was} and cannot resume with {_shown(given)}; {fix}")


def _shown(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
