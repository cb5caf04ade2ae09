"""A state is every seat's counters, the player's position, and what the player notices of the round.

Each round's cards are dealt afresh, so that is a Markov state whatever the player notices.
"""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

from agents.exact.lines import Integers
from agents.exact.strategy import as_batch
from chase_env import decode
from chase_env.errors import InputError, describe_error
from chase_env.game.observation import Observations, View
from chase_env.players.answers import to_numpy
from chase_env.rendering.narration import a_card

Features = Callable[[Observations], Any] | Literal["all"] | None

UNKNOWN = -1
SAFE = ", higher than a card that I gave away"
TURNS = {
    "passed": "passed",
    "traded": "traded",
    "drew": "swapped with the deck",
    "refused": "was refused",
    "refused_by_deck": "turned up a King",
    "showed_king": "showed a King",
}


def notice(features: Features, observations: Observations) -> np.ndarray:
    """Return a value for each observation. Two are equal if the player cannot tell those turns apart."""
    if features is None:
        view = decode(observations)
        return 2 * view.card + _is_safe(view)
    if isinstance(features, str):
        return observations.view(f"V{observations[0].nbytes}")[:, 0]  # Each row as one value of raw bytes.
    wanted = f"features must give one whole number for each of a batch of {len(observations)} observations"
    try:
        noticed = to_numpy(features(observations.copy()))
    except Exception as error:
        raise InputError(f"{wanted}, and failed: {describe_error(error)}") from error
    is_whole = noticed.dtype.kind in "iub" or (noticed.dtype.kind == "f" and (noticed % 1 == 0).all())
    if noticed.shape != (len(observations),) or not is_whole:
        raise InputError(f"{wanted}, got {noticed.dtype} values of shape {noticed.shape}")
    return noticed


def _is_safe(view: View) -> Any:
    """Tell whether the card is higher than one given away, and so cannot be the lowest."""
    return (view.lowest_given > 0) & (view.card > view.lowest_given)


class States:
    """Numbers the states. `examples` has an observation for each but the last, in which the player's game is over."""

    def __init__(self, features: Features, examples: Observations) -> None:
        self.features = features
        self.examples = examples
        self.players = decode(examples).players
        self.end = len(examples)
        self._numbers = {key: number for number, key in enumerate(self._keys(examples))}

    def find(self, observations: Observations) -> Integers:
        """Return each observation's state, or UNKNOWN for a turn that is in none."""
        observations = as_batch(observations, self.players, "this TabularEnv")
        view = decode(observations)
        found = np.full(len(observations), self.end)
        playing = (view.counters[:, 0] > 0) & (view.survivors > 1)
        if playing.any():
            found[playing] = [self._numbers.get(key, UNKNOWN) for key in self._keys(observations[playing])]
        return found

    def describe(self, state: int) -> str:
        if state == self.end:
            return "My game is over."
        view = decode(self.examples[state])
        mine, *others = view.counters.tolist()
        counters = "counters" if mine > 1 else "counter"
        place = (
            f"I have {mine} {counters}, and the others, from my left, {', '.join(map(str, others))}. "
            f"I am number {view.position + 1} of {view.survivors} to act."
        )
        if callable(self.features):
            return f"{place} My features are {notice(self.features, self.examples[[state]])[0]:.0f}."
        if self.features is None:
            return f"{place} I hold {a_card(int(view.card))}{SAFE if _is_safe(view) else ''}."
        given = " and ".join(a_card(rank) for rank in view.given.tolist() if rank)
        sentences = [place, f"I hold {a_card(int(view.card))}" + (f", and gave away {given}." if given else ".")]
        for seat in range(1, self.players):
            for name, words in TURNS.items():
                if view[name][seat]:
                    partner = f" with seat {view.partner[seat]}" if name == "traded" else ""
                    sentences.append(f"Seat {seat} from my left {words}{partner}.")
        return " ".join(sentences).replace("with seat 0", "with me")

    def _keys(self, observations: Observations) -> Iterator[tuple[Any, ...]]:
        view = decode(observations)
        noticed = notice(self.features, observations).tolist()
        return zip(map(tuple, view.counters.tolist()), view.position.tolist(), noticed, strict=True)
