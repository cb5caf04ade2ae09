"""The one rule for opponents that the user has not named: they are those that the runs trained against."""

from collections.abc import Sequence

from agents.comparing.contenders import Contender
from agents.loading.load import load_lineup
from agents.naming import either
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup
from agents.recording.matching import are_same
from agents.scoring.scorer import seat_opponents
from chase_env.errors import InputError


class NoCommonOpponentsError(InputError):
    """The runs' opponents are no one set that exists: they differ, have changed, or were objects in a program."""


def trained_opponents(contenders: Sequence[Contender]) -> Lineup:
    """Load them. Self-play, and agents that are no runs, have no say."""
    records = [one.record for one in contenders if one.record and not one.is_self_play]
    if not records:
        return load_lineup(DEFAULT_OPPONENT)
    first = next((record for record in records if record.opponents.are_specs), None)
    if first is None:
        raise NoCommonOpponentsError(f"{records[0].opponents.label} was made in a program")
    own = first.opponents
    try:
        lineup = load_lineup(own.scored_against())
    except InputError as error:
        fix = f"name the opponents with {either('vs=', '--vs')}"
        raise InputError(f"the runs trained against {own.label}, which cannot be loaded: {error}; {fix}") from error
    seated = seat_opponents(lineup, first.rules)
    if not are_same(own.members, seated, first.rules):
        raise NoCommonOpponentsError(f"{own.label} has changed since the runs trained against it")
    # A fingerprint may depend on the table, so a run under other rules can only be asked for its opponents' names.
    for other in dict.fromkeys(
        one.opponents for one in records if one.rules == first.rules or one.opponents.label != own.label
    ):
        is_drawn_alike = (other.seating, other.odds.identity) == (own.seating, own.odds.identity)
        if not is_drawn_alike or not are_same(other.members, seated, first.rules):
            raise NoCommonOpponentsError(f"the runs trained against different opponents, {own.label} and {other.label}")
    return lineup
