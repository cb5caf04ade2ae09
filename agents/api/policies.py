"""Policies for a user to hold, and to seat in the environments."""

import sys
from dataclasses import replace
from os import PathLike
from typing import Any

from agents.api.answer_key import SOLVER_USED, AnswerKey
from agents.evaluation.evaluator import prepare
from agents.loading.load import fit, load, load_lineup
from agents.loading.objects import load_object, to_policy
from agents.loading.specs import PERFECT, STATISTICS, spec_of
from agents.loading.table_rules import chosen_in, rules_for
from agents.policies.adapter import Features, Outputs
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.policies.greedy import greedily
from agents.progress import Progress, silent
from agents.storage import user_path
from chase_env import Policy, Rules


def as_policy(
    agent: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    *,
    statistics: str | PathLike[str] | None = None,
    batched: bool | None = None,
    greedy: bool = False,
) -> Policy:
    """Turn a network, a model or a function into a policy, and say how to read its answers.

    The policy is a live view: it follows the network as that trains. A torch module is asked without gradients and
    in evaluation mode, and is left as it was found.

    Args:
        agent: A torch module, a function, a Stable-Baselines3 model, or anything else that `evaluate` takes.
        outputs: What it returns. "logits" are played by their softmax, or by the sigmoid of a single one. Of two
            "values", the higher is played. A "probability" is the chance of a swap. A torch module needs this
            argument, unless it returns a distribution.
        features: A function that turns a NumPy batch of observations into the network's input.
        name: What results call it.
        statistics: The file that `VecNormalize.save` wrote, for a model or a zip that was trained under it.
        batched: Whether a function takes a batch of observations, or one. By default it is tried on both.
        greedy: Play the likelier action, as SB3's `evaluate_policy` does. It passes where both are as likely.

    Returns:
        A `chase_env.Policy`, to be scored, recorded or seated as an opponent. An agent with `act` stays one.

    Raises:
        InputError: If `agent` is none of these, or an argument does not apply to it.

    Example:
        >>> import numpy as np
        >>> import agents
        >>> from chase_env import decode
        >>> q = np.zeros((14, 2))  # By card and action.
        >>> policy = agents.as_policy(lambda observations: q[decode(observations).card], outputs="values")
        >>> q[:8, 1] = 1  # Swap a 7 or lower.
        >>> round(agents.evaluate(policy).win_rate, 4)
        0.2042
    """
    if spec := spec_of(agent):
        agent, statistics = load_policy(f"{spec.text}{STATISTICS}{statistics}" if statistics else spec), None
    loaded = load_object(agent, outputs, features, name, user_path(statistics) if statistics else None, batched)
    return to_policy(greedily(loaded) if greedy else loaded)


def load_policy(spec: Any, rules: Rules | None = None, vs: Any = None, progress: Progress = silent) -> Policy:
    """Get the policy that a name or a path stands for.

    Args:
        spec: A baseline such as "random", "threshold:6" or "informed:7"; a solved policy, which is "best", "myopic",
            "tuned" or "equilibrium"; or the path of a run folder, a Python file or a Stable-Baselines3 zip. Opening a
            file or a zip runs code, so name only those that you trust.
        rules: The table that it will play at.
        vs: The opponents that "best", "myopic" and "tuned" are computed against: by default "threshold:6". An
            `AnswerKey` serves too.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `chase_env.Policy`, which the environments can seat as an opponent.

    Raises:
        TooLargeError: If a solved policy is asked for at a table that is too large to solve.
        InputError: If there is no such policy, its files are damaged, or it cannot play at this table.

    Example:
        >>> import agents
        >>> from chase_env import OneSeatEnv
        >>> env = OneSeatEnv(opponents=agents.load_policy("informed:7"))
    """
    chosen, agent = chosen_in(rules), load(spec)
    if agent.kind in PERFECT:
        sys.audit(SOLVER_USED)
    if agent.policy is None and isinstance(vs, AnswerKey):
        agent = vs._evaluator.seat(agent)
    elif agent.policy is None:
        lineup = load_lineup(DEFAULT_OPPONENT if vs is None else vs)
        _, (agent,) = prepare([agent], lineup, rules_for(lineup.members, chosen), progress)
    elif rules and agent.spec and agent.spec.kind in ("run", "zip"):
        agent = replace(agent, rules=rules)
    return to_policy(fit(agent, rules) if rules else agent)
