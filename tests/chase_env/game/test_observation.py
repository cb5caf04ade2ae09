"""An observation holds all that the player could know, and nothing else."""

import itertools
from functools import lru_cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chase_env
from chase_env import Rules, decode, observation_slices
from tests.chase_env.table import A, K, play, staged, view
from tests.model import Model
from tests.players import any_rules


@lru_cache(maxsize=1)
def seated_at(rules, render_mode):
    return chase_env.env(rules=rules, render_mode=render_mode)


def moments(rules, dealer, counters, deck, swaps, render_mode="ansi"):
    """For every seat at every step of a round: what it knows by the model, and what the environment tells it."""
    env = seated_at(rules, render_mode)
    env.reset(seed=0, options={"dealer": dealer, "counters": counters, "decks": [deck]})
    model = Model(rules, dealer, counters)
    model.deal(deck)
    for step in range(rules.players):
        if step:
            env.step(swaps[step - 1])
            model.act(swaps[step - 1])
        for seat, agent in enumerate(env.possible_agents):
            yield (
                model.knowledge(seat),
                env.observe(agent).tobytes(),
                repr(env.infos[agent]),
                render_mode and env.render(),
            )


@settings(max_examples=40)
@given(any_rules(6), st.integers(0, 2**32))
def test_changing_a_card_that_a_player_has_not_seen_changes_nothing_they_are_told(rules, seed):
    random = np.random.default_rng(seed)
    pile = [K] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]
    deck, swaps = random.permutation(pile).tolist(), (random.random(rules.players) < 0.7).tolist()
    start = int(random.integers(rules.players)), random.integers(1, rules.counters + 1, rules.players).tolist()
    original = list(moments(rules, *start, deck, swaps))
    compared = 0
    for place in range(rules.players + 2):
        changed = [*deck[:place], 9, *deck[place + 1 :]]
        for before, after in zip(original, moments(rules, *start, changed, swaps), strict=True):
            assert (before[0] == after[0]) == (before[1] == after[1])
            if before[0] == after[0]:
                compared += 1
                assert before == after
    assert compared


@pytest.mark.slow
@pytest.mark.parametrize(
    "house",
    [
        {},
        {"past_dealer": "wrap", "dealt_king": "shown"},
        {"past_dealer": "keep"},
        {"king": "stop", "deck_king": "refuse"},
        {"king": "accept"},
    ],
    ids=str,
)
def test_histories_that_a_player_can_tell_apart_give_different_observations(house):
    rules = Rules(players=4, **house)
    knowledge_by_observation = {}
    for cards in itertools.product([2, 9, K], repeat=5):
        if all(cards.count(rank) <= 4 for rank in cards):
            for swaps in itertools.product([0, 1], repeat=3):
                deck = [*cards, 5, 6, 7]
                for knowledge, observation, *_ in moments(rules, 3, [1, 2, 3, 3], deck, swaps, None):
                    assert knowledge_by_observation.setdefault(observation, knowledge) == knowledge
    assert len(knowledge_by_observation) > 300


def test_an_observation_is_relative_to_the_seat():
    first = play(staged([A, K, 5, 6, 7], chips=[1, 2, 3, 3, 2]), "sp")
    turned = play(staged([A, K, 5, 6, 7], chips=[3, 2, 1, 2, 3], dealer=1), "sp")
    for seat in range(5):
        assert np.array_equal(first.observe(f"player_{seat}"), turned.observe(f"player_{(seat + 2) % 5}"))


def test_an_observation_forgets_earlier_rounds():
    later = play(staged([A, K, 5, 6, 7], [2, 3, 4, 5, 6]), "sspss")
    counters = later.infos["player_0"]["showdown"]["counters"]
    assert np.array_equal(later.state()[:-52], staged([2, 3, 4, 5, 6], dealer=0, chips=counters).state()[:-52])


def test_the_decoder():
    seen = view(play(staged([A, K, 5, 6, 7], counters=20, chips=[1, 2, 20, 7, 2]), "sp"), 2)
    assert (seen.card, seen.lowest_given, seen.position, seen.after, seen.dealer, seen.survivors) == (A, 5, 2, 2, 2, 5)
    assert seen.counters.tolist() == [20, 7, 2, 1, 2]
    assert seen.partner.tolist() == [-1, -1, -1, 0, -1]
    assert seen["passed"].tolist() == seen["showed_king"].tolist() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(("cards", "flags"), [([5, 9], [1, 0, 0]), ([5, 5], [0, 1, 0]), ([9, 5], [0, 0, 1])])
def test_the_card_is_compared_with_the_lowest_given_away(cards, flags):
    env = play(staged(cards), "s")
    assert view(env, 1)["comparison"].tolist() == flags
    assert view(env, 2)["comparison"].tolist() == [0, 0, 0]


def test_the_decoder_keeps_batch_dimensions_and_refuses_other_lengths():
    observation = staged([7]).last()[0]
    assert decode(np.tile(observation, (2, 3, 1))).card.tolist() == [[7] * 3] * 2
    with pytest.raises(ValueError, match="entries, got 3"):
        decode([0, 0, 0])


@pytest.mark.parametrize("players", [2, 5, 51])
def test_the_named_slices_tile_the_observation(players):
    size = chase_env.env(players=players).observation_space("player_0").shape[0]
    assert [index for part in observation_slices(players).values() for index in range(size)[part]] == list(range(size))


def test_changing_an_observation_changes_no_other():
    env = staged([7])
    env.last()[0][:] = 0
    assert decode(env.last()[0]).card == 7
