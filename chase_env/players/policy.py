"""What can sit at a table: a `Policy` or a `Player`, and the checks on their answers."""

import os
import reprlib
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chase_env.errors import InputError
from chase_env.game.observation import Observations, decode
from chase_env.game.rules import KING, whole_number

Probabilities = NDArray[np.float64]

TRIAL_ROWS = (23, 3)  # No observation, slice of one, or pair of outputs has both these lengths.
ROUNDING = 1e-6  # A mean of probabilities can land this far outside [0, 1].
NO_OPPONENT = "can be scored but cannot be an opponent; give it a method swap_probability that only reads its input"


class PolicyError(InputError):
    """An error from one of our own policies, whose message already names the policy and the cause."""


@runtime_checkable
class Policy(Protocol):
    """A way to play: any object with the method `swap_probability`. It need not inherit from this class.

    Its answer must depend on the observation alone. Two attributes are optional. `name` labels it in results and
    messages. `players` says that it reads the observations of one size of table; at a smaller table, it then sees
    the missing seats as eliminated.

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
class Player(Protocol):
    """An agent that may remember or toss coins: any object with the method `act`. It need not inherit from this class.

    It is scored by playing games, one after another, and cannot be an opponent. If it has a method `reset`, that is
    called when a game starts.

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


class FunctionPolicy:
    """A function of a batch of observations, or with `batched=False` of one. With None, its first use tells which."""

    def __init__(
        self,
        name: str,
        function: Callable[[Observations], Any],
        players: int | None = None,
        batched: bool | None = True,
    ) -> None:
        self.name = name
        self.function = function
        self.players = players
        self.batched = batched

    def swap_probability(self, inputs: Any) -> Any:
        """Answer observations, or features that were made of them, which are an array or a dict of arrays."""
        if self.batched is None:
            self.batched = self._takes_batches(inputs)
        if self.batched:
            return _action_in(self.function(inputs))
        answers = np.array([_plain(_action_in(self.function(row))) for row in _rows(inputs)])
        return answers.reshape(len(answers)) if answers.size == len(answers) else answers

    def _takes_batches(self, inputs: Any) -> bool:
        """Try the function on a batch, and see if each row gets an answer.

        If it fails on one observation too, tell both errors. One observation comes first and last. A function that
        keeps notes would otherwise be left with a batch in them.
        """
        on_one = on_a_batch = None
        try:
            self.function(next(_rows(_repeated(inputs, 1))))
        except Exception as error:
            on_one = describe_error(error)
        try:
            if all(_answers_each(self.function(_repeated(inputs, rows)), rows) for rows in TRIAL_ROWS):
                return True
        except Exception as error:
            on_a_batch = describe_error(error)
        if on_one is None:
            with suppress(Exception):
                self.function(next(_rows(_repeated(inputs, 1))))
            return False
        if on_a_batch is None:
            return True
        also = "" if on_one == on_a_batch else f" on one observation, and on a batch: {on_a_batch}"
        raise PolicyError(f"policy {self.name} failed: {on_one}{also}")


def _rows(inputs: Any) -> Iterator[Any]:
    if isinstance(inputs, dict):
        return (dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True))
    return iter(inputs)


def _repeated(inputs: Any, rows: int) -> Any:
    """Make a new batch with so many rows, by repeating these."""
    if isinstance(inputs, dict):
        return {key: _repeated(part, rows) for key, part in inputs.items()}
    numbers = np.arange(rows) % len(inputs)
    return [inputs[number] for number in numbers] if isinstance(inputs, list) else inputs[numbers]


def _answers_each(answer: Any, rows: int) -> bool:
    answer = _action_in(answer)
    if isinstance(answer, dict):
        return True  # It is refused later, for what it is.
    return to_numpy(answer[0] if isinstance(answer, tuple) else answer).shape[:1] == (rows,)


def _action_in(answer: Any) -> Any:
    """Take the action from the pair that Stable-Baselines3's `predict` returns. Leave any other answer as it is."""
    is_prediction = type(answer) is tuple and len(answer) == 2 and isinstance(answer[1], tuple | None)
    return answer[0] if is_prediction else answer


def _plain(answer: Any) -> Any:
    return answer if isinstance(answer, int | float | np.generic) else to_numpy(answer)


def plain_policy(held: Any, name: str | None = None, batched: bool | None = None) -> Any:
    """Wrap a function as a policy. Anything else is left for `check_policy` to judge."""
    if not callable(held) or isinstance(held, type) or hasattr(held, "swap_probability") or _is_model(held):
        return held
    name = name or str(getattr(held, "__name__", name_of(held)))
    return FunctionPolicy(name, held, getattr(held, "players", None), batched)


def _is_model(held: Any) -> bool:
    """Tell a torch module or a Stable-Baselines3 model, without importing either."""
    return hasattr(held, "state_dict") or hasattr(held, "get_vec_normalize_env")


def name_of(policy: Policy) -> str:
    return str(getattr(policy, "name", type(policy).__name__))


def check_policy(policy: Any, players: int | None = None) -> None:
    """Raise InputError unless `policy` can sit at a table of this size. `padding.fitted` seats it there."""
    if isinstance(policy, str | Path):
        raise InputError(f"expected a policy, got the text {str(policy)!r}; agents.load_policy turns a spec into one")
    if isinstance(policy, type):
        raise InputError(f"expected a policy, got the class {policy.__name__}; pass {policy.__name__}() instead")
    if not callable(getattr(policy, "swap_probability", None)):
        if hasattr(policy, "act"):
            raise InputError(f"{name_of(policy)} plays one game at a time with act, so it {NO_OPPONENT}")
        if _is_model(policy):
            raise InputError(f"expected a policy, got a {type(policy).__name__}; agents.as_policy turns it into one")
        raise InputError(
            f"expected a policy, got {reprlib.repr(policy)}; "
            "give a function of an observation, or an object with a method swap_probability or act"
        )
    made_for: Any = getattr(policy, "players", None)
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
        raise InputError(f"policy {name_of(policy)} failed: {describe_error(error)}") from error
    if answer.dtype.kind not in "fiub":
        raise InputError(f"policy {name_of(policy)} must return numbers in [0, 1], got {answer.dtype} values")
    if answer.shape == () and len(observations) == 1:  # As squeeze() leaves a batch of one.
        answer = answer[None]
    if answer.shape != (len(observations),):
        pairs = (
            ". If it returns a pair such as (action, log_prob), return the action alone; for a pair of scores, "
            'use agents.as_policy(function, outputs="logits" or "values")'
        )
        raise InputError(
            f"policy {name_of(policy)} must return shape ({len(observations)},), "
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


def is_users_file(path: str) -> bool:
    """Tell whether this source file is neither ours, nor Python's, nor an installed library's."""
    ours = (f"{Path(__file__).parents[2] / package}{os.sep}" for package in ("chase_env", "agents"))
    is_installed = "site-packages" in path or "dist-packages" in path
    return not is_installed and not path.startswith((*ours, sysconfig.get_path("stdlib"), "<"))


def describe_error(error: BaseException) -> str:
    """Put an error from a user's code in one line, with the last and the first line of theirs that led to it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_file(frame.filename)]
    lines = dict.fromkeys(f"{Path(frame.filename).name}, line {frame.lineno}" for frame in frames[-1:] + frames[:1])
    where = f" ({', called from '.join(lines)})" if lines else ""
    if isinstance(error, KeyError) and len(str(error)) > 200:
        return f"KeyError: its table has no entry for some observation{where}; give a default, as in Q.get(key, [0, 0])"
    if isinstance(error, NameError) and error.name == "get_ipython":
        return f"it calls get_ipython(), which only a notebook has{where}; delete the lines that do"
    return f"{type(error).__name__}: {error}{where}"
