"""Whether a stored run was scored against the opponents at hand."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.evaluation.judge import Judge
from agents.policies.identity import fingerprint
from agents.policies.lineups import Lineup, kind_of_lineup, members
from agents.runs.curve import Point, bare_name, curve_of
from agents.runs.record import Record, Rival, Rivals
from agents.runs.weights import load_run
from chase_env import Rules
from chase_env.players.policy import name_of

SAME_SCORE = 1e-5


def as_rivals(lineup: Lineup, rules: Rules) -> list[Rival]:
    return [Rival(name_of(policy), fingerprint=fingerprint(policy, rules)) for policy in members(lineup)]


def with_fingerprints(rivals: Rivals, loaded: Sequence[Rival]) -> Rivals:
    pairs = zip(rivals.members, loaded, strict=True)
    return replace(rivals, members=tuple(replace(one, fingerprint=now.fingerprint) for one, now in pairs))


def points_against(folder: Path, record: Record, judge: Judge) -> list[Point]:
    """The part of its curve that was measured against the judge's opponents, however they were spelt."""
    if record.rules != judge.rules:
        return []
    own, kind = record.opponents, kind_of_lineup(judge.opponents)
    now = as_rivals(judge.opponents, judge.rules)
    scored = {own.scored_label: ("alike" if own.seating == "self" else own.seating, own.members)}
    if own.seating == "field":
        scored |= {member.name: ("alike", (member,)) for member in own.members}
    for label, (seating, then) in scored.items():
        if seating == kind and len(then) == len(now) and all(map(may_be_same, then, now)):
            points = [point for point in curve_of(folder, record) if bare_name(point.vs) == bare_name(label)]
            known = all(one.identity == other.identity for one, other in zip(then, now, strict=True))
            if known or not points or not record.finished or _scores_as_then(folder, points[-1], judge):
                return points
    return []


def may_be_same(then: Rival, now: Rival) -> bool:
    """Format 1 kept no fingerprints, and so leaves only the name to go by."""
    if then.fingerprint is not None:
        return then.fingerprint == now.fingerprint
    return then.name == now.fingerprint or _spelling(then.name) == _spelling(now.name)


def _spelling(name: str) -> str:
    return os.path.abspath(name.replace(" ", "")).lower()  # noqa: PTH100


def _scores_as_then(folder: Path, closing: Point, judge: Judge) -> bool:
    """An opponent that has been edited since would give another score."""
    (score,) = judge.scores([judge.load(load_run(folder, str(folder)))])
    slack = 0.0 if score.method == closing.method else 2 * ((closing.high or 0) - (closing.low or 0))
    return abs(score.win_rate - closing.win_rate) <= SAME_SCORE + slack
