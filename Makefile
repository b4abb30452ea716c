PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo ui test test-slow lint benchmark

demo: .venv/installed
	$(BIN)/chemobench run experiment=quickstart

ui: .venv/installed
	$(BIN)/chemobench ui

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto -m "not slow"

# Faults, servers, browsers, installs and whole studies.
test-slow: .venv/installed-dev
	$(BIN)/pytest -q -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	$(BIN)/python -m compileall -q chemobench
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	$(BIN)/python -m compileall -q chemobench
	touch $@ .venv/installed
