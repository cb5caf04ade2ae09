"""Any policy, stored as its answer in every situation, so that it plays without its code."""

from dataclasses import replace
from itertools import product

import numpy as np

from agents.exact.counter_states import chain_of
from agents.exact.lines import Integers, play_lines
from agents.exact.reading import SituationIndex
from agents.exact.round import Floats
from agents.exact.situations import Situations
from agents.exact.strategy import FIRST_KING_BIT, Strategy
from agents.progress import Progress, on_the_line
from agents.storage import Arrays, shaped
from chase_env import Policy, Rules, decode
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.game.rules import HOUSE_RULES
from chase_env.players.answers import PolicyError

# An answer is kept to 20 bits, so it is off by under 5e-7. It is stored as three planes of bytes,
# which compress far better apart than together.
STEPS = 2**20 - 1
PLANES = (12, 4, 0)  # The first bit of each.

# The house rules whose mixes `other_rules` covers. Rules of the showdown make no new situations.
VARIED = ("king", "past_dealer", "deck_king")


class TabulatedPolicy(Strategy):
    """A policy that is stored as its answer in each situation that it covers, in units of 1 / STEPS."""

    def swap_probability(self, observations: Observations) -> Floats:
        answers = self.look_up(observations) / STEPS
        if (unknown := np.isnan(answers)).any():
            if decode(np.asarray(observations)[unknown]).card.any():
                raise PolicyError(
                    f"{self.name} was written out for turns at {self.rules}, and was asked about something else"
                )
            answers[unknown] = 0.0  # The player's game has ended.
        return answers

    def require(self, rules: Rules) -> None:
        if rules.counters > self.rules.counters:
            raise InputError(
                f"{self.name} was written out for up to {self.rules.counters} counters, and this table has "
                f"{rules.counters}; lower counters, or record it with {rules.counters}"
            )
        at_own_size = replace(rules, players=self.players, counters=self.rules.counters)
        if at_own_size == self.rules:
            return
        for survivors in self.entries:
            _, codes = self._situations_under(at_own_size, survivors)
            is_known, _ = self.index(survivors).find(codes)
            if not is_known.all():
                raise InputError(
                    f"{self.name} was written out at {self.rules}, and has no answer to some turns at {rules}; "
                    "score it under its own house rules, or record it under these"
                )

    def _situations_under(self, rules: Rules, survivors: int) -> tuple[Situations, Integers]:
        """Return the situations of a round under these rules, and their codes."""
        situations = Situations(rules, play_lines(rules, survivors), history=True)
        return situations, self._locate(situations.observe_each())[2]

    def _set_columns(self, survivors: int, codes: Integers) -> None:
        # Across house rules, the turns so far do not tell who has shown a King.
        self._indexes[survivors] = SituationIndex(codes, FIRST_KING_BIT, always_kings=True)

    @classmethod
    def of(
        cls, policy: Policy, rules: Rules, name: str, other_rules: bool, progress: Progress = on_the_line
    ) -> "TabulatedPolicy":
        """Write out a policy.

        With `other_rules` it is also asked about the turns of other house rules, so it can play them.
        """
        stored = cls(name, rules, {})
        chain = chain_of(rules)
        varied = VARIED if other_rules else ()
        sources = {survivors: stored._gather_situations(survivors, varied) for survivors in chain.counts}
        for survivors, states in chain.counts.items():
            stored.entries[survivors] = np.zeros((states, len(stored.index(survivors).codes)), np.int32)
        for level in chain.track(progress, f"Writing out {name}"):
            for row, counters in zip(chain.rows[level.states], chain.counters(level.states), strict=True):
                seen = [situations.observe(counters, which) for situations, which in sources[level.survivors]]
                answers = np.asarray(policy.swap_probability(np.concatenate(seen)))
                stored.entries[level.survivors][row] = np.rint(answers * STEPS)
        return stored

    def _gather_situations(self, survivors: int, varied: tuple[str, ...]) -> list[tuple[Situations, Integers]]:
        """Make a column for every situation that arises under any mix of the `varied` house rules.

        For each mix, this returns its situations and the numbers of those that no earlier mix has.
        """
        sources = []
        codes = np.zeros(0, np.int64)
        for choices in product(*(HOUSE_RULES[name] for name in varied)):
            rules = replace(self.rules, **dict(zip(varied, choices, strict=True)))  # type: ignore[arg-type]
            situations, their_codes = self._situations_under(rules, survivors)
            new = np.flatnonzero(~np.isin(their_codes, codes))
            if len(new):
                sources.append((situations, new))
                codes = np.concatenate([codes, their_codes[new]])
        self._set_columns(survivors, codes)
        return sources

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {}
        for survivors, swaps in self.entries.items():
            index = self.index(survivors)
            ordered = swaps[:, index.situations]
            planes = [ordered >> PLANES[0], ordered >> PLANES[1] & 255, ordered & 15]
            arrays |= {f"keys_{survivors}": index.codes, f"swap_{survivors}": np.array(planes, np.uint8)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, rules: Rules, name: str) -> "TabulatedPolicy":
        stored = cls(name, rules, {})
        for survivors, states in chain_of(rules).counts.items():
            codes = shaped(arrays, f"keys_{survivors}", (max(1, np.size(arrays.get(f"keys_{survivors}", ()))),))
            planes = shaped(arrays, f"swap_{survivors}", (len(PLANES), states, len(codes))).astype(np.int32)
            stored.entries[survivors] = swaps = planes[0] << PLANES[0] | planes[1] << PLANES[1] | planes[2]
            if swaps.min() < 0 or swaps.max() > STEPS:
                raise InputError("it holds probabilities outside [0, 1]")
            stored._set_columns(survivors, codes)
        return stored
