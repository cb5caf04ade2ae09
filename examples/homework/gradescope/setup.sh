#!/usr/bin/env bash
# Gradescope runs this once, to build the autograder. Its Ubuntu 22.04 has too old a Python, so uv fetches one.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"

apt-get install --yes python3-pip
pip3 install uv
uv venv --python 3.12 venv
uv pip install --python venv --torch-backend cpu source/chase_the_ace-*.whl

# Compile the engine now, so that no student waits for it.
venv/bin/chase eval random @source/homework.args
