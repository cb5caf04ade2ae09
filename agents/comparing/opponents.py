"""The one rule for opponents that the user has not named: they are those that the runs trained against."""

from collections.abc import Sequence

from agents.comparing.methods import Method
from agents.loading.load import load_lineup
from agents.naming import either
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup, lineup_name, short_field_name
from agents.recording.matching import stored_form, was_scored_against
from agents.scoring.scorer import seat_opponents
from agents.text import unused_name
from chase_env.errors import InputError


def by_trained_opponents(methods: Sequence[Method]) -> list[tuple[Lineup, list[Method]]]:
    """Load each set that some methods trained against, and return it with those.

    Self-play, and agents that are no runs, have no say, and so go with every set.
    """
    trained = {one: _trained_against(one) for one in methods if one.records and not one.is_self_play}
    sets = dict(reversed(trained.values()))  # Each as the first run spelt it.
    return [
        (sets[identity], [one for one in methods if one not in trained or trained[one][0] == identity])
        for identity in dict.fromkeys(identity for identity, _ in trained.values())
    ] or [(load_lineup(DEFAULT_OPPONENT), list(methods))]


def _trained_against(method: Method) -> tuple[tuple[str, ...], Lineup]:
    """Return what tells its opponents from any others, and those opponents. Refuse any that are not as they were."""
    record = method.records[0]
    own = record.opponents
    spec = method.agents[0].spec
    try:
        if not own.are_specs:
            raise InputError("it was made in a program")
        lineup = load_lineup(own.scored_against())
        seated = seat_opponents(lineup, record.rules)
        if not spec or not was_scored_against(spec.path, record, own, seated):
            raise InputError("it has changed since")
    except InputError as error:
        raise InputError(
            f"{method.agents[0].name} trained against {own.label}, which cannot be loaded as it was: {error}; "
            f"name the opponents with {either('vs=', '--vs')}"
        ) from error
    return stored_form(seated, record.rules).identity, lineup


def short_names_of(methods: Sequence[Method], lineups: Sequence[Lineup]) -> dict[str, str]:
    """Give each field among these opponents, and among those that the runs trained against, a short name of its own."""
    parts = [(lineup.seating, [member.name for member in lineup.members], lineup.odds) for lineup in lineups]
    stored = [one.records[0].opponents for one in methods if one.records]
    short: dict[str, str] = {}
    for seating, names, odds in [*parts, *((one.seating, one.names, one.odds) for one in stored)]:
        if seating == "field" and (name := lineup_name(seating, names, odds)) not in short:
            short[name] = unused_name(short_field_name(names, odds), short.values())
    return short
