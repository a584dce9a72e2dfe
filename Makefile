# `make run` serves a study, `make test` runs the tests, `make check` the linters.

unexport PYTHONDONTWRITEBYTECODE  # pip compiles nothing, so Python must keep what it compiles

PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.3.8

.PHONY: run test check format

run: .venv/installed
	$(BIN)/polyarm serve --first-study combinatorial $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m tests.support.chromium
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(ARGS)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci static app/tasks

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIOME) check --write static app/tasks

.venv/installed: pyproject.toml requirements.txt
	@echo "Installing into .venv. This takes a minute or two, once."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install -qq --no-compile --requirement requirements.txt --editable .
	touch $@

# The optimiser and the sampler are compiled meanwhile, or each test process would compile them.
.venv/installed-dev: .venv/installed
	@echo "Installing what the tests need."
	$(BIN)/python -m polyarm.jobs.compiling combinatorial & \
	$(BIN)/pip install --quiet --no-compile --constraint requirements.txt --group dev && \
	$(BIN)/python -m tests.support.chromium && wait $$!
	touch $@
