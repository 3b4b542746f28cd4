PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test soak fuzz image pins

demo: .venv/.runtime
	$(BIN)/filterd demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest --numprocesses 3 --dist loadfile \
		-o faulthandler_timeout=400 -o faulthandler_exit_on_timeout=true

# The fault, fuzz and memory tests again, at length.
soak: .venv/.dev
	SOAK=1 $(BIN)/pytest --numprocesses 2 -m "soak or hypothesis"

# Coverage-guided fuzzing, for so many seconds on each target.
FUZZ_SECONDS ?= 600
fuzz: .venv/.dev
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/pytest tests/fuzz

# The Dockerfile's steps in a fresh Debian root. It needs root, debootstrap and the network.
image:
	nice -n 19 $(PYTHON) tests/image.py

# Pin the newest versions that pyproject.toml allows.
pins:
	rm -rf .venv
	$(MAKE) $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	(echo "# Written by make pins."; $(BIN)/pip freeze --exclude-editable) > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "filterd needs Python 3.14 or later: make PYTHON=python3.14")'
	@# By its real path: Dovecot's user runs it in the tests, and a link may lie in a closed home.
	"$$($(PYTHON) -c 'import os, sys; print(os.path.realpath(sys.executable))')" -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@ .venv/.runtime
