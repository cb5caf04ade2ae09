"""Each sentence of the rules, with a stacked deck."""

from collections import Counter

import numpy as np
import pytest

import chase_env
from chase_env import Rules
from tests.chase_env.table import A, J, K, Q, hands, play, showdown, staged, view


def test_cards_are_dealt_from_the_dealers_left_and_the_dealer_last():
    assert hands(staged([2, 3, 4, 5, 6], dealer=2)) == [4, 5, 6, 2, 3]


def test_turns_follow_the_deal():
    env = staged([2, 3, 4, 5, 6], dealer=2)
    order = []
    for _ in range(5):
        order.append(env.agent_selection)
        env.step(0)
    assert order == ["player_3", "player_4", "player_0", "player_1", "player_2"]


def test_a_swap_goes_to_the_left_and_must_be_accepted():
    assert hands(play(staged([A, Q, 4, 5, 6]), "s")) == [Q, A, 4, 5, 6]


def test_the_two_who_trade_see_each_others_card_and_nobody_else_does():
    env = play(staged([A, Q, 4, 5, 6]), "s")
    assert [view(env, seat).given[0] for seat in range(5)] == [A, Q, 0, 0, 0]


def test_a_king_is_shown_to_all_and_the_offer_moves_on():
    env = play(staged([A, K, 4, 5, 6]), "s")
    assert hands(env) == [4, K, A, 5, 6]
    for seat in range(5):
        assert np.flatnonzero(view(env, seat)["showed_king"]).tolist() == [(1 - seat) % 5]


def test_an_offer_passes_a_chain_of_kings():
    assert hands(play(staged([A, K, K, K, 6]), "s")) == [6, K, K, K, A]


def test_a_player_who_has_shown_a_king_may_still_swap_it():
    env = play(staged([A, K, 4, 5, 6]), "ss")
    assert hands(env) == [4, A, K, 5, 6]
    assert view(env, 2).given.tolist() == [4, A, 0, 0]


def test_the_dealer_swaps_with_the_deck():
    assert showdown(play(staged([5, 6, 7, 8, A, 9]), "pppps"))["cards"] == [5, 6, 7, 8, 9]


def test_an_offer_past_the_dealers_king_is_a_swap_with_the_deck():
    assert hands(play(staged([5, 6, A, K, K, 9]), "pps")) == [5, 6, 9, K, K]


def test_two_draws_in_a_round_take_successive_cards():
    assert showdown(play(staged([5, 6, 7, A, K, 9, 10]), "pppss"))["cards"] == [5, 6, 7, 9, 10]


def test_king_stop_leaves_a_refused_player_their_card():
    assert hands(play(staged([A, K, 4, 5, 6], king="stop"), "s")) == [A, K, 4, 5, 6]


@pytest.mark.parametrize("past_dealer", ["deck", "keep", "wrap"])
def test_king_stop_also_stops_at_the_dealer(past_dealer):
    env = play(staged([5, 6, 7, A, K, 9], king="stop", past_dealer=past_dealer), "ppps")
    assert hands(env) == [5, 6, 7, A, K]


def test_king_accept_trades_a_king_like_any_card_and_shows_nobody():
    env = play(staged([A, K, 4, 5, 6], king="accept"), "s")
    assert hands(env) == [K, A, 4, 5, 6]
    assert not view(env, 3)["showed_king"].any()


def test_dealt_kings_are_shown_before_the_first_turn_of_each_round():
    env = staged([2, K, 4, 5, K], [K, 3, 4, 5, 6], dealt_king="shown")
    assert view(env, 0)["showed_king"].tolist() == [0, 1, 0, 0, 1]
    assert view(play(env, "ppppp"), 0)["showed_king"].tolist() == [0, 1, 0, 0, 0]


def test_a_king_from_the_deck_is_not_shown_as_a_dealt_one_is():
    env = play(staged([5, 6, 7, A, K, K], dealt_king="shown"), "ppps")
    assert (hands(env)[3], view(env, 0)["showed_king"].tolist()) == (K, [0, 0, 0, 0, 1])


def test_past_dealer_keep():
    assert hands(play(staged([5, 6, 7, A, K, 9], past_dealer="keep"), "ppps")) == [5, 6, 7, A, K]


def test_past_dealer_wrap_goes_on_to_those_who_have_acted():
    assert hands(play(staged([K, 6, 7, A, K], past_dealer="wrap"), "ppps")) == [K, A, 7, 6, K]


def test_past_dealer_wrap_ends_when_all_others_hold_kings():
    assert hands(play(staged([K, K, K, A, K], past_dealer="wrap"), "ppps")) == [K, K, K, A, K]


def test_under_wrap_the_dealer_still_swaps_with_the_deck():
    assert showdown(play(staged([5, 6, 7, 8, A, 9], past_dealer="wrap"), "pppps"))["cards"] == [5, 6, 7, 8, 9]


def test_under_wrap_a_player_can_give_away_four_cards():
    env = play(staged([2, K, 3, K, K, K, 4], players=7, past_dealer="wrap"), "ss")
    assert view(env, 2).given.tolist() == [3, 2, 0, 0]
    env = play(staged([2, K, 3, 4, K, K, K], players=7, past_dealer="wrap"), "ssssss")
    assert view(env, 2).given.tolist() == [3, 2, K, 4]
    assert hands(env)[2] == K


@pytest.mark.parametrize(("deck_king", "ends_with"), [("take", K), ("refuse", A)])
def test_a_king_from_the_deck(deck_king, ends_with):
    assert showdown(play(staged([5, 6, 7, 8, A, K], deck_king=deck_king), "pppps"))["cards"][4] == ends_with


def test_a_refused_king_is_shown_and_goes_to_the_bottom():
    env = play(staged([5, 6, 7, A, K, K, 9], deck_king="refuse"), "ppps")
    assert view(env, 0)["refused_by_deck"].tolist() == [0, 0, 0, 1, 0]
    assert showdown(play(env, "s"))["cards"] == [5, 6, 7, A, 9]


def test_aces_are_low_and_the_lowest_loses_a_counter():
    result = showdown(play(staged([2, A, K, Q, J]), "ppppp"))
    assert result == {"cards": [2, A, K, Q, J], "losers": [1], "counters": [3, 2, 3, 3, 3]}


def test_all_who_tie_for_lowest_lose():
    assert showdown(play(staged([4, 9, 4, 9, 4]), "ppppp"))["counters"] == [2, 3, 2, 3, 2]


def test_dealer_safe_spares_a_dealer_who_ties():
    assert showdown(play(staged([4, 9, 4, 9, 4], ties="dealer_safe"), "ppppp"))["losers"] == [0, 2]


def test_dealer_safe_does_not_spare_a_dealer_who_is_lowest_alone():
    assert showdown(play(staged([5, 9, 5, 9, 4], ties="dealer_safe"), "ppppp"))["losers"] == [4]


@pytest.mark.parametrize(("dealer", "loser"), [(4, 1), (2, 4), (3, 0)])
def test_of_those_who_tie_only_the_first_from_the_dealers_left_loses(dealer, loser):
    assert showdown(play(staged([9, 4, 9, 4, 4], dealer=dealer, ties="first"), "ppppp"))["losers"] == [loser]


def test_the_deal_passes_to_the_left():
    env = play(staged([2, 3, 4, 5, 6], dealer=2), "ppppp")
    assert view(env, 0).dealer == 3
    assert env.agent_selection == "player_4"


def test_several_players_drop_out_at_once():
    env = play(staged([A, A, 5, A, 6], chips=[1, 1, 1, 2, 1]), "ppppp")
    assert [agent for agent, out in env.terminations.items() if out] == ["player_0", "player_1"]


def test_the_deal_and_offers_skip_those_who_are_out():
    env = play(staged([A, 9, A, 9, 9], [2, 3, 4], chips=[1, 3, 1, 3, 3]), "ppppp")
    assert view(env, 0).dealer == 1
    assert hands(env) == [0, 4, 0, 2, 3]
    assert hands(play(env, "ps")) == [0, 3, 0, 2, 4]


def test_the_deal_passes_on_from_a_dealer_who_drops_out():
    env = play(staged([5, 6, 7, 8, A], chips=[3, 3, 3, 3, 1]), "ppppp")
    env.step(None)
    assert view(env, 0).dealer == 0
    assert env.agent_selection == "player_1"


def test_the_last_survivor_wins():
    env = play(staged([A, 5, A], players=3, counters=1), "ppp")
    assert env.rewards == {"player_0": -0.5, "player_1": 1.0, "player_2": -0.5}
    assert all(env.terminations.values())


def test_a_round_that_would_leave_nobody_is_void_and_the_deal_passes():
    env = play(staged([7, 7], players=2, counters=1, reward="counter"), "pp")
    assert showdown(env) == {"cards": [7, 7], "losers": [], "counters": [1, 1]}
    assert not any(env.terminations.values())
    assert not any(env.rewards.values())
    assert view(env, 0).dealer == 0


def test_a_tie_of_all_is_not_void_if_someone_would_survive():
    assert showdown(play(staged([7, 7], players=2, chips=[2, 1]), "pp"))["counters"] == [1, 0]


def test_last_tie_share():
    env = play(staged([A, 5, 5], [7, 7], players=3, counters=1, last_tie="share"), "ppppp")
    assert env.rewards == {"player_1": 0.25, "player_2": 0.25}


def test_51_players_draw_from_a_one_card_deck():
    deck = [rank for rank in range(1, 13) for _ in range(4)]
    env = play(staged([K, K, K, *deck[1:], K, A], players=51), "p" * 49)
    assert hands(env)[49:] == [Q, K]
    # The first draw takes the only card and leaves the Queen as the deck, for the dealer to draw.
    assert showdown(play(env, "ss"))["cards"][49:] == [A, Q]


def test_the_first_dealer_and_the_cards_are_uniform():
    env = chase_env.env()
    env.reset(seed=0)
    dealers, cards = Counter(), Counter()
    for _ in range(2600):
        env.reset()
        dealers[int(view(env, 0).dealer)] += 1
        cards.update(hands(env))
    assert all(abs(dealers[seat] - 520) < 80 for seat in range(5))
    assert all(abs(cards[rank] - 1000) < 120 for rank in range(1, 14))


def test_the_rest_of_a_short_stack_is_shuffled_beneath_it():
    env = chase_env.env()
    seen = set()
    for seed in range(200):
        env.reset(seed=seed, options={"dealer": 4, "decks": [[K, K, K, K]]})
        seen.add(hands(env)[4])
    assert seen == set(range(1, 13))


def test_presets_and_explicit_fields():
    assert chase_env.env(preset="cuckoo").rules == Rules(king="stop", deck_king="refuse")
    assert chase_env.env(preset="le_her", counters=2).rules == Rules(2, 2, "stop", "deck", "refuse", "dealer_safe")
    assert chase_env.env(rules=Rules(players=3), king="stop").rules == Rules(players=3, king="stop")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"players": 60}, "players must be 2 to 51, got 60"),
        ({"players": 1}, "players must be 2 to 51"),
        ({"players": 5.0}, "whole number"),
        ({"counters": True}, "whole number"),
        ({"counters": 21}, "counters must be 1 to 20"),
        ({"king": "jump"}, "skip, stop"),
        ({"ties": None}, "all, dealer_safe"),
        ({"preset": "poker"}, "standard, cuckoo, le_her"),
        ({"player": 4}, "no rule called 'player'"),
        ({"reward": "money"}, "win, counter"),
        ({"terminate": "never"}, "on_elimination"),
        ({"render_mode": "vr"}, "ansi"),
    ],
)
def test_impossible_rules_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        chase_env.env(**arguments)
