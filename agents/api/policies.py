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
    """A live view of a network, which follows it as it trains.

    Args:
        agent: A torch module, a function, a Stable-Baselines3 model, or anything else that can be scored.
        outputs: What it returns: "logits", "values" (played greedily) or "probability". A torch module needs this
            word. It is asked without gradients, in evaluation mode, and is left as it was found.
        features: A function that turns a NumPy batch of observations into the network's input.
        name: What results call it.
        statistics: The file that `VecNormalize.save` wrote, for a model or a zip that was trained under it.
        batched: Whether a function takes a batch of observations, or one. By default it is tried on both.
        greedy: Play the likelier action, as `evaluate_policy` does, and pass where both are as likely.
    """
    if spec := spec_of(agent):
        agent, statistics = load_policy(f"{spec.text}{STATISTICS}{statistics}" if statistics else spec), None
    loaded = load_object(agent, outputs, features, name, user_path(statistics) if statistics else None, batched)
    return to_policy(greedily(loaded) if greedy else loaded)


def load_policy(spec: Any, rules: Rules | None = None, vs: Any = None, progress: Progress = silent) -> Policy:
    """The policy that `spec` names, or is. If `rules` are given, it is fitted to their table.

    `best`, `myopic` and `tuned` are computed against `vs`, by default threshold:6; it may be an AnswerKey.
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
