PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
SEED ?= 1
MINUTES ?= 30

.PHONY: demo test thorough bench soak quick manifests reference lint format clean

demo: .venv/.synced ## Play the two-team story on an embedded cluster
	$(BIN)/roadstead demo

# Tests start Roadstead hundreds of times, often as a user who cannot write bytecode here, so it is compiled first.
test: lint ## The checks and the tests
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

thorough: ## The same, with the long variants and more random histories
	ROADSTEAD_EXAMPLES=200 $(MAKE) test ARGS=--thorough

bench: .venv/.synced ## The benchmarks; choose with ARGS, as in ARGS="drain jobs"
	$(BIN)/python -m bench $(ARGS)

soak: .venv/.synced ## The fault test at length; choose as in SEED=7 MINUTES=2
	$(BIN)/python -m tests.soak --seed $(SEED) --minutes $(MINUTES)

manifests: .venv/.synced ## Write deploy/kustomize and deploy/chart anew
	$(BIN)/python deploy/generate.py

reference: .venv/.synced ## Write docs/reference anew
	$(BIN)/python docs/generate.py

quick: .venv/.synced ## Only the tests that need no control plane
	$(BIN)/pytest -m "not cluster"

lint: .venv/.synced
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.synced
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf .venv .tools dist

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check "uv>=0.8"

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --compile-bytecode --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	touch $@
