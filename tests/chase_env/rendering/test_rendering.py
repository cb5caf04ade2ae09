import numpy as np
import pytest

import chase_env
from tests.chase_env.table import A, K, play, staged

TOLD = """\
Round 1: player_4 deals. Counters: player_0 3, player_1 3, player_2 3, player_3 1, player_4 3.
player_0 offers a swap, but player_1 and player_2 show Kings; player_0 swaps with player_3.
player_1 passes.
player_2 passes.
player_3 offers a swap, but player_4 shows a King; player_3 swaps with the deck.
player_4 passes.
Showdown: player_0 8, player_1 K, player_2 K, player_3 2, player_4 K.
player_3 loses a counter with a 2.
player_3 is out.

Round 2: player_0 deals. Counters: player_0 3, player_1 3, player_2 3, player_4 3."""


def a_round(mode):
    return play(staged([A, K, K, 8, K, 2], chips=[3, 3, 3, 1, 3], render_mode=mode), "sppsp")


def test_ansi_tells_the_round():
    assert a_round("ansi").render() == TOLD


def test_human_prints_the_same_as_play_goes(capsys):
    assert a_round("human").render() is None
    assert capsys.readouterr().out == TOLD + "\n"


@pytest.mark.parametrize(
    ("deck", "turns", "house", "words"),
    [
        ([7, 7], "pp", {}, "the round is void"),
        ([7, 7], "pp", {"last_tie": "share"}, "player_0 and player_1 share the win"),
        ([7, 7], "pp", {"ties": "dealer_safe"}, "player_1 ties, and is safe as the dealer"),
        ([7, 7], "pp", {"ties": "first"}, "player_0 loses a counter with a 7.\nplayer_1 ties, and is safe by the"),
        ([K, K], "", {"dealt_king": "shown"}, "player_1 1.\nplayer_0 and player_1 show Kings."),
        ([7, K], "p", {"dealt_king": "shown"}, "player_1 shows a King.\nplayer_0 passes."),
        ([7, K], "s", {"dealt_king": "shown", "king": "accept"}, "a King.\nplayer_0 swaps with player_1."),
        ([7, K], "sp", {"king": "stop"}, "player_1 shows a King; player_0 keeps their card"),
        ([7, 2, K], "ps", {"deck_king": "refuse"}, "turns up a King from the deck"),
        ([7, 2], "pp", {}, "player_0 wins"),
    ],
)
def test_every_ending_is_told(deck, turns, house, words):
    assert words in play(staged(deck, players=2, counters=1, render_mode="ansi", **house), turns).render()


def test_the_picture_shows_a_king_that_was_shown_and_no_hidden_card():
    def picture(deck):
        return play(staged(deck, render_mode="rgb_array"), "s").render()

    assert np.array_equal(picture([A, K, 5, 6, 7]), picture([2, K, 9, K, 3]))
    assert not np.array_equal(picture([A, K, 5, 6, 7]), picture([A, 4, 5, 6, 7]))


def test_the_picture_shows_a_dealt_king_until_it_is_taken():
    def card_of_seat_1(deck, turns):
        env = play(staged(deck, render_mode="rgb_array", dealt_king="shown", king="accept"), turns)
        return env.render()[460:530, 60:108]

    assert not np.array_equal(card_of_seat_1([A, K, 5, 6, 7], ""), card_of_seat_1([A, 4, 5, 6, 7], ""))
    assert np.array_equal(card_of_seat_1([A, K, 5, 6, 7], "s"), card_of_seat_1([A, 4, 5, 6, 7], "s"))


def test_one_seat_rendering_adds_that_seats_card_alone():
    def shown(deck, mode):
        env = chase_env.OneSeatEnv(render_mode=mode)
        env.reset(options={"dealer": 4, "decks": [deck]})
        return env.render()

    assert "You are dealt an 8." in shown([8, 2], "ansi")
    assert np.array_equal(shown([8, 2], "rgb_array"), shown([8, 3], "rgb_array"))
    assert not np.array_equal(shown([8, 2], "rgb_array"), shown([9, 2], "rgb_array"))


@pytest.mark.parametrize("players", [2, 12, 13, 51])
def test_pictures_of_any_table_have_one_size_to_the_end(players):
    env = chase_env.env(players=players, counters=1, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in env.agent_iter():
        env.step(None if env.last()[2] else 1)
    assert env.render().shape == first.shape == (800, 1120, 3)
    assert not np.array_equal(env.render(), first)


def test_a_picture_after_another_library_has_restarted_pygame():
    import pygame

    env = chase_env.env(render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    pygame.quit()
    pygame.font.init()
    assert (env.render() == before).all()


def test_a_king_that_was_shown_stays_face_up_with_whoever_takes_it(monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "chase_env.rendering.picture._draw_card", lambda surface, place, rank, scale: drawn.append(rank)
    )
    env = chase_env.env(players=3, king="accept", dealt_king="shown", render_mode="rgb_array")
    env.reset(options={"dealer": 2, "decks": [[7, K, 5]]})
    env.step(1)
    env.render()
    assert drawn[:3] == [K, 0, 0]
