"""The one rule for opponents that the user has not named: they are those that the runs trained against."""

from collections.abc import Sequence

from agents.comparing.contenders import Contender
from agents.loading.load import load_lineup
from agents.policies.agent import Entrant
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup
from agents.recording.matching import are_same
from agents.scoring.scorer import seat_opponents
from chase_env.errors import InputError


def trained_opponents(contenders: Sequence[Contender]) -> Lineup[Entrant]:
    """Load them. Self-play, and agents that are no runs, have no say. Raise InputError if there is no one answer."""
    runs = [one for one in contenders if one.record and not one.is_self_play]
    records = [one.record for one in runs if one.record]
    if not records:
        return load_lineup(DEFAULT_OPPONENT)
    first = next((record for record in records if record.opponents.are_specs), None)
    if first is None:
        raise InputError(
            f"{runs[0].agent.name} trained against {records[0].opponents.label}, which was made in a program"
        )
    own = first.opponents
    try:
        lineup = load_lineup(own.scored_against())
    except InputError as error:
        raise InputError(f"the runs trained against {own.label}, which cannot be loaded: {error}") from error
    seated = seat_opponents(lineup, first.rules)
    if not are_same(own.members, seated, first.rules):
        raise InputError(f"{own.label} has changed since the runs trained against it")
    # A fingerprint may depend on the table, so a run under other rules can only be asked for its opponents' names.
    for other in dict.fromkeys(
        one.opponents for one in records if one.rules == first.rules or one.opponents.label != own.label
    ):
        is_drawn_alike = (other.seating, other.odds.identity) == (own.seating, own.odds.identity)
        if not is_drawn_alike or not are_same(other.members, seated, first.rules):
            raise InputError(f"the runs trained against different opponents, {own.label} and {other.label}")
    return lineup
