#!/usr/bin/env bash
# Gradescope runs this once, to build the autograder. Its Ubuntu 22.04 has too old a Python, so uv fetches one.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"

apt-get install --yes python3-pip
pip3 install uv
uv venv --python 3.12 venv
uv pip install --python venv --compile-bytecode --torch-backend cpu source/chase_the_ace-*.whl

# Each submission starts from a fresh copy of this machine. So grade one agent of each kind now, and no student waits
# for the engine to compile.
samples=$(mktemp -d)
trap 'rm -rf "$samples"' EXIT
cat > "$samples/function.py" <<'PYTHON'
import agents, chase_env
env = agents.TabularEnv()
env.reset()
env.step(0)
env.P
policy = lambda obs: chase_env.decode(obs).card + chase_env.decode(obs).position <= 7
PYTHON
cat > "$samples/network.py" <<'PYTHON'
import agents, chase_env, torch
chase_env.OneSeatEnv().reset()
policy = agents.as_policy(lambda obs: torch.as_tensor(obs)[..., :2], outputs="values")
PYTHON
cat > "$samples/reader.py" <<'PYTHON'
import agents, chase_env
policy = agents.as_policy(lambda obs: chase_env.decode(obs).card <= 7, memory="game")
PYTHON
venv/bin/chase grade "$samples" @source/homework.args
