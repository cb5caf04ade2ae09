"""Random rules, with good and bad calls mixed, beside the independent model."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import chase_env
from tests.chase_env.table import hands, showdown, view
from tests.model import Model
from tests.players import any_rules

FULL_DECK = Counter(dict.fromkeys(range(1, 14), 4))


class Game(RuleBasedStateMachine):
    @initialize(rules=any_rules(6), crowded=st.integers(0, 9), seed=st.integers(0, 2**32))
    def sit_down(self, rules, crowded, seed):
        self.env = chase_env.env(terminate="on_elimination", rules=rules, players=51 if crowded == 9 else rules.players)
        self.rules = self.env.rules
        self.start(seed)

    def start(self, seed):
        # Decks thick with Kings and ties, which shuffled ones seldom are.
        random = np.random.default_rng(seed)
        decks = [random.permutation([13] * 4 + [2] * 4 + [7] * 2) for _ in range(4)]
        counters = random.integers(1, self.rules.counters + 1, self.rules.players).tolist()
        self.env.reset(seed=seed, options={"decks": decks, "counters": counters})
        self.model = Model(self.rules, int(view(self.env, 0).dealer), counters)
        self.deal()

    def deck(self):
        return [rank for rank in np.rint(self.env.state()[-52:] * 13).astype(int).tolist() if rank]

    def deal(self):
        cards, players = hands(self.env), self.rules.players
        dealt = [cards[(self.model.dealer + step) % players] for step in range(1, players + 1)]
        self.model.deal([card for card in dealt if card] + self.deck())

    @precondition(lambda self: self.model.winners)
    @rule(seed=st.integers(0, 2**32))
    def play_again(self, seed):
        self.start(seed)

    @precondition(lambda self: not self.model.winners)
    @rule(swaps=st.lists(st.booleans(), min_size=1, max_size=4))
    def take_turns(self, swaps):
        for swap in swaps * (1 + self.rules.players // 5):
            if not self.model.winners:
                self.take_turn(swap)

    def take_turn(self, swap):
        env, model = self.env, self.model
        assert env.agent_selection == f"player_{model.waiting[0]}"
        env.step(int(swap))
        model.act(swap)
        if model.waiting:
            return
        before, losers = list(model.counters), model.showdown()
        shown = [model.hands.get(seat, 0) for seat in range(self.rules.players)]
        told = showdown(env)
        assert told == {"cards": shown, "losers": losers, "counters": model.counters}
        assert all(0 <= was - now <= 1 for was, now in zip(before, told["counters"], strict=True))
        for seat in model.order:
            decided = bool(model.winners) or not model.counters[seat]
            share = 1 / len(model.winners) if seat in model.winners else 0
            expected = decided * (self.rules.players * share - 1) / (self.rules.players - 1)
            assert env.rewards[f"player_{seat}"] == pytest.approx(expected)
            assert env.terminations[f"player_{seat}"] == decided
        while env.agents and env.terminations[env.agent_selection]:
            self.refused(lambda: env.step(0))
            env.step(None)
        if not model.winners:
            self.deal()

    @precondition(lambda self: not self.model.winners)
    @rule(action=st.sampled_from([2, -1, None, 0.5, "swap", np.array([0, 1])]))
    def bad_action(self, action):
        self.refused(lambda: self.env.step(action))

    @rule(options=st.sampled_from([{"dealer": 51}, {"decks": [[3] * 5]}, {"counters": [1]}]))
    def bad_reset(self, options):
        self.refused(lambda: self.env.reset(seed=1, options=options))

    def refused(self, call):
        before = pickle.dumps(self.env)
        with pytest.raises(ValueError, match=r"\w"):
            call()
        assert pickle.dumps(self.env) == before

    @invariant()
    def the_cards_agree_and_all_52_are_there(self):
        if self.model.winners:
            assert not self.env.agents
            return
        cards = hands(self.env)
        assert cards == [self.model.hands.get(seat, 0) for seat in range(self.rules.players)]
        assert self.deck() == self.model.deck
        assert Counter(card for card in cards if card) + Counter(self.deck()) == FULL_DECK
        assert self.env.state_space.contains(self.env.state())


TestGame = Game.TestCase
TestGame.settings = settings(max_examples=60, stateful_step_count=30)
