"""The script holds every line once, and nothing else. No graph is built here."""

from collections import Counter

import pytest
from hypothesis import given, settings

from agents.exact.lines import FIRST_LABEL, play_lines
from agents.exact.script import DEAL, DECIDE, DRAW, STAYS, UNUSED, write_script
from agents.exact.situations import Situations
from chase_env import Rules
from tests.chase_env.table import K
from tests.players import any_rules


def scripted(rules):
    lines = play_lines(rules, rules.players)
    first = Situations(rules, lines, history=True).first
    return lines, first, write_script(lines, first)


def paths(script, scene=0):
    if not script:
        yield []
    for step in script[0][script[0]["source"] == scene] if script else ():
        yield from ([step, *rest] for rest in paths(script[1:], step["target"]))


def act_out(path, players):
    """The cards, the choices, the labels that each player sees, and who shows which, as the steps tell them."""
    cards, choices, seen, registers, hands = [], [], [], [], [K] * players
    for step in path:
        if step["kind"] in (DEAL, DRAW):
            assert step["kings"] == cards.count(K)
            cards.append(K if step["is_king"] else FIRST_LABEL + len(cards))
        if step["kind"] == DEAL and not step["is_king"]:
            assert step["register"] == len(registers)
            registers.append(cards[-1])
        elif step["kind"] == DRAW and step["shown_by"][0] != UNUSED:
            hands[step["shown_by"][0]] = cards[-1]
        elif step["kind"] == DECIDE:
            choices.append(int(step["first_choice"]))
            seen.append([registers[register] for register in step["sees"] if register != UNUSED])
            fates = list(zip(registers, step["shown_by"], strict=False))
            registers = [card for card, holder in fates if holder == STAYS]
            for card, holder in fates:
                if holder >= 0:
                    hands[holder] = card
    assert not registers
    return str((cards, choices, seen, hands))


@settings(max_examples=15)
@given(any_rules(3, 1))
def test_the_paths_through_the_script_are_the_lines(rules):
    lines, first, script = scripted(rules)
    expected = [
        (
            cards[: rules.players + draws].tolist(),
            (2 * situations + swaps).tolist(),
            [[card for card in view if card >= FIRST_LABEL] for view in views.tolist()],
            hands.tolist(),
        )
        for cards, draws, situations, swaps, views, hands in zip(
            lines.cards, lines.draws, first, lines.swaps, lines.views, lines.hands, strict=True
        )
    ]
    assert Counter(act_out(path, rules.players) for path in paths(script)) == Counter(map(str, expected))


@pytest.mark.parametrize("rules", [Rules(3), Rules(3, dealt_king="shown")], ids=str)
def test_each_line_has_one_last_step_and_each_depth_is_sorted_by_target(rules):
    script = scripted(rules)[2]
    assert {sum(step["is_last"] for step in path) for path in paths(script)} == {1}
    for steps in script:
        assert steps["target"].tolist() == sorted(steps["target"])


def test_scenes_with_the_same_future_are_one():
    for steps in scripted(Rules(4))[2]:
        told = steps[[name for name in steps.dtype.names if name != "source"]]
        futures = [frozenset(map(str, told[steps["source"] == scene])) for scene in set(steps["source"])]
        assert len(set(futures)) == len(futures)
