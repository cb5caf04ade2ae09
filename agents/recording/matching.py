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
from agents.policies.lineup import Lineup, Odds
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
    lineup = scorer.lineup
    scored = {own.scored_label: ("alike" if own.seating == "self" else own.seating, own.members, own.odds)}
    if own.seating == "field":
        scored |= {member.name: ("alike", (member,), Odds()) for member in own.members}
    for label, (seating, members, odds) in scored.items():
        is_alike = (record.rules, seating, odds.identity) == (scorer.rules, lineup.seating, lineup.odds.identity)
        if is_alike and are_same(members, lineup, record.rules):
            points = points_named(label, curve_of(folder, record))
            if (
                not points
                or _are_sure(members, lineup, record.rules)
                or _opponents_look_unchanged(folder, record, points[-1], scorer)
            ):
                return points
    return []


def has_changed_file(folder: Path, record: Record, lineup: Lineup) -> bool:
    """Tell whether a Python file that `are_same` could match only by its name shows signs of an edit since the run."""
    pairs = zip(record.opponents.members, lineup.members, strict=True)
    if all(then.fingerprint is None or _is_sure(then, now, record.rules) for then, now in pairs):
        return False
    points = points_named(record.opponents.scored_label, curve_of(folder, record))
    scorer = Scorer(make_plan(record.rules, lineup), lineup)
    return not _opponents_look_unchanged(folder, record, points[-1] if points else None, scorer)


def _are_sure(stored: tuple[StoredOpponent, ...], lineup: Lineup, rules: Rules) -> bool:
    return all(_is_sure(then, now, rules) for then, now in zip(stored, lineup.members, strict=True))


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


def _opponents_look_unchanged(folder: Path, record: Record, last: Point | None, scorer: Scorer) -> bool:
    """Check opponents that have been matched by name. If one has been edited, a finished run will score otherwise."""
    if last is None or not record.finished:  # No stored score is of the stored weights, so the files' dates must do.
        files = filter(None, map(process_of, scorer.lineup.members))
        paths = [file.spec.path.parent / name for file in files for name in file.files()]
        return all(path.stat().st_mtime <= (folder / RECORD).stat().st_mtime for path in paths)
    agent = scorer.seat(load(folder))
    if abs(closing_score(scorer, agent).win_rate - last.win_rate) <= SAME_SCORE:
        return True
    score = scorer.score(agent)  # Format 1 always closed with the full score.
    slack = 0.0 if score.method == last.method else 2 * ((last.high or 0) - (last.low or 0))
    return abs(score.win_rate - last.win_rate) <= SAME_SCORE + slack
