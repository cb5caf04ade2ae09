"""How a run stores its opponents, and how to tell later whether some opponents are those same ones.

A name is not enough, since a file may have been edited or a network trained on. So a run stores two digests of each
opponent: a `fingerprint` of what it is, and for a user's code one of how it plays some fixed `games`. Runs from earlier
releases lack one or both, and are matched on what they have.
"""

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
    """Describe the opponents as `run.json` stores them."""
    stored = {member: _stored_opponent(member, rules) for member in dict.fromkeys(lineup.members)}
    members = tuple(stored[member] for member in lineup.members)
    return StoredLineup(SELF if self_play else lineup.seating, members, *lineup.odds)


def _stored_opponent(opponent: Agent, rules: Rules) -> StoredOpponent:
    """Describe one opponent. Where possible it is stored as a spec, so that it can be loaded again."""
    games = None
    if not (opponent.spec and is_ours(opponent)):
        games = games_fingerprint(opponent, rules)
    as_object = StoredOpponent(name=opponent.name, is_spec=False, fingerprint=fingerprint(opponent, rules), games=games)
    as_spec = replace(as_object, is_spec=True, games=None if is_ours(opponent) else games)
    if opponent.spec:
        return replace(as_spec, name=opponent.spec.text)

    # An object from `load_policy` is named after its spec. That spec can be stored if it still loads the same player.
    with suppress(InputError):
        spec = parse_spec(_without_its_number(opponent.name))
        reloaded = seat_opponents(load_lineup(spec), rules).members[0]
        if _matches_by_digest(as_spec, reloaded, rules):
            return replace(as_spec, name=spec.text)
    return as_object


def has_met(stored: StoredLineup, lineup: Lineup, rules: Rules) -> bool:
    """Tell whether a run trained against every one of these opponents."""
    if stored.seating == SELF:
        return False
    for opponent in lineup.chances():
        if not any(_matches(member, opponent, rules) for member in stored.members):
            return False
    return True


def members_match(stored: tuple[StoredOpponent, ...], lineup: Lineup, rules: Rules) -> bool:
    """Tell whether the lineup has the stored opponents, in the same order."""
    if len(stored) != len(lineup.members):
        return False
    return all(_matches(member, opponent, rules) for member, opponent in zip(stored, lineup.members, strict=True))


def points_against(folder: Path, record: Record, scorer: Scorer) -> list[Point]:
    """Return the points of a run's curve that were measured against the scorer's opponents, under any spelling."""
    if record.rules != scorer.rules:
        return []
    candidates = [record.opponents]
    if record.opponents.seating == "field":  # Such a run may also have been scored against each member alone.
        candidates += [StoredLineup("alike", (member,)) for member in record.opponents.members]
    for stored in candidates:
        if was_scored_against(folder, record, stored, scorer.lineup):
            return points_named(stored.scored_label, curve_of(folder, record))
    return []


def was_scored_against(folder: Path, record: Record, stored: StoredLineup, lineup: Lineup) -> bool:
    """Tell whether the `lineup` at hand is the one that the run in `folder` describes as `stored`."""
    seating = "alike" if stored.seating == SELF else stored.seating
    if seating != lineup.seating or stored.odds.identity != lineup.odds.identity:
        return False
    if not members_match(stored.members, lineup, record.rules):
        return False
    pairs = zip(stored.members, lineup.members, strict=True)
    if all(_matches_by_digest(member, opponent, record.rules) for member, opponent in pairs):
        return True

    # Some opponent matches by its name alone, and may have been edited since. A finished run's score would show that.
    points = points_named(stored.scored_label, curve_of(folder, record))
    if points and record.finished and record.policy:
        return _scores_as_before(folder, record.rules, lineup, points[-1])
    return not _has_a_file_newer_than(folder / RECORD, lineup)


def _scores_as_before(folder: Path, rules: Rules, lineup: Lineup, last: Point) -> bool:
    """Tell whether the run's policy gets its `last` recorded score again, against these opponents."""
    scorer = Scorer(make_plan(rules, lineup), lineup)
    agent = scorer.seat(load(folder))
    if abs(closing_score(scorer, agent).win_rate - last.win_rate) <= SAME_SCORE:
        return True
    score = scorer.score(agent)  # A run in format 1 closed with the full score, and not with the closing one.
    tolerance = SAME_SCORE
    if score.method != last.method and last.low is not None and last.high is not None:
        tolerance += 2 * (last.high - last.low)  # That score was sampled, and today's is exact.
    return abs(score.win_rate - last.win_rate) <= tolerance


def _has_a_file_newer_than(path: Path, lineup: Lineup) -> bool:
    for opponent in lineup.members:
        process = process_of(opponent)
        if process is None:
            continue
        for name in process.files():
            if (process.spec.path.parent / name).stat().st_mtime > path.stat().st_mtime:
                return True
    return False


def _matches(stored: StoredOpponent, opponent: Agent, rules: Rules) -> bool:
    """Tell whether an opponent is the stored one: by its digests, or by its name if the run has no usable digest."""
    if _matches_by_digest(stored, opponent, rules):
        return True
    # Version 1 of a file's fingerprint covered other files than today's does, so a difference proves nothing.
    is_outdated = stored.fingerprint_version == 1 and process_of(opponent) is not None
    if stored.fingerprint is None or is_outdated:
        return _normalised(stored.name) == _normalised(opponent.name)
    return False


def _matches_by_digest(stored: StoredOpponent, opponent: Agent, rules: Rules) -> bool:
    """Tell whether the stored digests prove that an opponent is the stored one.

    A spec must have the same contents, and an object the same name. If the run has a digest of the opponent's games,
    it must also still play those games as it did.
    """
    if stored.is_spec:
        if stored.identity != fingerprint(opponent, rules):
            return False
    elif _without_its_number(stored.name) != _without_its_number(opponent.name):
        return False
    elif stored.games is None:  # An older run has only a digest of the object's arrays, or of some of its answers.
        return stored.fingerprint in (fingerprint(opponent, rules), digest([sample_answers(opponent, rules)]))
    return stored.games is None or stored.games == games_fingerprint(opponent, rules)


def _without_its_number(name: str) -> str:
    """Take off the " #2" that a second agent of one name gets."""
    return name.rpartition(" #")[0] or name


def _normalised(name: str) -> str:
    """Spell a spec in one way, whatever its spaces and letter case, and whether its path is relative."""
    return os.path.abspath(name.replace(" ", "")).lower()  # noqa: PTH100
