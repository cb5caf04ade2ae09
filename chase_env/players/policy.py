"""What can sit at a table: a `Policy`, a `RecurrentPolicy` or a `Player`, as users write them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from chase_env.errors import InputError
from chase_env.game.observation import Observations, decode
from chase_env.game.rules import KING, whole_number
from chase_env.players.answers import Probabilities, States, in_range


@runtime_checkable
class Policy(Protocol):
    """A way to play: any object with the method `swap_probability`. It need not inherit from this class.

    Its answer must depend on the observation alone. Three attributes are optional. `name` labels it in results and
    messages. `players` says that it reads the observations of one size of table; at a smaller table, it then sees
    the missing seats as eliminated. With `memory`, "round" or "game", its observations go on with what its own seat
    has learned, whatever the environment's `memory` is.

    Example:
        >>> from chase_env import OneSeatEnv, decode
        >>> class Bluffer:
        ...     def swap_probability(self, observations):
        ...         return 0.1 + 0.9 * (decode(observations).card <= 6)
        >>> env = OneSeatEnv(opponents=Bluffer())
    """

    def swap_probability(self, observations: Observations) -> ArrayLike:
        """Say how likely the policy is to swap.

        Args:
            observations: A float32 array with one observation in each row.

        Returns:
            The chance of a swap for each row, from 0 to 1.
        """


@runtime_checkable
class RecurrentPolicy(Protocol):
    """A way to play that remembers: any object with `state_size` and `step`. It need not inherit from this class.

    The caller keeps a state for each seat at each table, which is zeros when a game starts. So one object can fill
    many seats, and is scored in batches. It may have the optional attributes of a `Policy`.

    Attributes:
        state_size: How many numbers a state has. An LSTM joins its two vectors.

    Example:
        >>> import numpy as np
        >>> from chase_env import OneSeatEnv, decode
        >>> class Grudge:
        ...     state_size = 1
        ...     def step(self, observations, states):
        ...         view = decode(observations)
        ...         states = np.maximum(states, (view.lowest_given >= 10)[:, None])
        ...         return view.card <= 6 + states[:, 0], states
        >>> env = OneSeatEnv(opponents=Grudge())
    """

    state_size: int

    def step(self, observations: Observations, states: States) -> tuple[ArrayLike, ArrayLike]:
        """Take one turn in each row. A row's result must depend on its own observation and state alone.

        Args:
            observations: A float32 array with one observation in each row.
            states: A float32 array of shape (rows, state_size), with what each seat's last turn returned.

        Returns:
            The chance of a swap for each row, and the states for those seats' next turns.
        """


@runtime_checkable
class Player(Protocol):
    """An agent that may remember or toss coins: any object with the method `act`. It need not inherit from this class.

    Its state is hidden in it, so it plays one game at a time and cannot be an opponent; a `RecurrentPolicy` can. If
    it has a method `reset`, that is called when a game starts.

    Example:
        >>> import agents
        >>> from chase_env import decode
        >>> class Tiring:
        ...     def reset(self):
        ...         self.turns = 0
        ...     def act(self, observation):
        ...         self.turns += 1
        ...         return int(decode(observation).card <= (7 if self.turns < 5 else 6))
        >>> agents.evaluate(Tiring(), games=100).method
        'sampled'
    """

    def act(self, observation: Observations) -> Any:
        """Take a turn.

        Args:
            observation: What the player sees, as a float32 vector.

        Returns:
            0 to pass or 1 to swap, or the chance of a swap. Of a pair such as `(action, log_prob)`, the first counts.
        """


@dataclass(init=False, repr=False, eq=False)  # So that Gymnasium can write it as JSON, in an environment's spec.
class CardRule:
    """A policy that looks only at its card, and at the lowest card that it has given away in this round.

    So small a policy fits in a lookup table. The environments play it faster than any other, and it has an exact
    win rate at larger tables.

    Args:
        name: What results call it.
        rule: A function from `card` and `lowest_given` to the chance of a swap. Ranks run from 1 (Ace) to 13 (King),
            and `lowest_given` is 0 if the player still holds the card that was dealt.

    Raises:
        InputError: If the rule returns a number that is not from 0 to 1.

    Example:
        >>> import agents
        >>> from chase_env import CardRule
        >>> cautious = CardRule("cautious", lambda card, lowest_given: card <= (4 if lowest_given else 7))
        >>> round(agents.evaluate(cautious).win_rate, 3)
        0.189
    """

    name: str
    _rows: Any = field(default=property(lambda rule: rule.chart.tolist()))

    def __init__(self, name: str, rule: Callable[[int, int], float]) -> None:
        self.name = name
        self.chart = np.zeros((KING + 1, KING + 1))
        self.chart[1:] = [[rule(card, given) for given in range(KING + 1)] for card in range(1, KING + 1)]
        self.chart = in_range(name, self.chart)

    @classmethod
    def by_survivors(cls, name: str, rules: Sequence["CardRule"]) -> "CardRule":
        """Join several rules into one that changes as players drop out.

        Args:
            name: What results call it.
            rules: The `CardRule` for two players left, then the one for three, and so on. The last serves all larger
                numbers.

        Returns:
            The joined `CardRule`.

        Raises:
            InputError: If `rules` is empty, or one of them is itself joined.
        """
        if not rules or any(rule.chart.ndim != 2 for rule in rules):
            raise InputError("by_survivors takes one or more plain CardRules")
        joined = cls(name, lambda card, given: 0.0)
        joined.chart = np.stack([rule.chart for rule in rules])
        return joined

    def swap_probability(self, observations: Observations) -> Probabilities:
        """Say how likely the policy is to swap.

        Args:
            observations: A float32 array with one observation in each row.

        Returns:
            The chance of a swap for each row, from 0 to 1.
        """
        view = decode(observations)
        if self.chart.ndim == 2:
            return self.chart[view.card, view.lowest_given]
        return self.chart[np.clip(view.survivors - 2, 0, len(self.chart) - 1), view.card, view.lowest_given]

    def __call__(self, observations: Observations) -> Any:
        """Draw an action for one observation, or for each of a batch."""
        return drawn_actions(self.swap_probability(observations))

    def __repr__(self) -> str:
        return f"<CardRule {self.name}>"


def card_rule_of(name: str, rows: ArrayLike) -> CardRule:
    """Make a rule again from its chart, or from its chart for each number of survivors."""
    rules = [CardRule(name, chart.item) for chart in np.array(rows, np.float64).reshape(-1, KING + 1, KING + 1)]
    return rules[0] if len(rules) == 1 else CardRule.by_survivors(name, rules)


def drawn_actions(chances: Probabilities) -> Any:
    """Draw an action for each chance of a swap. A single chance gives an int."""
    actions = (np.random.default_rng().random(np.shape(chances)) < chances).astype(np.int64)
    return actions if actions.ndim else int(actions)


def threshold(cutoff: int) -> CardRule:
    """Swap when the card is `cutoff` or lower."""
    whole_number("a threshold", cutoff, 0, KING)
    return CardRule(f"threshold:{cutoff}", lambda card, _: card <= cutoff)
