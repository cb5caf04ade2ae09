"""Opponents as a run stores them, and whether a stored run was scored against the opponents at hand."""

import os
from pathlib import Path

from agents.evaluation.table import Table
from agents.loading.fingerprint import digest, fingerprint, sample_answers
from agents.loading.load import load
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup, Odds
from agents.runs.curve import Point, curve_of, points_named
from agents.runs.record import Record, StoredLineup, StoredOpponent
from chase_env import Rules

SAME_SCORE = 1e-5


def stored_form(lineup: Lineup[Agent], rules: Rules, self_play: bool = False) -> StoredLineup:
    members = (
        StoredOpponent(one.spec.text if one.spec else one.name, one.spec is not None, fingerprint(one, rules))
        for one in lineup.members
    )
    return StoredLineup("self" if self_play else lineup.seating, tuple(members), *lineup.odds)


def are_same(stored: tuple[StoredOpponent, ...], lineup: Lineup[Agent], rules: Rules) -> bool:
    pairs = zip(stored, lineup.members, strict=False)
    return len(stored) == len(lineup.members) and all(_is_same(then, now, rules) for then, now in pairs)


def points_against(folder: Path, record: Record, table: Table) -> list[Point]:
    """The part of a run's curve that was measured against the table's opponents, however they were spelt."""
    own, lineup = record.opponents, table.lineup
    scored = {own.scored_label: ("alike" if own.seating == "self" else own.seating, own.members, own.odds)}
    if own.seating == "field":
        scored |= {member.name: ("alike", (member,), Odds()) for member in own.members}
    for label, (seating, members, odds) in scored.items():
        is_alike = (record.rules, seating, odds.identity) == (table.rules, lineup.seating, lineup.odds.identity)
        if is_alike and are_same(members, lineup, record.rules):
            points = points_named(label, curve_of(folder, record))
            pairs = zip(members, lineup.members, strict=True)
            is_sure = all(then.fingerprint or then.name == fingerprint(now, record.rules) for then, now in pairs)
            if is_sure or not points or not record.finished or _scores_as_then(folder, points[-1], table):
                return points
    return []


def _is_same(then: StoredOpponent, now: Agent, rules: Rules) -> bool:
    """Format 1 kept only the name. For an object that was renamed, a run may hold a digest of its answers alone."""
    if then.fingerprint is None:
        return then.name == fingerprint(now, rules) or _spelling(then.name) == _spelling(now.name)
    return then.fingerprint == fingerprint(now, rules) or (
        not then.is_spec and then.fingerprint == digest([sample_answers(now, rules)])
    )


def _spelling(name: str) -> str:
    return os.path.abspath(name.replace(" ", "")).lower()  # noqa: PTH100


def _scores_as_then(folder: Path, closing: Point, table: Table) -> bool:
    """Score the run again. If an opponent of the same name has been edited since, the score will differ."""
    score = table.score(table.seat(load(folder)))
    slack = 0.0 if score.method == closing.method else 2 * ((closing.high or 0) - (closing.low or 0))
    return abs(score.win_rate - closing.win_rate) <= SAME_SCORE + slack
