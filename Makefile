PYTHON ?= python3
BIN := .venv/bin

.PHONY: book quick pdf test browser-test lowest-test reproduce lab clean

book: .venv/.installed
	$(BIN)/riskbook build

quick: .venv/.installed
	$(BIN)/riskbook build --quick

# Needs Chromium or Chrome, on the PATH or named in CHROMIUM.
pdf: book
	$(BIN)/python -m analysis.book.pdf _build/html _build/riskbook.pdf

test: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -n auto -q

# Needs a built book, and Chromium or Chrome on the PATH or named in CHROMIUM.
browser-test: .venv/.installed
	$(BIN)/pytest -n auto -q -m browser tests

# The library's tests, with each dependency at the lowest version that pyproject.toml allows.
TESTS ?= tests --ignore tests/book --ignore tests/metrics/test_weighting.py
lowest-test: .venv/.installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python _build/lowest
	$(BIN)/uv pip install --quiet --python _build/lowest --resolution lowest-direct -e .
	$(BIN)/uv pip install --quiet --python _build/lowest hypothesis pytest
	_build/lowest/bin/pytest -q $(TESTS)

# Two builds from nothing, the second on one core, must give the same tables.
reproduce: .venv/.installed
	rm -rf _build/first _build/second
	RISKBOOK_CACHE=_build/first/cache $(BIN)/riskbook build --out _build/first/html
	RISKBOOK_CACHE=_build/second/cache LOKY_MAX_CPU_COUNT=1 NUMBA_NUM_THREADS=1 \
		$(BIN)/riskbook build --out _build/second/html
	diff -r _build/first/html/tables _build/second/html/tables

lab: .venv/.installed
	$(BIN)/jupyter lab book

clean:
	rm -rf _build book/figures book/tables

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[dev]"
	touch $@
