# Each target makes the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
LLAMA_SERVER ?= llama-server
LABEL_STUDIO_ENV ?= $(HOME)/.cache/chaintag-label-studio

.PHONY: demo test test-stock test-label-studio test-chat-server lint bench en dev

demo: .venv/has-core
	$(BIN)/chaintag demo

test: .venv/has-test
	$(BIN)/pytest -n auto --maxprocesses 4

# With a cache of its own, since Numba's misses a change in a kernel's callees.
test-stock: .venv/has-test
	rm -rf build/stock-kernels
	CHAINTAG_STOCK_NUMBA=1 NUMBA_CACHE_DIR=$(CURDIR)/build/stock-kernels $(BIN)/pytest \
		tests/chain tests/learning tests/features tests/text tests/tagger \
		tests/formats/test_batch_writers.py tests/formats/test_csv_rows.py

# It also records Label Studio's requests anew, for `make test` to replay.
test-label-studio: .venv/has-test .venv/has-serve $(LABEL_STUDIO_ENV)/bin/label-studio
	LABEL_STUDIO=$(LABEL_STUDIO_ENV)/bin/label-studio $(BIN)/pytest tests/server/test_label_studio.py

$(LABEL_STUDIO_ENV)/bin/label-studio:
	$(PYTHON) -m venv $(LABEL_STUDIO_ENV)
	$(LABEL_STUDIO_ENV)/bin/pip install --quiet label-studio==1.23.2

# It needs llama.cpp's llama-server, on the PATH or in LLAMA_SERVER, and fetches a small chat model.
test-chat-server: .venv/has-test .venv/has-chat .venv/has-vectors
	$(BIN)/pip install --quiet gguf
	LLAMA_SERVER=$(LLAMA_SERVER) $(BIN)/pytest -s tests/training/test_real_chat_server.py

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/files.py
	$(BIN)/python benchmarks/command_line.py

en: .venv/has-encoder
	$(BIN)/python tools/en/build.py

dev: .venv/has-dev

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
