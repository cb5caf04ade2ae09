import pytest

from agents import Recorder
from chase_env import Rules

RULES = Rules(2, 2)


@pytest.fixture
def record(tmp_path):
    """Make a method's runs without training: the run of each seed ends on one of these agents."""

    def record(name, agents, vs, rules=RULES, **options):
        runs = [tmp_path / "runs" / f"{name}-{seed}" for seed in range(len(agents))]
        for seed, (out, agent) in enumerate(zip(runs, agents, strict=True)):
            with Recorder(out, rules, vs, name, seed, **options) as run:
                run.log(0, agent)
        return runs

    return record
