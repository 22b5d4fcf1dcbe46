# Each target makes the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-stock lint bench dev

demo: .venv/has-core
	$(BIN)/chaintag demo

test: .venv/has-test
	$(BIN)/pytest -n auto --maxprocesses 4

# With a cache of its own, since Numba's misses a change in a kernel's callees.
test-stock: .venv/has-test
	rm -rf build/stock-kernels
	CHAINTAG_STOCK_NUMBA=1 NUMBA_CACHE_DIR=$(CURDIR)/build/stock-kernels $(BIN)/pytest \
		tests/chain tests/learning tests/features tests/text tests/tagger

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python benchmarks/speed.py

dev: .venv/has-dev

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
