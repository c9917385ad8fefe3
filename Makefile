# Needs only Python 3.11+ and make. Everything is installed in .venv.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --compile
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n logical

# The tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint docs installs record

demo: $(VENV)/.has-core
	$(BIN)/tagsift demo --out demo

test: $(VENV)/.has-test
	$(PYTEST) -m "not slow" $(PYTEST_ARGS)

test-slow: $(VENV)/.has-test
	$(PYTEST) -m slow $(PYTEST_ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs
	$(BIN)/mkdocs build --strict

installs: $(VENV)/.has-installs
	$(BIN)/python .ci/installs.py $(PYTEST_ARGS)

record: $(VENV)/.has-test
	$(BIN)/python -m tests.compatibility.surface
	$(BIN)/python -m tests.compatibility.stored_files

# pip reads dependency groups from version 25.1.
$(VENV)/.has-pip:
	@$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
	'tagsift needs Python 3.11+. Name one, as in: make demo PYTHON=python3.12')"
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --upgrade "pip>=25.1"
	@touch $@

$(VENV)/.has-core: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) --editable .
	@touch $@

# Every extra, with the tested release of torch, and one more dependency group of pyproject.toml.
$(addprefix $(VENV)/.has-,test lint docs installs): $(VENV)/.has-%: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) --editable ".[all]" --group torch --group $*
	@touch $@
