import pytest

import agents
from agents import Settings
from tests.conftest import FIXTURES


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"settings": Settings(n_steps=0)}, "^n_steps must be 1 to"),
        ({"settings": Settings(algo="tabular", epochs=2)}, "^epochs does not apply"),
        ({"settings": Settings(tables=100_000, n_steps=1000)}, "tables x n_steps must"),
        ({"out": FIXTURES / "format-1" / "ppo"}, "another out, or add resume=True"),
        ({"resume": True}, "leave out resume"),
    ],
)
def test_errors_in_python_name_arguments_and_not_flags(tmp_path, arguments, words):
    with pytest.raises(ValueError, match=words) as refusal:
        agents.train(**{"out": tmp_path / "run"} | arguments)
    assert "--" not in str(refusal.value)
