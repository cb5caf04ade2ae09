PYTHON ?= python3
BIN := .venv/bin

.PHONY: install install-peers demo test test-all docs format bench figures memory fooling suite test-lowest

# make.py has the everyday commands, so that they also run where there is no make.
install install-peers demo test test-all docs format:
	@$(PYTHON) make.py $@

bench: install-peers
	$(BIN)/python -m benchmarks $(PARTS)

# The pictures of the README and of the manual.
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

# Can a reader be fooled? First a reader and its twin without memory, and then learners against each.
READING = --players 2 --counters 10 --steps 6000000 --epochs 1 --batch-size 2048 --learning-rate 0.006 \
	--clip-range 0.2 --weight-decay 0
READER = $(READING) --field thresholds --draw table --tables 4096 --n-steps 4 --entropy 0.1 --final-entropy 0.1 --sharpen 100
fooling: install
	$(BIN)/chase train $(READER) --memory game --out runs/reader
	$(BIN)/chase train $(READER) --out runs/twin
	$(BIN)/chase sweep $(READING) --seeds 0 1 2 --vs runs/reader runs/twin --memory none game --tables 1024 --n-steps 16 \
		--gamma 0.9 --gae-lambda 0.7 --entropy 0.05 --final-entropy 0.02 --sharpen 30 --out runs/fooling
	$(BIN)/chase tournament runs/fooling runs/twin --against runs/reader runs/twin --precision 0.1 --markdown

suite: install
	$(BIN)/python -m benchmarks.scorecard
	cp runs/suite/scorecard.png docs/scorecard.png

# The tests again, on the oldest release of each library that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv build/lowest
	sed -n 's/^ \{4\}"\{1,3\}\([a-z0-9_-]*\)>=\([0-9.]*\)[";].*/\1==\2/p' pyproject.toml > build/lowest/constraints.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest/constraints.txt --editable ".[dev]"
	OMP_NUM_THREADS=1 build/lowest/bin/pytest --numprocesses 2 --dist worksteal --all
