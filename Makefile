PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# The test processes already fill the cores, and torch's spare threads would only spin.
PYTEST_THREADS := OMP_NUM_THREADS=1
DEMO := demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: install demo test format bench figures opponents test-lowest

install: .venv/installed

demo: .venv/installed
	$(BIN)/python train.py --out runs/$(DEMO)
	$(BIN)/python eval.py runs/$(DEMO) threshold:7 informed:7 best
	$(BIN)/chase report runs/$(DEMO) --out reports/$(DEMO)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(PYTEST_THREADS) $(BIN)/pytest --numprocesses 2 --dist worksteal

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/installed-peers
	$(BIN)/python -m benchmarks $(PARTS)

# The README's pictures.
figures: .venv/installed
	$(BIN)/chase sweep --out runs/ppo-seeds
	$(BIN)/chase report runs/ppo-seeds --out reports/ppo-seeds
	cp reports/ppo-seeds/learning-curves.png docs/learning-curves.png
	cp reports/ppo-seeds/strategy-1.png docs/strategy-map.png
	$(BIN)/chase sweep --players 3 5 8 12 20 --seeds 0 1 2 --out runs/table-sizes
	$(BIN)/chase report runs/table-sizes --out reports/table-sizes
	cp reports/table-sizes/table-sizes.png docs/table-sizes.png

THRESHOLDS = $(addprefix threshold:,3 4 5 6 7 8 9)
opponents: .venv/installed
	$(BIN)/chase sweep --seeds 0 1 2 --vs threshold:6 self --field $(THRESHOLDS) --out runs/opponents
	$(BIN)/chase tournament runs/opponents/*seed* informed:7,7,7,6 best --against $(THRESHOLDS)
	$(BIN)/chase report runs/opponents --out reports/opponents
	cp reports/opponents/other-tables.png docs/other-tables.png

# The tests again, on the oldest release of each library that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv build/lowest
	sed -n 's/^ *"\([a-z0-9_-]*\)>=\([0-9.]*\)",$$/\1==\2/p' pyproject.toml > build/lowest/constraints.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest/constraints.txt --editable ".[dev]"
	$(PYTEST_THREADS) build/lowest/bin/pytest --numprocesses 2 --dist worksteal

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@ .venv/installed
