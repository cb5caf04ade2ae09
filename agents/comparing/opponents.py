"""The one rule for opponents that the user has not named: they are those that the runs trained against."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.comparing.methods import Method
from agents.loading.load import load_lineup
from agents.naming import either
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup, lineup_name, short_field_name
from agents.recording.matching import stored_form, was_scored_against
from agents.scoring.scorer import seat_opponents
from agents.text import unused_name
from chase_env.errors import InputError


class TrainedAgainst(NamedTuple):
    """The opponents that a method trained against."""

    identity: tuple[str, ...]  # It is the same for the same opponents, however they were spelt.
    lineup: Lineup


def by_trained_opponents(methods: Sequence[Method]) -> list[tuple[Lineup, list[Method]]]:
    """Sort methods by the opponents that they trained against. Return each set of opponents with its methods.

    An agent that is no run has no such opponents, and nor has self-play. Those are listed with every set.
    """
    identity_of = {}
    lineups: dict[tuple[str, ...], Lineup] = {}
    for method in methods:
        if method.records and not method.is_self_play:
            opponents = _trained_against(method)
            identity_of[method] = opponents.identity
            lineups.setdefault(opponents.identity, opponents.lineup)  # As the first run spelt them.
    if not lineups:
        return [(load_lineup(DEFAULT_OPPONENT), list(methods))]

    groups = []
    for identity, lineup in lineups.items():
        members = [method for method in methods if method not in identity_of or identity_of[method] == identity]
        groups.append((lineup, members))
    return groups


def _trained_against(method: Method) -> TrainedAgainst:
    """Load the opponents of a method's runs. Raise InputError if they are no longer as they were."""
    record = method.records[0]
    stored = record.opponents
    spec = method.agents[0].spec
    try:
        if not stored.are_specs:
            raise InputError("it was made in a program")
        lineup = load_lineup(stored.scored_against())
        seated = seat_opponents(lineup, record.rules)
        if not spec or not was_scored_against(spec.path, record, stored, seated):
            raise InputError("it has changed since")
    except InputError as error:
        raise InputError(
            f"{method.agents[0].name} trained against {stored.label}, which cannot be loaded as it was: {error}; "
            f"name the opponents with {either('vs=', '--vs')}"
        ) from error
    return TrainedAgainst(identity=stored_form(seated, record.rules).identity, lineup=lineup)


def short_names_of(methods: Sequence[Method], lineups: Sequence[Lineup]) -> dict[str, str]:
    """Give a short name to each field among these opponents, and among those that the runs trained against."""
    fields = []  # Each is its members' names and their odds.
    for lineup in lineups:
        if lineup.seating == "field":
            fields.append((tuple(member.name for member in lineup.members), lineup.odds))
    for method in methods:
        if method.records and method.records[0].opponents.seating == "field":
            fields.append((method.records[0].opponents.names, method.records[0].opponents.odds))
    short_names: dict[str, str] = {}
    for names, odds in fields:
        full_name = lineup_name("field", names, odds)
        if full_name not in short_names:
            short_names[full_name] = unused_name(short_field_name(names, odds), short_names.values())
    return short_names
