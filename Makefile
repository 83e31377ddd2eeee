PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-quick bench lint install

run: install  ## Train ST-GCN on the built-in demo catalogue; pass more as ARGS="seed=1"
	$(BIN)/python -m src.run model=stgcn $(ARGS)

test: lint  ## Lint, type-check and run every test
	$(BIN)/pytest

test-quick: install  ## The tests that start no process, in under a minute
	$(BIN)/pytest -m "not slow"

bench: install  ## lexigraph against its peers; pick cases with ARGS="stgcn_epoch predict"
	$(BIN)/pip install --quiet fasttext
	$(BIN)/pip install --quiet --no-deps dgl==1.1.3
	$(BIN)/python -m benchmarks $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
