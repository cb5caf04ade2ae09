"""Any policy, written out as its answer in every situation, so that it plays without its code.

It is asked about the situations of every mix of house rules, so that the copy can stand in for it under any of them.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from agents.exact import limits
from agents.exact.counter_states import CounterStates, last_seats
from agents.exact.lines import Integers, play_lines
from agents.exact.round import Floats
from agents.exact.situations import Situations
from agents.exact.strategy import BySurvivors, Strategy
from agents.progress import Progress, silent
from agents.storage import Arrays, shaped
from chase_env import Policy, Rules, decode
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.game.rules import HOUSE_RULES
from chase_env.players.policy import PolicyError, ask

# An answer is kept to 20 bits, so it is off by under 5e-7. It is stored as three planes of bytes,
# which compress far better apart than together.
STEPS = 2**20 - 1
PLANES = (12, 4, 0)  # The first bit of each.
SHOWN_KINGS = 56  # The bit of a key from which it tells who has shown a King.


class WrittenPolicy(Strategy):
    """`swap` holds whole STEPS, and has a column for each situation of any house rules."""

    is_pure = True

    def swap_probability(self, observations: Observations) -> Floats:
        answers = self.look_up(self.swap, observations) / STEPS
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

    def _locate(self, observations: Observations) -> Integers:
        # Under one set of rules, the turns so far tell who has shown a King. Across rules they do not.
        located = super()._locate(observations)
        view = decode(observations)
        survivors_on_the_way = np.cumsum(view["alive"], axis=1) - view["alive"]
        shown = np.einsum("ij,ij->i", view["showed_king"], np.exp2(survivors_on_the_way))
        located[2] |= np.rint(shown).astype(np.int64) << SHOWN_KINGS
        return located

    @classmethod
    def of(cls, policy: Policy, rules: Rules, name: str, progress: Progress = silent) -> "WrittenPolicy":
        limits.WRITTEN.require(rules, "writing out a policy")
        written, chain = cls(name, rules, {}), CounterStates(rules)
        sources = {survivors: written._gather_situations(survivors) for survivors in chain.counts}
        for survivors, states in chain.counts.items():
            written.swap[survivors] = np.zeros((states, len(written.index(survivors)[0])), np.int32)
        for level in chain.track(progress, f"Writing out {name}"):
            for row, counters in zip(chain.rows[level.states], chain.counters(level.states), strict=True):
                seen = [situations.observe(counters, which) for situations, which in sources[level.survivors]]
                answers = ask(policy, np.concatenate(seen))
                written.swap[level.survivors][row] = np.rint(answers * STEPS)
        return written

    def _gather_situations(self, survivors: int) -> list[tuple[Situations, Integers]]:
        """Each mix of house rules, with those of its situations that no earlier mix has. They become the columns."""
        counters = last_seats(self.rules, survivors)
        sources, keys = [], np.zeros(0, np.int64)
        for choices in product(*HOUSE_RULES.values()):
            rules = replace(self.rules, **dict(zip(HOUSE_RULES, choices, strict=True)))  # type: ignore[arg-type]
            situations = Situations(rules, play_lines(rules, survivors), history=True)
            own = self._locate(situations.observe(counters, np.arange(situations.count)))[2]
            if len(new := np.flatnonzero(~np.isin(own, keys))):
                sources.append((situations, new))
                keys = np.concatenate([keys, own[new]])
        self._set_keys(survivors, keys)
        return sources

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {}
        for survivors, swaps in self.swap.items():
            keys, columns = self.index(survivors)
            ordered = swaps[:, columns]
            planes = [ordered >> PLANES[0], ordered >> PLANES[1] & 255, ordered & 15]
            arrays |= {f"keys_{survivors}": keys, f"swap_{survivors}": np.array(planes, np.uint8)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, rules: Rules, name: str) -> "WrittenPolicy":
        limits.WRITTEN.require(rules, "a policy that is written out")
        swap: BySurvivors = {}
        written = cls(name, rules, swap)
        for survivors, states in CounterStates(rules).counts.items():
            keys = shaped(arrays, f"keys_{survivors}", (max(1, np.size(arrays.get(f"keys_{survivors}", ()))),))
            planes = shaped(arrays, f"swap_{survivors}", (len(PLANES), states, len(keys))).astype(np.int32)
            swap[survivors] = sum(plane << first for plane, first in zip(planes, PLANES, strict=True))  # type: ignore[assignment]
            if swap[survivors].min() < 0 or swap[survivors].max() > STEPS:
                raise InputError("it holds probabilities outside [0, 1]")
            written._set_keys(survivors, keys)
        return written
