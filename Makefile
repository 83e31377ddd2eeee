PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile
APT := DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120

.PHONY: run test test-quick test-gpu lint chromium bench

run: .venv/.core  ## Train ST-GCN on the built-in demo catalogue; pass more as ARGS="seed=1"
	$(BIN)/python -m src.run model=stgcn $(ARGS)

test: lint chromium  ## Lint, type-check and run every test
	$(PYTEST)

test-quick: .venv/.dev  ## The tests that are not marked slow, in about a minute
	$(PYTEST) -m "not slow"

test-gpu: .venv/.dev  ## Every model and fast operation on a GPU, against the CPU
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'torch sees no GPU'"
	$(BIN)/pytest -k cuda

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

chromium:  ## For the browser tests, which skip without it. Only root on Debian can install it this way
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { $(APT) update && $(APT) install --no-install-recommends chromium fonts-dejavu-core; } >/dev/null 2>&1 \
		|| echo "Chromium could not be installed, so the browser tests will be skipped."

bench: .venv/.core  ## lexigraph against its peers; pick cases with ARGS="stgcn_epoch predict"
	$(PIP) fasttext napkinxc omikuji
	$(PIP) --no-deps dgl==1.1.3
	$(BIN)/python -m benchmarks $(ARGS)

.venv/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.dev: .venv/.core
	$(PIP) --editable '.[dev]'
	touch $@
