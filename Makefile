PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench

demo: .venv/with-nothing
	$(BIN)/exactfit solve examples/constants.csv

test: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

bench: .venv/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

.venv/with-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".$(if $(filter nothing,$*),,[$*])"
	touch $@
