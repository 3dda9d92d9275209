PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints requirements.lock
# The tests start many processes, and each would compile the project anew.
unexport PYTHONDONTWRITEBYTECODE

# OpenSearch runs as another user where the tests run as root, so it lies outside any home.
OPENSEARCH_PREFIX ?= /tmp/pairgora-opensearch

# The longest walks in Chromium: every page, every form, and a team's day.
WALKS := $(addprefix tests/browser/test_,every_page.py every_form.py team.py)
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-walks test-postgres test-opensearch lint lock

# The demo lives in a data directory of its own, so it never mixes with a real site.
run: .venv/.runtime
	PAIRGORA_DATA_DIR="$${PAIRGORA_DATA_DIR:-$(CURDIR)/.demo}" $(BIN)/pairgora serve --demo $(ARGS)

test: .venv/.dev
	$(PYTEST) $(addprefix --ignore=,$(WALKS)) $(ARGS)

test-walks: .venv/.dev
	$(PYTEST) $(WALKS) $(ARGS)

# The same suite on a PostgreSQL server that is started for it, and removed afterwards.
test-postgres: .venv/.dev
	$(BIN)/python -m tests.on_postgres $(MAKE) test

# The tests of search against a throwaway OpenSearch, which the other targets skip.
test-opensearch: .venv/.dev $(OPENSEARCH_PREFIX)/bin/opensearch
	OPENSEARCH_PREFIX=$(OPENSEARCH_PREFIX) $(BIN)/pytest tests/cards/search -k opensearch $(ARGS)

$(OPENSEARCH_PREFIX)/bin/opensearch:
	micromamba create --yes --quiet --prefix $(OPENSEARCH_PREFIX) --channel conda-forge opensearch=3.5.0

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps the pinned versions where it can; ARGS=--upgrade moves them.
lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--generate-hashes --no-annotate --custom-compile-command "make lock" --quiet \
		--output-file requirements.lock $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Pairgora needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.runtime: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable . --group dev
	@touch $@ .venv/.runtime
