PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist worksteal

# Without bytecode, each of the processes that the tests start compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup run test lint lint-workflows wheels test-hosts test-services test-browser test-hindsight bench-peers kb docs freeze lock

setup: .venv/.ready

.venv/.ready: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reflect needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	touch $@

run: setup
	@$(BIN)/python examples/demo.py

test: setup
	$(PYTEST)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-workflows:
	.ci/install-actionlint
	PATH="$(CURDIR)/.tools/actionlint/bin:$$PATH" actionlint

wheels: setup
	.ci/check-wheels

test-hosts: setup
	.ci/install-hosts
	.ci/install-browser
	$(PYTEST) -m hosts

test-services: setup
	.ci/install-postgres
	.ci/install-git-crypt
	$(PYTEST) -m services

test-browser: setup
	.ci/install-browser
	$(PYTEST) -m browser

test-hindsight: setup
	.ci/install-hindsight
	$(BIN)/pytest -m hindsight

bench-peers: setup
	@test -n "$(DATA)" || { echo "make bench-peers DATA=locomo.jsonl"; exit 2; }
	.ci/install-peers
	$(BIN)/python benchmarks/peers.py $(DATA)

# Writes the worked example again, after a change to what learning makes.
kb: setup
	$(BIN)/python examples/demo.py --write kb

docs: setup
	$(BIN)/python -m scripts.reference

freeze: setup
	$(BIN)/python -m scripts.freeze

lock: setup
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -o requirements.lock
