"""`WayToPlay`, the one record for whatever can take turns. The code calls such a record a *play* for short.

`play_of` turns a user's function or object into one. All later code uses the record, and never the object.
"""

import inspect
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from chase_env.compiling.threads import blocks
from chase_env.errors import InputError, describe_error
from chase_env.game.memory import Memory, check_memory
from chase_env.game.observation import Observations
from chase_env.game.rules import KING, whole_number
from chase_env.players.answers import (
    PolicyError,
    Probabilities,
    States,
    checked_chances,
    checked_states,
    pair_from,
    to_numpy,
)
from chase_env.players.functions import FunctionPolicy
from chase_env.players.policy import CardRule

Step = Callable[[Any, States], Any]  # From inputs and states to answers and the next states.
MOST_STATE = 2**16
NO_OPPONENT = (
    "can be scored but cannot be an opponent; give it a method swap_probability that only reads its input, "
    "or to remember, make it a chase_env.RecurrentPolicy"
)


@dataclass(frozen=True, eq=False)
class WayToPlay:
    """A way to play.

    Attributes:
        name: What errors call it.
        step: Takes one turn in each row. A plain policy's states have no entries.
        state_size: How many numbers a state has.
        players: The size of table whose observations it reads, if it reads only one.
        memory: The memory that its observations must have.
        source: The object that it plays exactly as, if there is one. A chart or a solver's table is read directly.
        rows_at_once: The most turns that `step` is given in one call, if it could need much RAM for each.
    """

    name: str
    step: Step
    state_size: int = 0
    players: int | None = None
    memory: Memory | None = None
    source: Any = None
    rows_at_once: int | None = None

    def ask(self, observations: Observations, states: States | None = None) -> tuple[Probabilities, States]:
        """Take a step, by default from states of zeros, and check what it returns. Any fault is a PolicyError."""
        if states is None:
            states = np.zeros((len(observations), self.state_size), np.float32)
        if self.rows_at_once is None or len(observations) <= self.rows_at_once:
            return self._checked_step(observations, states)
        chances = np.empty(len(observations))
        next_states = np.empty(states.shape, np.float32)
        for rows in blocks(len(observations), self.rows_at_once):
            chances[rows], next_states[rows] = self._checked_step(observations[rows], states[rows])
        return chances, next_states

    def _checked_step(self, observations: Observations, states: States) -> tuple[Probabilities, States]:
        try:
            answer, after = map(to_numpy, pair_from(self.name, self.step(observations, states)))
        except (MemoryError, PolicyError):
            raise
        except (Exception, SystemExit) as error:
            raise PolicyError(f"policy {self.name} failed: {describe_error(error)}") from error
        if self.state_size:
            states = checked_states(self.name, after, states.shape)
        return checked_chances(self.name, answer, len(observations)), states

    def swap_probability(self, observations: Observations) -> Probabilities:
        return self.ask(observations)[0]

    def then(self, step: Step) -> "WayToPlay":
        """Return a play with the same needs, which takes this step instead."""
        return replace(self, step=step, source=None)

    @property
    def remembers(self) -> bool:
        return bool(self.memory or self.state_size)


def play_of(held: Any, name: str | None = None, batched: bool | None = None) -> WayToPlay:
    """Read a `Policy`, a `RecurrentPolicy` or a function. `batched` says whether a function takes batches."""
    if isinstance(held, WayToPlay):
        return held
    name = name or name_of(held)
    if isinstance(held, str | Path):
        raise InputError(f"expected a policy, got the text {str(held)!r}; agents.load_policy turns a spec into one")
    if isinstance(held, type):
        raise InputError(f"expected a policy, got the class {name}; make an instance of it, and pass that")
    if size := state_size_of(held):
        return play_with_needs_of(held, name, held.step, size, source=held)
    if callable(getattr(held, "swap_probability", None)):
        if batched is not False:
            return play_with_needs_of(held, name, stateless(held.swap_probability), source=held)
        function = held.swap_probability
    elif is_a_model(held):
        raise InputError(f"expected a policy, got a {type(held).__name__}; agents.as_policy turns it into one")
    elif callable(held) and not (hasattr(held, "act") and hasattr(held, "reset")):
        function = held
    elif hasattr(held, "act"):
        raise InputError(f"{name} plays one game at a time with act, so it {NO_OPPONENT}")
    else:
        raise InputError(
            f"expected a policy, got {reprlib.repr(held)}; "
            "give a function of an observation, or an object with swap_probability(observations), "
            "with act(observation), or with state_size and step(observations, states)"
        )
    return play_with_needs_of(held, name, stateless(FunctionPolicy(name, function, batched).swap_probability))


def play_with_needs_of(held: Any, name: str, step: Step, state_size: int = 0, source: Any = None) -> WayToPlay:
    """Make a play with the `players` and the `memory` that the object `held` states.

    An attribute of another type is ignored, since it means something else: `memory` may be a replay buffer.
    """
    players = getattr(held, "players", None)
    memory = getattr(held, "memory", None)
    return WayToPlay(
        name=name,
        step=step,
        state_size=state_size,
        players=int(players) if isinstance(players, Integral) else None,
        memory=check_memory(memory) if isinstance(memory, str) else None,
        source=source,
    )


def stateless(answer: Callable[[Any], Any]) -> Step:
    """Make a step of a function of the inputs alone. Steps are partials, because those can be pickled."""
    return partial(_answer_and_keep, answer)


def _answer_and_keep(answer: Callable[[Any], Any], inputs: Any, states: States) -> tuple[Any, States]:
    return answer(inputs), states


def is_a_model(held: Any) -> bool:
    """Tell a torch module or a Stable-Baselines3 model, without importing either."""
    return hasattr(held, "state_dict") or hasattr(held, "get_vec_normalize_env")


def name_of(held: object) -> str:
    return str(getattr(held, "__name__", getattr(held, "name", type(held).__name__)))


def state_size_of(held: Any) -> int:
    """Return a `RecurrentPolicy`'s state size, or 0 for anything else."""
    if not hasattr(held, "state_size") or not callable(getattr(held, "step", None)):
        return 0
    try:  # Many DQN agents have these two names too, for the input's length and for learning from a transition.
        inspect.signature(held.step).bind("observations", "states")
    except TypeError:
        return 0
    return whole_number(f"the state_size of {name_of(held)}", held.state_size, 1, MOST_STATE)


def source_of(policy: object) -> Any:
    """Return a play's source. The solver also plays its own tables, and each of those is its own source."""
    return policy.source if isinstance(policy, WayToPlay) else policy


def chart_of(policy: object) -> Probabilities | None:
    """Return a `CardRule`'s charts, or None for any other policy. One whose method was replaced is no chart."""
    rule = source_of(policy)
    is_a_chart = type(rule) is CardRule and "swap_probability" not in vars(rule)
    return rule.chart.reshape(-1, KING + 1, KING + 1) if is_a_chart else None


def chart_at(policy: object, survivors: int) -> Probabilities:
    """Return the chart [card, lowest given] that a `CardRule` plays with so many survivors."""
    charts: Any = chart_of(policy)
    return charts[min(max(survivors - 2, 0), len(charts) - 1)]
