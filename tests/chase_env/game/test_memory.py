"""Each player remembers all that it could tell, and nothing else, in every environment."""

import pickle
from itertools import product

import numpy as np
import pytest

import chase_env
from chase_env import ChaseVectorEnv, EverySeatEnv, OneSeatEnv, Rules, decode
from chase_env.game.observation import LAYOUTS
from chase_env.game.rules import HOUSE_RULES
from tests.chase_env.table import hands, view
from tests.model import Model

PLAY = ("king", "past_dealer", "deck_king", "dealt_king")  # The rules of the showdown come in turn.
MIXES = [dict(zip(PLAY, mix, strict=True)) for mix in product(*(HOUSE_RULES[name] for name in PLAY))]


def play_beside_the_model(rules, memory, seed, decks, swap_share):
    """Returns how many decisions stayed hidden from somebody."""
    env, random, players = chase_env.env(rules=rules, memory=memory), np.random.default_rng(seed), rules.players
    env.reset(seed=seed, options={"decks": decks})
    model = Model(rules, int(view(env, 0).dealer), [rules.counters] * players)
    counts, hidden = np.zeros((players, 2, players, 13), int), 0
    for rounds in range(1, len(decks) + 1):
        cards, rest = hands(env), np.rint(env.state()[-52:] * 13).astype(int).tolist()
        model.deal(filter(None, [cards[(model.dealer + step) % players] for step in range(1, players + 1)] + rest))
        while model.waiting:
            model.act(swap := random.random() < swap_share)
            env.step(int(swap))
        counts *= memory == "game"
        for observer in range(players):
            hidden += len(model.decisions) - len(model.told(observer))
            for seat, rank, swapped in model.told(observer):
                counts[observer, int(swapped), (seat - observer) % players, rank - 1] += 1
            seen, (kept, swapped) = view(env, observer), counts[observer].clip(max=8)
            assert np.array_equal([seen.kept, seen.swapped], [kept, swapped])
            assert np.array_equal(seen["highest_swapped"], swapped[1:].sum(axis=0)[::-1].cumsum()[::-1] > 0)
            assert np.array_equal(seen["lowest_kept"], kept[1:].sum(axis=0).cumsum() > 0)
            assert seen["rounds"].sum() == min(rounds, len(seen["rounds"]))
        model.showdown()
        if model.winners:
            break
    return hidden


@pytest.mark.parametrize("mix", range(len(MIXES)))
def test_memory_is_the_models_under_every_house_rule(mix):
    random, hidden = np.random.default_rng(mix), 0
    for seed, (players, memory) in enumerate(product((2, 3, 5, 6), ("round", "game"))):
        ties, last_tie = HOUSE_RULES["ties"][seed % 3], HOUSE_RULES["last_tie"][mix % 2]
        rules = Rules(players, 1 + 5 * (seed % 3), ties=ties, last_tie=last_tie, **MIXES[mix])
        decks = [random.permutation([13] * 4 + [2] * 4 + [7, 9]) for _ in range(25)]  # Thick with Kings and ties.
        hidden += play_beside_the_model(rules, memory, seed, decks, 0.7)
    assert hidden > 0


@pytest.mark.parametrize("deck_king", HOUSE_RULES["deck_king"])
@pytest.mark.parametrize("players", [50, 51])
def test_a_card_that_comes_up_again_from_a_thin_deck_is_known(players, deck_king):
    plain = np.repeat(np.arange(1, 13), 4).tolist()
    for kings in (1, 2, 3):  # At the end of the round, so that several players reach the deck.
        deck = [13] * (3 - kings) + plain[: players - 3] + [13] * kings
        play_beside_the_model(Rules(players, 2, deck_king=deck_king), "game", kings, [deck], 1.0)


def test_a_card_that_goes_into_the_deck_is_known_only_to_those_who_held_it():
    env = chase_env.env(players=3, memory="round")
    env.reset(options={"dealer": 2, "decks": [[9, 4, 6, 10]]})
    for action in (0, 1, 1):  # The 9 stays. The 4 goes to the dealer, and from there into the deck.
        env.step(action)
    first, second = view(env, 0), view(env, 1)
    assert (np.argwhere(first.kept).tolist(), first.swapped.sum()) == ([[0, 8]], 0)
    assert (np.argwhere(second.kept).tolist(), np.argwhere(second.swapped).tolist()) == ([[2, 8]], [[0, 3], [1, 3]])


def up_to_six(observations):
    assert decode(observations).memory is None
    return decode(observations).card <= 6


@pytest.mark.parametrize("memory", ["round", "game"])
def test_the_four_environments_agree_and_start_with_the_plain_observation(memory):
    rules, tables = Rules(4, 2), {"opponents": up_to_six}
    game, plain = chase_env.env(rules=rules, memory=memory), chase_env.env(rules=rules)
    every = EverySeatEnv(1, rules=rules, memory=memory)
    game.reset(seed=3), plain.reset(seed=3)
    seen, own = every.reset(seed=3)[0][0], []
    while not (last := game.last())[2]:
        assert np.array_equal(last[0], seen)
        assert np.array_equal(seen[:76], plain.last()[0])
        assert seen in game.observation_space("player_0")
        own += [seen] if game.agent_selection == "player_0" else []
        swap, game = int(decode(seen).card <= 6), pickle.loads(pickle.dumps(game))
        game.step(swap), plain.step(swap)
        seen = every.step([swap])[0][0]
    game.reset()
    assert not seen[76:].any()
    assert not game.last()[0][76:].any()

    one, many = (
        OneSeatEnv(rules=rules, memory=memory, **tables),
        ChaseVectorEnv(1, rules=rules, memory=memory, **tables),
    )
    alone, batched = one.reset(seed=3)[0], many.reset(seed=3)[0][0]
    for expected in own:
        assert np.array_equal([alone, batched], [expected] * 2)
        swap = int(decode(expected).card <= 6)
        alone, ((batched,), *_, infos) = one.step(swap)[0], many.step([swap])
    assert np.array_equal(alone, infos["final_obs"][0])
    assert alone[76:].any()
    assert not batched[76:].any()


def test_a_length_tells_the_table_and_the_memory_and_bad_ones_are_refused():
    assert len(LAYOUTS) == 50 * 3
    for make in (chase_env.env, OneSeatEnv, ChaseVectorEnv, EverySeatEnv):
        with pytest.raises(ValueError, match="None, round, game"):
            make(memory=True)
    with pytest.raises(ValueError, match=r"there can be [\d,]+ tables"):
        EverySeatEnv(100_000, players=51, memory="game")
    with pytest.raises(ValueError, match='memory="game"'):
        _ = decode(OneSeatEnv().reset()[0]).kept
