PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-bounds test-processors test-lowest test-newest test-install \
	lint docs docs-examples bench

demo: .venv/.base
	$(BIN)/hornbeam train examples/penguins.csv --target species --model forest -o build/penguins.hb
	$(BIN)/hornbeam predict build/penguins.hb examples/penguins.csv -o build/predictions.csv
	@head -n 4 build/predictions.csv

test: .venv/.dev
	$(BIN)/pytest -q -n auto

# The kernels' own tests again, with every read and write checked.
test-bounds: .venv/.dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/checked-kernels $(BIN)/pytest -q \
		tests/kernels/test_bounds.py tests/learners/test_exactness.py tests/learners/test_regression_trees.py \
		tests/explain/test_shapley.py tests/evaluation/test_importance.py \
		tests/learners/test_boosting.py tests/estimators/test_boosting.py

test-processors: .venv/.dev
	.ci/processors

test-lowest test-newest: test-%: .venv/.dev
	.ci/versions $*

test-install:
	.ci/install

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/mkdocs build --strict

docs-examples: .venv/.docs
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python .ci/check_docs.py $(ARGS)

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.docs .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
