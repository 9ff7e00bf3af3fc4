# Needs only make and Python 3.11 or later. Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# `make normalize` installs the extras that CONFIG and ARGS call for.
# $(call wants,PATTERN,EXTRA) is EXTRA if they match PATTERN outside a comment.
wants = $(shell { cat '$(subst ','\'',$(CONFIG))' 2>/dev/null; echo '$(subst ','\'',$(ARGS))'; } | grep -Eiq '^[^\#]*($(1))' && echo $(2))
SPEECH_SETTINGS := (transcribe|check)(: *|=)(true|yes)|mode(: *|=)align|detector(: *|=)speech
EXTRA ?= $(or $(call wants,$(SPEECH_SETTINGS),speech),$(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo gpu || echo cpu)) \
	$(call wants,voices|dnsmos,voices) $(call wants,(s3|gs|az|hf|https?)://,cloud) $(call wants,parquet,parquet)

# Values from the command line reach the shell as variables, so spaces and quotes stay text.
export CONFIG AUDIO

.DEFAULT_GOAL := help
.PHONY: help normalize test test-quick test-full test-windows test-trainers lint bench eval gpu-check wheels fuzz docker-build docker-normalize docker-test

help: ## List the targets
	@grep -E '^[a-z-]+:.*## ' Makefile | sed -E 's/:.*## /|/' | awk -F'|' '{printf "  %-17s %s\n", $$1, $$2}'

normalize: $(EXTRA:%=$(VENV)/.has-%) ## Prepare a dataset: CONFIG=configs/x.yaml [ARGS=...]. Without CONFIG, a demo
	@test -n "$$CONFIG" || $(BIN)/python examples/make_untidy_folder.py data/demo-raw
	@$(BIN)/python -m audionorm normalize "$${CONFIG:-configs/demo.yaml}" $(ARGS)

PYTEST = $(BIN)/python -m pytest -n auto --maxprocesses 8

test: $(VENV)/.has-dev ## Run ruff, mypy and import-linter, and beside them the quick tests
	@$(MAKE) --no-print-directory --jobs 2 --keep-going lint test-quick

test-quick: $(VENV)/.has-dev
	$(PYTEST) -m 'not full' $(ARGS)

test-full: $(VENV)/.has-dev ## Run the exhaustive and slow tests, which `make test` leaves out
	$(PYTEST) -m full $(ARGS)

test-windows: ## Run the main job with a Windows Python under Wine. Needs wine and micromamba
	tests/windows/under_wine.sh .venv-windows

test-trainers: $(VENV)/.has-dev .venv-trainers/.ready ## Run transformers', Piper's and Coqui's own code on our output. Needs espeak-ng
	$(BIN)/python tests/trainers/steps.py
	$(BIN)/python tests/trainers/check.py .venv-trainers/bin/python

.venv-trainers/.ready: tests/trainers/requirements.txt
	$(PYTHON) -m venv .venv-trainers
	.venv-trainers/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

lint: $(VENV)/.has-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench ## Time audionorm beside its peers, then at scale: [AUDIO=folder] [ARGS="wav albums"] [ARGS="--against COMMIT"]
	$(BIN)/python -m benchmarks $${AUDIO:+--audio "$$AUDIO"} $(ARGS)

eval: $(VENV)/.has-dev ## Measure the speech models on the recordings in AUDIONORM_TEST_DATA
	$(BIN)/python -m benchmarks.speech $(ARGS)

# A Python that has torch is used as it is. What else it needs goes into .gpu-check, from wheels/ if that is there.
HAS_TORCH = $(shell $(PYTHON) -c 'import importlib.util as u; print(u.find_spec("torchaudio") and "yes" or "")')
GPU_PYTHON = $(if $(HAS_TORCH),PYTHONPATH="$(CURDIR):$(CURDIR)/.gpu-check" $(PYTHON),$(BIN)/python)
GPU_NEEDS = pytest hypothesis $(shell $(PYTHON) -c 'import tomllib; print(*map(repr, tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]))')

gpu-check: ## Test and time the torchaudio path, on a GPU if there is one
	$(MAKE) $(if $(HAS_TORCH),.gpu-check/.ready,$(VENV)/.has-dev)
	$(GPU_PYTHON) -m pytest tests/audio/test_resampling.py tests/workers/test_torch_path.py
	$(GPU_PYTHON) -m benchmarks.gpu

.gpu-check/.ready: pyproject.toml
	$(PYTHON) -m pip install --quiet --upgrade --target .gpu-check $(if $(wildcard wheels),--no-index --find-links wheels) $(GPU_NEEDS)
	@touch $@

wheels: ## Download what gpu-check needs beside torch, to carry to a machine with no network
	$(PYTHON) -m pip download --quiet --dest wheels $(GPU_NEEDS)

fuzz: $(VENV)/.has-dev ## Fuzz the container checks, lists and config for ten minutes
	$(BIN)/python -m tests.fuzzing 600

docker-build: ## Build the image: [TARGET=gpu|speech] [BASE=image]
	$(PYTHON) docker/run.py build --target $(or $(TARGET),cpu) $(if $(BASE),--base $(BASE))

docker-normalize: $(VENV)/.has-cpu ## Run CONFIG in the image: [TARGET=gpu|speech] [ARGS=...]
	$(BIN)/python docker/run.py normalize --target $(or $(TARGET),cpu) "$$CONFIG" $(ARGS)

docker-test: $(VENV)/.has-cpu ## Build the CPU image and run the main job in it: [BASE=image]
	$(BIN)/python docker/check.py $(if $(BASE),--base $(BASE))

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("audionorm needs Python 3.11 or later. Pass PYTHON=python3.12, for example.")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.$(if $(filter-out cpu,$*),[$*])'
	@$(BIN)/python -m compileall -q audionorm
	@touch $@
