PYTHON ?= python3
BIN := .venv/bin

.PHONY: install install-peers demo test docs format bench figures memory opponents test-lowest

# make.py has the everyday commands, so that they also run where there is no make.
install install-peers demo test docs format:
	@$(PYTHON) make.py $@

bench: install-peers
	$(BIN)/python -m benchmarks $(PARTS)

# The pictures of the README and of docs/findings.md.
figures: install
	$(BIN)/python examples/draw_table.py docs/table.png
	$(BIN)/chase sweep --out runs/ppo-seeds
	$(BIN)/chase report runs/ppo-seeds --out reports/ppo-seeds
	cp reports/ppo-seeds/learning-curves.png docs/learning-curves.png
	cp reports/ppo-seeds/strategy-1.png docs/strategy-map.png
	$(BIN)/chase sweep --players 3 5 8 12 20 --seeds 0 1 2 --out runs/table-sizes
	$(BIN)/chase report runs/table-sizes --out reports/table-sizes
	cp reports/table-sizes/table-sizes.png docs/table-sizes.png

memory: install
	$(BIN)/chase sweep --field thresholds --draw table --memory game --out runs/memory
	$(BIN)/chase report runs/memory --out reports/memory
	cp reports/memory/reading.png docs/reading.png

THRESHOLDS = $(addprefix threshold:,3 4 5 6 7 8 9)
opponents: memory
	$(BIN)/chase sweep --seeds 0 1 2 --vs threshold:6 self --field $(THRESHOLDS) --out runs/opponents
	$(BIN)/chase tournament runs/opponents/*seed* informed:7,7,7,6 best --against $(THRESHOLDS)
	$(BIN)/chase report runs/opponents runs/memory --vs threshold:6 --out reports/opponents
	cp reports/opponents/other-tables.png docs/other-tables.png

# The tests again, on the oldest release of each library that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv build/lowest
	sed -n 's/^ *"\([a-z0-9_-]*\)>=\([0-9.]*\)",$$/\1==\2/p' pyproject.toml > build/lowest/constraints.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest/constraints.txt --editable ".[dev]"
	OMP_NUM_THREADS=1 build/lowest/bin/pytest --numprocesses 2 --dist worksteal
