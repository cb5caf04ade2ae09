"""A game in words, as people at the table would tell it.

A `viewer` is the seat whose hidden cards are told too; None tells only what everyone sees.
"""

from collections.abc import Sequence

from chase_env.game import engine
from chase_env.game.engine import NO_CARD, Table

RANK_NAMES = ("", "Ace", *map(str, range(2, 11)), "Jack", "Queen", "King")
RANK_LETTERS = ("", "A", *map(str, range(2, 11)), "J", "Q", "K")


def a_card(rank: int) -> str:
    """Name a card with its article, as in 'a 7' or 'an Ace'."""
    return f"{'an' if RANK_NAMES[rank] in ('Ace', '8') else 'a'} {RANK_NAMES[rank]}"


def tell_deal(table: Table, names: Sequence[str], viewer: int | None) -> list[str]:
    seats = table["seats"]
    counters = ", ".join(
        f"{name} {seat['counters']}" for name, seat in zip(names, seats, strict=False) if seat["counters"]
    )
    lines = [f"Round {table['round'] + 1}: {names[table['dealer']]} deals. Counters: {counters}."]
    if kings := [name for name, seat in zip(names, seats, strict=False) if seat["showed_king"]]:
        lines.append(f"{_show_kings(kings)}.")
    if viewer is not None and seats[viewer]["card"] != NO_CARD:
        lines.append(f"You are dealt {a_card(seats[viewer]['card'])}.")
    return lines


def tell_turn(table: Table, seat: int, names: Sequence[str], viewer: int | None) -> list[str]:
    """Narrate the turn that `seat` has just taken, at a table where no King was shown before it."""
    player = table["seats"][seat]
    name = names[seat]
    outcome = player["outcome"]
    if outcome == engine.PASSED:
        return [f"{name} passes."]
    ending = {
        engine.TRADED: f"swaps with {names[player['partner']]}",
        engine.DREW: "swaps with the deck",
        engine.REFUSED: "keeps their card",
        engine.REFUSED_BY_DECK: "turns up a King from the deck and keeps their card",
    }[outcome]
    leftwards = [*range(seat + 1, len(names)), *range(seat)]
    refusers = [names[other] for other in leftwards if table["seats"][other]["showed_king"]]
    if refusers:
        lines = [f"{name} offers a swap, but {_show_kings(refusers)}; {name} {ending}."]
    else:
        lines = [f"{name} {ending}."]
    if viewer is not None and outcome in (engine.TRADED, engine.DREW) and viewer in (seat, player["partner"]):
        you = table["seats"][viewer]
        lines.append(f"You give {a_card(you['given'][you['given_count'] - 1])} and get {a_card(you['card'])}.")
    return lines


def tell_showdown(table: Table, names: Sequence[str]) -> list[str]:
    """Narrate the showdown that has just been held."""
    shown = {name: seat for name, seat in zip(names, table["seats"], strict=False) if seat["shown"] != NO_CARD}
    lines = ["Showdown: " + ", ".join(f"{name} {RANK_LETTERS[seat['shown']]}" for name, seat in shown.items()) + "."]
    losers = [name for name, seat in shown.items() if seat["lost"]]
    if not losers:
        all_would_fall = len({seat["shown"] for seat in shown.values()}) == 1 and table["seats"]["counters"].max() == 1
        return [*lines, f"{'That would leave nobody' if all_would_fall else 'Nobody loses'}, so the round is void."]
    lowest = shown[losers[0]]["shown"]
    lines.append(f"{_join(losers)} {'loses' if len(losers) == 1 else 'each lose'} a counter with {a_card(lowest)}.")
    why = "as the dealer" if table["dealer_safe"] else "by the house rule"
    spared = [name for name, seat in shown.items() if seat["shown"] == lowest and not seat["lost"]]
    lines += [f"{name} ties, and is safe {why}." for name in spared]
    if table["survivors"] == 0:
        return [*lines, f"{_join(losers)} share the win."]
    if out := [name for name in losers if not shown[name]["counters"]]:
        lines.append(f"{_join(out)} {'is' if len(out) == 1 else 'are'} out.")
    if table["survivors"] == 1:
        lines += [f"{name} wins." for name, seat in shown.items() if seat["counters"]]
    return lines


def _show_kings(names: Sequence[str]) -> str:
    return f"{_join(names)} {'shows a King' if len(names) == 1 else 'show Kings'}"


def _join(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
