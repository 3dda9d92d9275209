PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints requirements.lock
# The tests start many processes, and each would compile the project anew.
unexport PYTHONDONTWRITEBYTECODE

# OpenSearch runs as another user where the tests run as root, so it lies outside any home.
OPENSEARCH_PREFIX ?= /tmp/pairgora-opensearch
# Where the hook's other Pythons and PowerShell are installed.
HOOK_TOOLS ?= /tmp/pairgora-hook-tools

# The longest tests: walks in Chromium, and servers that are started, killed or restored many times.
LONG := $(addprefix tests/browser/test_,every_page.py every_form.py team.py) \
	tests/pairgora/test_stored_data.py tests/pairgora/commands/test_commands.py \
	tests/community/notifications/test_outages.py tests/matching/test_served.py
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-long test-hook test-hook-oldest test-hook-newest test-postgres test-opensearch lint lock

# The demo lives in a data directory of its own, so it never mixes with a real site.
run: .venv/.runtime
	PAIRGORA_DATA_DIR="$${PAIRGORA_DATA_DIR:-$(CURDIR)/.demo}" $(BIN)/pairgora serve --demo $(ARGS)

test: .venv/.dev
	$(PYTEST) $(addprefix --ignore=,$(LONG)) $(ARGS)

test-long: .venv/.dev
	$(PYTEST) $(LONG) $(ARGS)

# The hook on the oldest and on the newest Python, side by side, and under PowerShell too.
test-hook: .venv/.dev $(HOOK_TOOLS)/oldest/bin/pwsh $(HOOK_TOOLS)/newest/bin/python
	$(MAKE) --jobs 2 --output-sync test-hook-oldest test-hook-newest

test-hook-oldest: HOOK_TESTS := tests/client/hook/test_hook.py tests/client/test_network.py
test-hook-oldest test-hook-newest: test-hook-%:
	HOOK_PYTHON=$(HOOK_TOOLS)/$*/bin/python PATH="$$PATH:$(HOOK_TOOLS)/oldest/bin" \
		$(BIN)/pytest tests/client/setup/test_launch.py $(HOOK_TESTS) $(ARGS)

$(HOOK_TOOLS)/oldest/bin/pwsh:
	micromamba create --yes --quiet --prefix $(HOOK_TOOLS)/oldest --channel conda-forge python=3.9 powershell

$(HOOK_TOOLS)/newest/bin/python:
	micromamba create --yes --quiet --prefix $(HOOK_TOOLS)/newest --channel conda-forge python

# All tests that use a database, on a PostgreSQL server that is started for it, and removed afterwards.
test-postgres: .venv/.dev
	$(BIN)/python -m tests.on_postgres $(PYTEST) --ignore=tests/browser $(ARGS)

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
