"""What can sit at a table: the `Policy` protocol, and the checks on its answers."""

import os
import reprlib
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chase_env.errors import InputError
from chase_env.game.observation import Observations, decode
from chase_env.game.rules import KING, whole_number

Probabilities = NDArray[np.float64]

TRIAL_ROWS = 3  # No observation, and no pair of outputs, is this long, so three answers are one for each row.
NO_OPPONENT = "can be scored but cannot be an opponent; give it a method swap_probability that only reads its input"


class PolicyError(InputError):
    """From one of our own policies, which has already named itself and the cause."""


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
        _check_range(self, self.chart)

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


def chart_of(policy: Policy) -> Probabilities | None:
    """A `CardRule`'s charts, or None for any other policy. A subclass gets None, because it may play otherwise."""
    return policy.chart.reshape(-1, KING + 1, KING + 1) if type(policy) is CardRule else None


def chart_at(rule: Any, survivors: int) -> Probabilities:
    """[card, lowest given]: the chart that a `CardRule` plays with so many survivors."""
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

    def swap_probability(self, observations: Observations) -> Any:
        if self.batched is None:
            self.batched = self._takes_batches(np.resize(observations, (TRIAL_ROWS, observations.shape[1])))
        if self.batched:
            return _action_in(self.function(observations))
        answers = np.array([_plain(_action_in(self.function(observation))) for observation in observations])
        return answers.reshape(len(answers)) if answers.size == len(answers) else answers

    def _takes_batches(self, observations: Observations) -> bool:
        """It does if it gives an answer for each row. If it fails on one observation too, both errors are told."""
        try:
            answer = _action_in(self.function(observations.copy()))
            if isinstance(answer, dict | tuple) or to_numpy(answer).shape[:1] == (TRIAL_ROWS,):
                return True
            on_a_batch = None
        except Exception as error:
            on_a_batch = describe_error(error)
        try:
            self.function(observations[0])
        except Exception as error:
            if on_a_batch is None:
                return True
            also = f" on one observation, and on a batch: {on_a_batch}" * (describe_error(error) != on_a_batch)
            raise PolicyError(f"policy {self.name} failed: {describe_error(error)}{also}") from error
        return False


def _action_in(answer: Any) -> Any:
    """Stable-Baselines3's `predict` returns the action and the model's state."""
    is_prediction = type(answer) is tuple and len(answer) == 2 and isinstance(answer[1], tuple | None)
    return answer[0] if is_prediction else answer


def _plain(answer: Any) -> Any:
    return answer if isinstance(answer, int | float | np.generic) else to_numpy(answer)


def plain_policy(held: Any, name: str | None = None, batched: bool | None = None) -> Any:
    """A function as a policy. Anything else is left for `check_policy` to judge."""
    if not callable(held) or isinstance(held, type) or hasattr(held, "swap_probability") or _is_model(held):
        return held
    name = name or str(getattr(held, "__name__", name_of(held)))
    return FunctionPolicy(name, held, getattr(held, "players", None), batched)


def _is_model(held: Any) -> bool:
    """A torch module or a Stable-Baselines3 model, told without importing either."""
    return hasattr(held, "state_dict") or hasattr(held, "get_vec_normalize_env")


class Field:
    """A pool of opponents: for each game, each seat draws one of them at random.

    Args:
        policies: The policies to draw from. The functions of `agents` also take names here, such as "threshold:4".

    Raises:
        InputError: If `policies` is not a list, or is empty.

    Example:
        >>> import agents
        >>> from chase_env import Field
        >>> agents.evaluate("informed:7", vs=Field(["threshold:4", "threshold:8"]), games=1000).method
        'sampled'
    """

    def __init__(self, policies: Sequence[Any]) -> None:
        if isinstance(policies, str) or not isinstance(policies, Iterable):
            raise InputError(f"a Field takes a list of policies, got {policies!r}")
        self.policies = list(policies)
        if not self.policies:
            raise InputError("a Field needs at least one policy")


def name_of(policy: Policy) -> str:
    return str(getattr(policy, "name", type(policy).__name__))


def check_policy(policy: Any, players: int | None = None) -> None:
    """Raise a ValueError unless `policy` can sit at a table of this size. `padding.fitted` seats it there."""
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
    """A policy's swap probabilities, checked. Any fault is a ValueError that names the policy."""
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
        raise InputError(
            f"policy {name_of(policy)} must return shape ({len(observations)},), "
            f"one probability for each observation, got {answer.shape}"
            + '; for a pair of scores, use agents.as_policy(function, outputs="logits" or "values")'
            * (answer.shape[1:] == (2,))
        )
    probabilities = answer.astype(np.float64)
    _check_range(policy, probabilities)
    return probabilities


def to_numpy(answer: Any) -> NDArray[Any]:
    """Read an array, a torch tensor on any device, or a Categorical or a Bernoulli as its chance of a swap."""
    if hasattr(answer, "probs"):
        chances = to_numpy(answer.probs)
        return chances[..., -1] if chances.ndim > 1 or "Categorical" in type(answer).__name__ else chances
    return np.asarray(answer.detach().cpu().double() if hasattr(answer, "detach") else answer)


def _check_range(policy: Policy, probabilities: Probabilities) -> None:
    valid = (probabilities >= 0) & (probabilities <= 1)
    if not valid.all():
        wrong = probabilities[~valid][0]
        raise InputError(
            f"policy {name_of(policy)} must return probabilities in [0, 1], got {'NaN' if np.isnan(wrong) else wrong}"
        )


def describe_error(error: BaseException) -> str:
    """An error from a user's code in one line, with the line of theirs that led to it."""
    not_theirs = tuple(f"{Path(__file__).parents[2] / package}{os.sep}" for package in ("chase_env", "agents"))
    not_theirs += (sysconfig.get_path("stdlib"),)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(not_theirs)
        and "site-packages" not in frame.filename
        and frame.filename[0] != "<"
    ]
    where = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
    if isinstance(error, KeyError) and len(str(error)) > 200:
        return f"KeyError: its table has no entry for some observation{where}; give a default, as in Q.get(key, [0, 0])"
    return f"{type(error).__name__}: {error}{where}"
