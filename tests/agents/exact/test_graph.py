"""The graph of scripts that are written out here, against counting the deals one by one."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import perm, prod

import numpy as np
import pytest

from agents.exact import graph
from agents.exact.graph import build_graph
from agents.exact.round import Round, round_of
from agents.exact.script import DEAL, DECIDE, DRAW, STAYS, STEP, UNUSED, WAIT, Step
from chase_env import Rules


def one_line(*steps):
    return [np.array([(*step, 0, 0)], STEP) for step in steps]


def three(*values):
    return (*values, *[UNUSED] * (3 - len(values)))


def decide(first_choice, sees, shown_by, is_last=0):
    return Step(DECIDE, first_choice=first_choice, sees=three(*sees), shown_by=three(*shown_by), is_last=is_last)


def chances(script, players):
    """By the choices made and the showdown, exactly."""
    layers, showdowns = build_graph(script, players)
    reach = {0: {(): Fraction(1)}}
    for layer in layers:
        reached = {}
        for source, target, factor in zip(*(column.tolist() for column in layer[:3]), strict=True):
            for choices, chance in reach[source].items():
                made, weight = ((), Fraction(factor, layer.cards_left)) if layer.cards_left else ((factor,), 1)
                reached.setdefault(target, Counter())[choices + made] += chance * weight
        reach = reached
    found = Counter()
    for node, by_choices in reach.items():
        found.update({(choices, showdowns[node]): chance for choices, chance in by_choices.items()})
    return found


def counted(plain_cards, play, kings=0):
    """`play` gives the choices and the hands for some plain ranks."""
    found = Counter()
    for ranks in product(range(1, 13), repeat=plain_cards):
        choices, hands = play(*ranks)
        ways = prod(perm(4, count) for count in (kings, *Counter(ranks).values()))
        showdown = sum(1 << position for position, card in enumerate(hands) if card == min(hands))
        found[choices, showdown] += Fraction(ways, perm(52, plain_cards + kings))
    return found


def test_two_players_pass():
    script = one_line(Step(DEAL), decide(0, [0], [0]), Step(DEAL), decide(100, [0], [1], is_last=1), Step(WAIT))
    assert chances(script, 2) == counted(2, lambda a, b: ((2 * (a - 1), 100 + 2 * (b - 1)), (a, b)))


def test_a_card_is_handed_on_and_the_dealer_draws():
    trade = Step(DEAL), decide(1, [0], [STAYS]), Step(DEAL, register=1), decide(101, [0, 1], [UNUSED, 0])
    script = one_line(*trade, Step(DRAW, shown_by=three(1), is_last=1))
    expected = counted(3, lambda a, b, c: ((1 + 2 * (a - 1), 101 + 2 * (a - 1 + 12 * (b - 1))), (b, c)))
    assert chances(script, 2) == expected


def test_where_all_hold_kings_all_are_lowest():
    script = one_line(Step(DEAL, 0, 1), decide(0, [], []), Step(DEAL, 1, 1), decide(2, [], [], is_last=1))
    assert chances(script, 2) == counted(0, lambda: ((0, 2), (13, 13)), kings=2)


def test_deals_with_the_same_future_merge():
    assert round(sum(len(layer.factors) for layer in round_of(Rules(), 5, history=True)._layers), -4) == 4_750_000


@pytest.mark.slow
@pytest.mark.parametrize("rules", [Rules(3, king="accept"), Rules(4, past_dealer="wrap"), Rules(5)], ids=str)
def test_repaying_gone_ranks_changes_no_chance_and_no_zero(rules, monkeypatch):
    plain = Round(rules, rules.players, history=True)
    monkeypatch.setattr(graph, "REPAID_FROM", 2)
    repaid, random = Round(rules, rules.players, history=True), np.random.default_rng(0)
    assert any(graph.MINUS_ONE in layer.factors for layer in repaid._layers if layer.cards_left)
    # Where all but Queens swap, four passes leave no Queen for the dealer.
    for swap in (random.random(plain.situations.count), (plain.situations.card != 12).astype(float)):
        expected, found = (one.kernel(swap, range(rules.players)) for one in (plain, repaid))
        assert np.allclose(found, expected, rtol=1e-11, atol=0)
