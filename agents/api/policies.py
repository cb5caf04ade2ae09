"""Policies for a user to hold, and to seat in the environments."""

import os
from dataclasses import replace
from os import PathLike
from typing import Any, get_args

from agents.api.answer_key import AnswerKey
from agents.loading.held import to_policy
from agents.loading.load import load, load_agent
from agents.loading.objects import is_an_sb3_network, load_object, with_memory
from agents.loading.snapshot import snapshot_of
from agents.loading.specs import spec_of, statistics_named
from agents.loading.table import chosen_in, public, set_table
from agents.loading.watching import note_solver_use
from agents.policies.adapter import Features, Outputs
from agents.policies.greedy import greedily
from agents.progress import Progress, on_the_line, progress_line
from agents.scoring.builtins import BUILTINS, uses_solver
from agents.scoring.checking import fit, is_ours
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.memory import Memory, check_memory
from chase_env.game.rules import one_of


@progress_line()
def as_policy(
    agent: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    *,
    statistics: Any = None,
    batched: bool | None = None,
    greedy: bool = False,
    memory: Memory | None = None,
    state_size: int | None = None,
    frozen: bool = False,
) -> Any:
    """Turn a network, a model or a function into a policy, and say how to read its answers.

    Unless it is `frozen`, the policy is a live view: it follows the network as that trains. A torch module is asked
    without gradients and in evaluation mode, and is left as it was found.

    Args:
        agent: A torch module, a function, a Stable-Baselines3 model or policy, or anything else that `evaluate` takes.
        outputs: What it returns. "logits" are played by their softmax, or by the sigmoid of a single one. Of two
            "values", the higher is played. A "probability" is the chance of a swap. A torch module needs this
            argument, unless it returns a distribution.
        features: A function that turns a NumPy batch of observations into the network's input: an array, or a dict of
            arrays.
        name: What results call it.
        statistics: For a model or a zip that was trained under `VecNormalize`: that object, or the file that its `save`
            wrote. It is applied after any `features`. "none" says that nothing is to be applied.
        batched: Whether a function takes a batch of observations, or one. By default it is tried on both.
        greedy: Play the likelier action, as SB3's `evaluate_policy` does. It passes where both are as likely.
        memory: "round" or "game", if it takes the observations of an environment with that `memory`. A run folder and
            a Stable-Baselines3 model know that themselves.
        state_size: For a module or a function of `(observations, states)` that returns `(outputs, states)`: how many
            numbers a state has. A RecurrentPPO knows that itself.
        frozen: Copy the agent, so that the policy keeps playing as the agent does now, as for a league.

    Returns:
        A `chase_env.Policy` or a `chase_env.RecurrentPolicy`, to be scored, recorded or seated as an opponent. A
        `chase_env.Player` stays one.

    Raises:
        InputError: If `agent` is none of these, an argument does not apply to it, or it cannot be copied.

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
    if outputs is not None:
        one_of("outputs", outputs, get_args(Outputs))
    if features is not None and not callable(features):
        raise InputError(f"features must be a function of the observations, got {features!r}")
    spec = spec_of(agent)
    scaling = statistics_named(os.fspath(statistics)) if isinstance(statistics, str | PathLike) else statistics
    has_features = features is not None
    if spec and spec.form == "zip":
        agent = to_policy(load_agent(spec, features, scaling))
        features = scaling = None
    elif spec:
        agent = load_policy(spec)
    loaded = load_object(agent, outputs, features, name, scaling, batched, state_size)
    # The length of a model's input, or the kind of one of our own policies, tells what it takes.
    is_known = not has_features and (is_an_sb3_network(loaded.loaded_from) or is_ours(loaded))
    loaded = with_memory(loaded, check_memory(memory), is_known)
    if frozen:
        loaded = snapshot_of(loaded)
    return to_policy(greedily(loaded) if greedy else loaded)


@public
def load_policy(spec: Any, rules: Rules | None = None, vs: Any = None, progress: Progress = on_the_line) -> Any:
    """Get the policy that a name or a path stands for.

    Args:
        spec: A baseline such as "random", "threshold:6" or "informed:7"; a solved policy, which is "best", "myopic",
            "memoryless", "bayes", "tuned" or "equilibrium"; or the path of a run folder, a Python file or a
            Stable-Baselines3 zip. Opening a file or a zip runs code, so name only those that you trust.
        rules: The table that it will play at.
        vs: The opponents that a solved policy is computed against: by default "threshold:6", and for "bayes" a
            hidden threshold that the whole table plays. An `AnswerKey` serves too.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `chase_env.Policy` or a `chase_env.RecurrentPolicy`, which the environments can seat as an opponent.

    Raises:
        TooLargeError: If a solved policy is asked for at a table that is too large to solve.
        InputError: If there is no such policy, its files are damaged, or it cannot play at this table.

    Example:
        >>> import agents
        >>> from chase_env import OneSeatEnv
        >>> env = OneSeatEnv(opponents=agents.load_policy("informed:7"))
    """
    chosen = chosen_in(rules)
    entrant = load(spec)
    if not entrant.is_unsolved:
        is_trained = entrant.spec and entrant.spec.form in ("run", "zip")
        agent = replace(entrant, rules=rules) if rules and is_trained else entrant
    elif isinstance(vs, AnswerKey):
        agent = vs._scorer.seat(entrant)
    else:
        opponents = BUILTINS[entrant.name].assumed_opponents() if vs is None else vs
        agent = set_table([entrant], opponents, chosen, progress=progress).seat(entrant)
    if uses_solver(agent):
        note_solver_use()
    return to_policy(fit(agent, rules) if rules else agent)
