# `make setup` once, then test, lint, corpus, wild or bench. ARGS is passed on: make bench ARGS="code saxpy"
PYTHON ?= $(if $(wildcard .venv/bin/python),.venv/bin/python,python3)
PACKAGES = lld-22 llvm-22 clang-22 g++ git graphviz chromium clang-tools-22 \
	rocm-device-libs libamdhip64-dev
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: setup example test lint corpus wild bench

setup:
	$(SUDO) apt-get update
	$(SUDO) apt-get install -y --no-install-recommends $(PACKAGES)
	python3 -m venv .venv
	.venv/bin/python -m pip install -e '.[dev]'
	.venv/bin/python -m compileall -q ptx2amd

example: setup
	.venv/bin/ptx2amd corpus/ptx/saxpy.ptx -o saxpy.hsaco -v

test:
	$(PYTHON) -m pytest -n auto $(ARGS)

lint:
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

corpus:
	$(PYTHON) -m corpus $(ARGS)

wild:
	$(PYTHON) -m bench.wild $(ARGS)

bench:
	$(PYTHON) -m bench $(ARGS)
