"""A model answer to each task of examples/homework reaches the task's mark."""

import re
import runpy
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.conftest import ROOT

HOMEWORK = ROOT / "examples" / "homework"
BY_HAND = """
from chase_env import decode
def policy(obs):
    view = decode(obs)
    return int(view.card <= 7 and not 0 < view.lowest_given < view.card)
"""
TABULAR = "import numpy as np\nimport agents\nenv = agents.TabularEnv()\nq = np.zeros((len(env.P), 2))\n"
VALUE_ITERATION = """
for _ in range(10):
    v = q.max(axis=1).tolist()
    q = np.array([[sum(p * (r + v[to]) for p, to, r, _ in env.P[s][a]) for a in (0, 1)] for s in env.P])
policy = env.policy(q)
"""
Q_LEARNING = """
if __name__ == "__main__":
    random, visits = np.random.default_rng(0), np.zeros_like(q)
    env.reset(seed=0)
    for _ in range(40_000):
        (state, _), ended = env.reset(), False
        while not ended:
            action = random.integers(2) if random.random() < 0.3 else q[state].argmax()
            after, reward, ended, _, _ = env.step(action)
            visits[state, action] += 1
            q[state, action] += (reward + q[after].max() - q[state, action]) / visits[state, action] ** 0.8
            state = after
    np.save("q.npy", q)
policy = env.policy(np.load("q.npy"))
"""
DQN = """
    env = chase_env.ChaseVectorEnv(1024, rules=RULES, reward="counter")
    optimiser, (seen, _) = torch.optim.Adam(network.parameters(), lr=0.01), env.reset(seed=0)
    for _ in range(400):
        actions = torch.randint(2, (1024, 1))
        values = network(torch.from_numpy(seen)).gather(1, actions)[:, 0]
        seen, rewards, _, _, _ = env.step(actions.numpy())
        optimiser.zero_grad()
        (values - torch.from_numpy(rewards)).square().mean().backward()
        optimiser.step()
"""


@pytest.mark.slow
def test_the_teachers_command_grades_each_model_answer(chase):
    starter = (HOMEWORK / "policy.py").read_text(encoding="utf-8").replace("RULES =", "torch.manual_seed(0)\nRULES =")
    answers = [BY_HAND, TABULAR + VALUE_ITERATION, TABULAR + Q_LEARNING, starter.replace('swap."""', f'swap."""{DQN}')]
    shutil.copytree(HOMEWORK, "submissions/starter")
    for task, source in enumerate(answers):
        Path("submissions", str(task)).mkdir()
        with chdir(Path("submissions", str(task))):
            Path("policy.py").write_text(source)
            runpy.run_path("policy.py", run_name="__main__")
    page = (HOMEWORK / "README.md").read_text(encoding="utf-8")
    rows = {row["submission"]: row for row in chase(re.search(r"chase (grade .*) --csv", page)[1], "--json").rows}
    marks = [float(mark) / 100 for mark in re.findall(r"^## \d.*: win ([\d.]+)%", page, re.MULTILINE)]
    assert [rows[str(task)]["win_rate"] >= mark for task, mark in enumerate(marks)] == [True] * 4
    assert rows["starter"]["win_rate"] < 1 / 3
    assert not any("used_solver" in row["notes"] for row in rows.values())
    assert max(row["win_rate"] for row in chase("eval --json --players 3 --counters 2").rows[1:15]) < marks[0]
