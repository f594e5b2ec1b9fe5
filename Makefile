# The version in .python-version, where it is installed.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
# One peer of the benchmarks, the lasso, needs NumPy 1 and so an older Python.
LASSO_PYTHON ?= python3.11
BIN = .venv/bin

.PHONY: demo test test-slow lint bench

# The recommended chain, and the pig paper's with a shorter search; IG-BBO-KNN on the colon set; `panel`.
demo: .venv/.installed
	$(BIN)/snpselect run configs/chain.yaml --out results/demo_chain
	$(BIN)/snpselect run configs/pig_recipe.yaml --set ga.population=12 --set ga.generations=5 --out results/demo_pig
	$(BIN)/snpselect run configs/colon_bbo.yaml --out results/demo_colon
	$(BIN)/snpselect run configs/panel.yaml --out results/demo_panel
	@echo "Plots (*.png) and report.html are in results/demo_chain, demo_pig, demo_colon and demo_panel."

test: .venv/.test
	$(BIN)/pytest -q -n 2 -m "not slow"

test-slow: .venv/.test
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers get environments of their own.
# ARGS="--only commands --sizes usual" narrows the run.
bench: .venv/.test .venv-peers/.installed .venv-selectors/.installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.installed
	$(BIN)/pip install -q -e ".[$*]"
	touch $@

.venv-peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install -q -r $<
	touch $@

.venv-selectors/.installed: benchmarks/peers/selectors.txt
	$(LASSO_PYTHON) -m venv .venv-selectors
	.venv-selectors/bin/pip install -q -r $<
	touch $@
