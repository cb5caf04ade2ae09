"""Staged games: the `options` of `reset`, checked and put in the engine's form."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chase_env.errors import InputError
from chase_env.game.engine import NO_DECKS, NOBODY, Decks
from chase_env.game.rules import ACE, DECK_SIZE, KING, SUITS, Rules, whole_number


class Stage(NamedTuple):
    """How a game starts: the last three arguments of `engine.start_game`."""

    dealer: int
    counters: NDArray[np.int8]
    decks: Decks


def read_stage(rules: Rules, options: Mapping[str, Any] | None = None) -> Stage:
    """Check `options` in full before any table is touched. Unknown keys are ignored."""
    if options is None:
        options = {}
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict with any of dealer, counters and decks, got {options!r}")
    dealer = NOBODY
    if options.get("dealer") is not None:
        dealer = whole_number("the dealer's seat", options["dealer"], 0, rules.players - 1)
    counters = np.full(rules.players, rules.counters, np.int8)
    if options.get("counters") is not None:
        counters = _read_counters(rules, options["counters"])
    decks = NO_DECKS
    if options.get("decks") is not None:
        decks = _read_decks(options["decks"])
    return Stage(dealer=dealer, counters=counters, decks=decks)


def _read_counters(rules: Rules, counters: Any) -> NDArray[np.int8]:
    if not _is_list(counters) or len(counters) != rules.players:
        raise InputError(f"counters must be a list of {rules.players} numbers, one a seat, got {counters!r}")
    name = f"with the rule counters={rules.counters}, a seat's counters"
    return np.array([whole_number(name, count, 1, rules.counters) for count in counters], np.int8)


def _read_decks(decks: Any) -> Decks:
    if not _is_list(decks) or not all(_is_list(deck) for deck in decks):
        raise InputError(f"decks must hold one list of ranks for each round, such as [[1, 13, 7]], got {decks!r}")
    stacks = np.zeros((len(decks), DECK_SIZE), np.int8)
    for index, deck in enumerate(decks):
        ranks = [whole_number(f"a rank in decks[{index}]", rank, ACE, KING) for rank in deck]
        for rank, count in Counter(ranks).items():
            if count > SUITS:
                raise InputError(f"decks[{index}] has {count} cards of rank {rank}, and a deck has only {SUITS}")
        stacks[index, : len(ranks)] = ranks
    return stacks


def _is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)
