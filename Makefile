PYTHON ?= python3
VENV ?= .venv
# Extra arguments for pip, such as a particular JAX.
PIP_ARGS ?=
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -q --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run test test-slow test-optimised bytecode lint format bench calibrate calibrate-families clean

run: $(VENV)/.installed
	$(BIN)/jaxbayes reproduce pima-evidence

test: bytecode
	$(PYTEST) -m "not slow"

test-slow: bytecode
	$(PYTEST) -m slow

test-optimised: bytecode
	$(PYTEST) --optimised

# Under PYTHONDONTWRITEBYTECODE, every child process would otherwise compile our source again.
bytecode: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q jaxbayes kernels

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[bench]' $(PIP_ARGS)
	$(BIN)/python -m benchmarks $(TARGETS)

calibrate: $(VENV)/.installed
	$(BIN)/python -m benchmarks.calibration

calibrate-families: $(VENV)/.installed
	$(BIN)/python -m benchmarks.families $(FAMILIES)

clean:
	rm -rf $(VENV) dist .mypy_cache .pytest_cache .ruff_cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable . $(PIP_ARGS)
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]' $(PIP_ARGS)
	touch $@ $(VENV)/.installed
