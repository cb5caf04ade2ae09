"""Opponents as a run stores them, and whether a stored run was scored against the opponents at hand."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agents.loading.file_policy import process_of
from agents.loading.fingerprint import digest, fingerprint, games_fingerprint, sample_answers
from agents.loading.load import load, load_lineup
from agents.loading.specs import parse_spec
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.recording.scorekeeper import closing_score
from agents.runs.curve import curve_of, points_named
from agents.runs.record import RECORD, SELF, Record, StoredLineup, StoredOpponent
from agents.scoring.checking import is_ours
from agents.scoring.plan import make_plan
from agents.scoring.scorer import Scorer, seat_opponents
from agents.scoring.scores import Point
from chase_env import Rules
from chase_env.errors import InputError

SAME_SCORE = 1e-5


def stored_form(lineup: Lineup, rules: Rules, self_play: bool = False) -> StoredLineup:
    stored = {member: _stored(member, rules) for member in dict.fromkeys(lineup.members)}
    return StoredLineup(
        "self" if self_play else lineup.seating, tuple(map(stored.__getitem__, lineup.members)), *lineup.odds
    )


def _stored(opponent: Agent, rules: Rules) -> StoredOpponent:
    """Store an opponent by its spec. One from `load_policy` has that as its name, which must still load the same."""
    games = None if opponent.spec and is_ours(opponent) else games_fingerprint(opponent, rules)
    stored = StoredOpponent(opponent.name, False, fingerprint(opponent, rules), games=games)
    as_spec = replace(stored, is_spec=True, games=None if is_ours(opponent) else games)
    if opponent.spec:
        return replace(as_spec, name=opponent.spec.text)
    with suppress(InputError):
        spec = parse_spec(_own_name(opponent.name))
        if _is_sure(as_spec, seat_opponents(load_lineup(spec), rules).members[0], rules):
            return replace(as_spec, name=spec.text)
    return stored


def _own_name(name: str) -> str:
    """Take off the number that a second agent of one name gets."""
    return name.rpartition(" #")[0] or name


def has_met(stored: StoredLineup, lineup: Lineup, rules: Rules) -> bool:
    """Tell whether a run trained against every one of these opponents."""
    if stored.seating == SELF:
        return False
    return all(any(_is_same(then, now, rules) for then in stored.members) for now in lineup.chances())


def are_same(stored: tuple[StoredOpponent, ...], lineup: Lineup, rules: Rules) -> bool:
    pairs = zip(stored, lineup.members, strict=False)
    return len(stored) == len(lineup.members) and all(_is_same(then, now, rules) for then, now in pairs)


def points_against(folder: Path, record: Record, scorer: Scorer) -> list[Point]:
    """Return the part of a run's curve that was measured against the table's opponents, however they were spelt."""
    own = record.opponents
    members = [StoredLineup("alike", (member,)) for member in own.members if own.seating == "field"]
    for stored in (own, *members):
        if record.rules == scorer.rules and was_scored_against(folder, record, stored, scorer.lineup):
            return points_named(stored.scored_label, curve_of(folder, record))
    return []


def was_scored_against(folder: Path, record: Record, stored: StoredLineup, lineup: Lineup) -> bool:
    """Tell whether these opponents are those that a run has as `stored`."""
    seating = "alike" if stored.seating == SELF else stored.seating
    is_drawn_alike = (seating, stored.odds.identity) == (lineup.seating, lineup.odds.identity)
    if not is_drawn_alike or not are_same(stored.members, lineup, record.rules):
        return False
    if all(_is_sure(then, now, record.rules) for then, now in zip(stored.members, lineup.members, strict=True)):
        return True
    # An older run knows some opponents only by name. If one has been edited, a finished run will score otherwise.
    points = points_named(stored.scored_label, curve_of(folder, record))
    if not points or not record.finished or not record.policy:  # With no score to repeat, the files' dates must do.
        paths = [
            file.spec.path.parent / name
            for file in filter(None, map(process_of, lineup.members))
            for name in file.files()
        ]
        return all(path.stat().st_mtime <= (folder / RECORD).stat().st_mtime for path in paths)
    last = points[-1]
    scorer = Scorer(make_plan(record.rules, lineup), lineup)
    agent = scorer.seat(load(folder))
    if abs(closing_score(scorer, agent).win_rate - last.win_rate) <= SAME_SCORE:
        return True
    score = scorer.score(agent)  # Format 1 always closed with the full score.
    slack = 0.0 if score.method == last.method else 2 * ((last.high or 0) - (last.low or 0))
    return abs(score.win_rate - last.win_rate) <= SAME_SCORE + slack


def _is_sure(then: StoredOpponent, now: Agent, rules: Rules) -> bool:
    """Compare a spec by its contents, and an object by its name. Both must also play whole games as they did."""
    if then.is_spec:
        is_alike = then.identity == fingerprint(now, rules)
    elif _own_name(then.name) != _own_name(now.name):
        return False
    else:  # An older run has only a digest of some answers, or of the object's arrays.
        is_alike = bool(then.games) or then.fingerprint in (
            fingerprint(now, rules),
            digest([sample_answers(now, rules)]),
        )
    return is_alike and (then.games is None or then.games == games_fingerprint(now, rules))


def _is_same(then: StoredOpponent, now: Agent, rules: Rules) -> bool:
    """Compare fingerprints, or else names where the run has no fingerprint or one that may cover other files."""
    is_an_older_kind = then.fingerprint_version == 1 and process_of(now) is not None
    goes_by_name = then.fingerprint is None or is_an_older_kind
    return _is_sure(then, now, rules) or (goes_by_name and _spelling(then.name) == _spelling(now.name))


def _spelling(name: str) -> str:
    return os.path.abspath(name.replace(" ", "")).lower()  # noqa: PTH100
