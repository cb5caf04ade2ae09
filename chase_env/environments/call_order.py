"""PettingZoo's call-order errors, without its wrapper.

`OrderEnforcingWrapper` forwards every attribute through `__getattr__`, which costs several
times as much as a turn of this game. A subclass can raise the same errors at almost no cost.
"""

from collections.abc import Iterator
from typing import Any

from pettingzoo.utils.env_logger import EnvLogger

from chase_env.environments.aec import ChaseTheAceEnv
from chase_env.game.observation import Observations
from chase_env.rendering.renderer import Frame


class _SetByReset:
    """Stands in for an attribute until `reset` puts the real one on the instance."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        raise AttributeError(f"{self.name} cannot be accessed before reset")


class _Turns:
    """What `agent_iter` returns: like PettingZoo's, it can be looped over again."""

    def __init__(self, env: "OrderCheckedEnv", max_iter: int) -> None:
        self.env = env
        self.max_iter = max_iter

    def __iter__(self) -> Iterator[str]:
        env = self.env
        remaining = self.max_iter
        while env.agents and remaining > 0:
            if not env._has_moved:
                raise AssertionError("need to call step() or reset() in a loop over `agent_iter`")
            env._has_moved = False
            remaining -= 1
            yield env.agent_selection


class OrderCheckedEnv(ChaseTheAceEnv):
    agents: Any = _SetByReset()
    agent_selection: Any = _SetByReset()
    rewards: Any = _SetByReset()
    terminations: Any = _SetByReset()
    truncations: Any = _SetByReset()
    infos: Any = _SetByReset()
    _has_reset = False

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._has_reset = True

    def _excuses_step(self) -> bool:
        if not self._has_reset:
            EnvLogger.error_step_before_reset()
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
        return not self.agents

    def _observe_afresh(self, agent: str) -> Observations:
        if not self._has_reset:
            EnvLogger.error_observe_before_reset()
        return super()._observe_afresh(agent)

    def state(self) -> Observations:
        if not self._has_reset:
            EnvLogger.error_state_before_reset()
        return super().state()

    def render(self) -> Frame:
        if not self._has_reset:
            EnvLogger.error_render_before_reset()
        return super().render()

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if not self._has_reset:
            EnvLogger.error_agent_iter_before_reset()
        return _Turns(self, max_iter)
