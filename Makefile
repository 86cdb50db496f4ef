PYTHON ?= python3
BIN := .venv/bin

PEERS := .venv-peers

.PHONY: demo test test-slow lint bench

demo: .venv/installed
	$(BIN)/mzledger demo

test: .venv/installed
	$(BIN)/pytest -q -n auto -m "not slow"

test-slow: .venv/installed
	$(BIN)/pytest -q -n 2 --dist loadfile -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

# Every benchmark runs, even after one has missed its target.
bench: .venv/installed $(PEERS)/installed $(PEERS)/evalplus/installed $(PEERS)/inspect/installed
	$(BIN)/python -m compileall -q ledger runner
	@missed=0; \
	for benchmark in "suites.py --peers $(PEERS)/evalplus/bin/python" importing.py leaderboard.py error_rates.py \
			false_passes.py "side_by_side.py --peers $(PEERS)/bin/python" server.py verify.py \
			"queries.py --peers $(PEERS)/bin/python --inspect $(PEERS)/inspect/bin/python" \
			site_build.py verdict.py runner.py ui_scoring.py growth.py; do \
		printf '\n== %s (%s)\n' "$$benchmark" "$$(date +%T)"; \
		$(BIN)/python benchmarks/$$benchmark || missed=1; \
	done; \
	exit $$missed

$(PEERS)/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@

$(PEERS)/%/installed: benchmarks/peers/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@# As pip does for a wheel. Where Python may not write bytecode, every process would compile the source again.
	$(BIN)/python -m compileall -q ledger runner
	touch $@
