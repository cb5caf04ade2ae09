"""What a Recorder keeps of the policy last logged."""

from contextlib import suppress
from typing import Any

from agents.policies.copies import Copy, answers_as
from agents.policies.probe import try_out
from agents.runs.weights import kind_of
from chase_env import Policy, Rules


class Snapshot:
    """`storable` is a kind of policy that a run folder holds as it is, if there is one that plays alike."""

    def __init__(self, policy: Policy, rules: Rules) -> None:
        self._rules = rules
        self._answers = try_out(policy, rules)
        self._live = policy
        network = policy.as_network() if hasattr(policy, "as_network") else None
        self.storable: Any = policy if kind_of(policy) else network if network and self._agrees(network) else None
        self._copy = Copy(self.storable or policy)

    def recall(self) -> tuple[Policy, bool]:
        """The policy, and whether it is as it was. What a copy cannot reach, such as a global, may have moved on."""
        with suppress(Exception):  # Copying runs the user's code, and so can raise anything.
            if self._agrees(copy := self._copy.load()):
                return copy, True
        return self._live, self._agrees(self._live)

    def _agrees(self, policy: Policy) -> bool:
        return answers_as(policy, self._rules, self._answers)
