# Each target sets up what it needs in .venv, with nothing but Python 3.11 to 3.14.
PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
# Installing compiles the scoring kernel, so a change of its source installs again.
INSTALLED_FROM := pyproject.toml constraints.txt $(wildcard streamer/scoring/native/*.[ch])

.PHONY: help run test faults sanitise lint kafka bench
.SECONDARY:

help:
	@echo "make run     start the demo"
	@echo "make test    run the tests"
	@echo "make faults  run the tests that crash daemons and brokers"
	@echo "make sanitise  test the scoring kernel under ASan and UBSan"
	@echo "make lint    check style, layers and types"
	@echo "make kafka   run a local Apache Kafka on 127.0.0.1:19092"
	@echo "make bench   compare with other classifiers, on the corpora in DATA"
	@echo "ARGS='...' is passed on to the command."

run: .venv/.installed
	$(BIN)/streamer demo $(ARGS)

test: .venv/.installed-test .venv/generator/bin/openapi-python-client
	$(BIN)/python -m compileall -q streamer tools
	$(BIN)/python -m pytest -n 3 --dist worksteal --ignore tests/faults $(ARGS)

faults: .venv/.installed-test
	$(BIN)/python -m compileall -q streamer tools
	$(BIN)/python -m pytest -n 3 --dist worksteal tests/faults $(ARGS)

sanitise: .venv/.installed-test
	$(BIN)/python -m tools.sanitise_kernel

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

kafka: .venv/.installed
	$(BIN)/python -m tools.rigs.kafka $(ARGS)

bench: .venv/.installed-bench
	$(BIN)/python -m compileall -q streamer
	$(BIN)/python -m tools.benchmarks.speed --data $(DATA) $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "streamer needs Python 3.11 to 3.14: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/.installed: $(INSTALLED_FROM) | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute."
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

# It needs older libraries than ours, so it has an environment of its own.
.venv/generator/bin/openapi-python-client: | $(BIN)/pip
	$(PYTHON) -m venv .venv/generator
	.venv/generator/bin/pip install --quiet --disable-pip-version-check openapi-python-client==0.29.1

.venv/.installed-%: $(INSTALLED_FROM) | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute."
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	@touch $@
