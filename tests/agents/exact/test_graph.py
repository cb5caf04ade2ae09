"""The graph of scripts that are written out here, against counting the deals one by one."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import perm, prod

import numpy as np
import pytest

from agents.exact import graph
from agents.exact.graph import build_graph
from agents.exact.round import round_of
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


@pytest.mark.parametrize("many_nodes", [graph.MANY_NODES, 0], ids=["as built", "streamlined"])
def test_a_card_is_handed_on_and_the_dealer_draws(many_nodes, monkeypatch):
    monkeypatch.setattr(graph, "MANY_NODES", many_nodes)
    trade = Step(DEAL), decide(1, [0], [STAYS]), Step(DEAL, register=1), decide(101, [0, 1], [UNUSED, 0])
    script = one_line(*trade, Step(DRAW, shown_by=three(1), is_last=1))
    expected = counted(3, lambda a, b, c: ((1 + 2 * (a - 1), 101 + 2 * (a - 1 + 12 * (b - 1))), (b, c)))
    assert chances(script, 2) == expected


def test_where_all_hold_kings_all_are_lowest():
    script = one_line(Step(DEAL, 0, 1), decide(0, [], []), Step(DEAL, 1, 1), decide(2, [], [], is_last=1))
    assert chances(script, 2) == counted(0, lambda: ((0, 2), (13, 13)), kings=2)


def test_deals_with_the_same_future_merge():
    assert round(sum(len(layer.factors) for layer in round_of(Rules(), 5, history=True)._layers), -4) == 4_750_000
