PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv/oldest

.PHONY: demo test test-oldest bench

demo: .venv/with-nothing
	$(BIN)/exactfit solve examples/constants.csv

test: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

# The suite, or the files in TESTS, on the lowest version that pyproject.toml allows of each library.
test-oldest: $(OLDEST)/installed
	$(OLDEST)/bin/python -m pytest -q -n 2 $(TESTS)

bench: .venv/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

.venv/with-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".$(if $(filter nothing,$*),,[$*])"
	touch $@

# Debian's Python comes without pip, so that of the main environment fills this one.
$(OLDEST)/installed: pyproject.toml | .venv/with-test
	$(PYTHON) -m venv --clear --without-pip $(OLDEST)
	grep -o '"[a-z][^" ]*>=[^"]*"' pyproject.toml | tr -d '"' | sed 's/>=/==/' > $(OLDEST)/pins.txt
	$(BIN)/pip --python $(OLDEST)/bin/python install --quiet -r $(OLDEST)/pins.txt --editable ".[test]"
	touch $@
