"""What can sit at a table: a `Policy`, a `RecurrentPolicy` or a `Player`, and the checks on their answers."""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chase_env.errors import InputError, describe_error
from chase_env.game.memory import Memory, check_memory
from chase_env.game.observation import Observations, decode
from chase_env.game.rules import KING, whole_number

Probabilities = NDArray[np.float64]
States = NDArray[np.float32]  # [row, entry]

MOST_STATE = 2**16
ROUNDING = 1e-6  # A mean of probabilities can land this far outside [0, 1].
NO_OPPONENT = (
    "can be scored but cannot be an opponent; give it a method swap_probability that only reads its input, "
    "or to remember, make it a chase_env.RecurrentPolicy"
)


class PolicyError(InputError):
    """An error from one of our own policies, whose message already names the policy and the cause."""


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

    def __init__(self, name: str, rule: Callable[[int, int], float]) -> None:
        self.name = name
        self.chart = np.zeros((KING + 1, KING + 1))
        self.chart[1:] = [[rule(card, given) for given in range(KING + 1)] for card in range(1, KING + 1)]
        self.chart = _in_range(self, self.chart)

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

    def __repr__(self) -> str:
        return f"<CardRule {self.name}>"


def threshold(cutoff: int) -> CardRule:
    """Swap when the card is `cutoff` or lower."""
    whole_number("a threshold", cutoff, 0, KING)
    return CardRule(f"threshold:{cutoff}", lambda card, _: card <= cutoff)


def chart_of(policy: object) -> Probabilities | None:
    """Return a `CardRule`'s charts, or None for any other policy.

    A subclass gets None, because it may play otherwise.
    """
    return policy.chart.reshape(-1, KING + 1, KING + 1) if type(policy) is CardRule else None


def chart_at(rule: Any, survivors: int) -> Probabilities:
    """Return the chart [card, lowest given] that a `CardRule` plays with so many survivors."""
    return rule.chart if rule.chart.ndim == 2 else rule.chart[min(max(survivors - 2, 0), len(rule.chart) - 1)]


def is_model(held: Any) -> bool:
    """Tell a torch module or a Stable-Baselines3 model, without importing either."""
    return hasattr(held, "state_dict") or hasattr(held, "get_vec_normalize_env")


def name_of(policy: object) -> str:
    return str(getattr(policy, "name", type(policy).__name__))


def memory_of(policy: object) -> Memory | None:
    """Return the memory that a policy's observations must have. A `memory` that is no text is its own affair."""
    memory = getattr(policy, "memory", None)
    return check_memory(memory) if isinstance(memory, str) else None


def state_size_of(policy: Any) -> int:
    """Return a `RecurrentPolicy`'s state size, or 0 for anything else."""
    if not hasattr(policy, "state_size") or not callable(getattr(policy, "step", None)):
        return 0
    try:  # Many DQN agents have these two names too, for the input's length and for learning from a transition.
        inspect.signature(policy.step).bind("observations", "states")
    except TypeError:
        return 0
    return whole_number(f"the state_size of {name_of(policy)}", policy.state_size, 1, MOST_STATE)


def check_policy(policy: Any, players: int | None = None) -> None:
    """Raise InputError unless `policy` can sit at a table of this size. `padding.fitted` seats it there."""
    if isinstance(policy, str | Path):
        raise InputError(f"expected a policy, got the text {str(policy)!r}; agents.load_policy turns a spec into one")
    if isinstance(policy, type):
        raise InputError(f"expected a policy, got the class {policy.__name__}; pass {policy.__name__}() instead")
    if not callable(getattr(policy, "swap_probability", None)) and not state_size_of(policy):
        if hasattr(policy, "act"):
            raise InputError(f"{name_of(policy)} plays one game at a time with act, so it {NO_OPPONENT}")
        if is_model(policy):
            raise InputError(f"expected a policy, got a {type(policy).__name__}; agents.as_policy turns it into one")
        raise InputError(
            f"expected a policy, got {reprlib.repr(policy)}; "
            "give a function of an observation, or an object with swap_probability(observations), "
            "with act(observation), or with state_size and step(observations, states)"
        )
    made_for: Any = getattr(policy, "players", None)
    if memory_of(policy) and isinstance(made_for, Integral) and players not in (None, made_for):
        raise InputError(
            f"{name_of(policy)} remembers {made_for} seats, and this table has {players}; set players to {made_for}"
        )
    if isinstance(made_for, Integral) and players is not None and int(made_for) < players:
        raise InputError(
            f"{name_of(policy)} was made for {made_for} players and this table has {players}; "
            f"set players to {made_for} or fewer, or train for {players}"
        )


def ask(policy: Policy, observations: Observations) -> Probabilities:
    """Ask a policy for its chances of a swap, and check them. Any fault is an InputError that names the policy."""
    try:
        answer = to_numpy(policy.swap_probability(observations))
    except (MemoryError, PolicyError):
        raise
    except (Exception, SystemExit) as error:
        raise _failure(policy, error) from error
    return _checked(policy, answer, len(observations))


def ask_step(policy: Any, observations: Observations, states: States) -> tuple[Probabilities, States]:
    """Ask either kind of policy for its chances and its next states. A plain one has states of no entries."""
    if not states.shape[1]:
        return ask(policy, observations), states
    try:
        answer, after = map(to_numpy, pair_from(policy, policy.step(observations, states)))
    except (MemoryError, PolicyError):
        raise
    except (Exception, SystemExit) as error:
        raise _failure(policy, error) from error
    if after.shape != states.shape or after.dtype.kind not in "fiub":
        raise InputError(
            f"policy {name_of(policy)} must return states that are numbers of shape {states.shape}, "
            f"got {after.dtype} values of shape {after.shape}"
        )
    if np.isnan(after).any():
        raise InputError(f"policy {name_of(policy)} has NaN in its states; has its training diverged?")
    return _checked(policy, answer, len(observations)), after.astype(np.float32, copy=False)


def pair_from(policy: object, result: Any) -> tuple[Any, Any]:
    """Split what a recurrent step returned into its answers and its states."""
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise PolicyError(f"policy {name_of(policy)} must return two things, its outputs and its next states")
    if isinstance(result[1], tuple):
        raise PolicyError(
            f"policy {name_of(policy)} returns its states as a tuple; join them into one array of shape "
            "(rows, state_size), as with torch.cat([h, c], dim=1)"
        )
    return result[0], result[1]


def _failure(policy: object, error: BaseException) -> InputError:
    """Retell an error from a user's code, with their policy's name."""
    return InputError(f"policy {name_of(policy)} failed: {describe_error(error)}")


def require_numbers(policy: object, answer: NDArray[Any]) -> None:
    if answer.dtype.kind in "fiub":
        return
    values = answer.ravel().tolist()
    if any(value is None for value in values):
        raise PolicyError(
            f"policy {name_of(policy)} returned None, as Python does when a function ends without a return; "
            "return an answer on every path, such as 0 to pass or 1 to swap"
        )
    wrong = next((value for value in values if not isinstance(value, Real) or value not in (0, 1)), answer)
    raise PolicyError(f"policy {name_of(policy)} must return numbers in [0, 1], got {reprlib.repr(wrong)}")


def _checked(policy: Policy, answer: NDArray[Any], rows: int) -> Probabilities:
    require_numbers(policy, answer)
    if answer.shape == () and rows == 1:  # As squeeze() leaves a batch of one.
        answer = answer[None]
    if answer.shape != (rows,):
        pairs = (
            ". If it returns a pair such as (action, log_prob), return the action alone; for a number for each action, "
            'use agents.as_policy(function, outputs="logits"), or "values" or "probability"'
        )
        raise InputError(
            f"policy {name_of(policy)} must return shape ({rows},), "
            f"one probability for each observation, got {answer.shape}{pairs if 2 in answer.shape else ''}"
        )
    return _in_range(policy, answer.astype(np.float64))


def to_numpy(answer: Any) -> NDArray[Any]:
    """Read an array, a torch tensor on any device, or a Categorical or a Bernoulli as its chance of a swap."""
    if hasattr(answer, "probs"):
        chances = to_numpy(answer.probs)
        return chances[..., -1] if chances.ndim > 1 or "Categorical" in type(answer).__name__ else chances
    if type(answer) is tuple:
        return np.array([to_numpy(part) for part in answer])
    return np.asarray(answer.detach().cpu().double() if hasattr(answer, "detach") else answer)


def _in_range(policy: Policy, probabilities: Probabilities) -> Probabilities:
    valid = (probabilities >= 0) & (probabilities <= 1)
    if valid.all():
        return probabilities
    for wrong in probabilities[~valid]:
        if not -ROUNDING <= wrong <= 1 + ROUNDING:
            shown = "NaN" if np.isnan(wrong) else wrong
            raise InputError(f"policy {name_of(policy)} must return probabilities in [0, 1], got {shown}")
    return probabilities.clip(0, 1)
