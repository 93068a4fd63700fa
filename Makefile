# Each target sets up what it needs. ARGS passes options: make fly ARGS="hover --speed 2"
# Where no ROS 2 is sourced, ROS=jazzy takes Jazzy's wheels instead of Kilted's.
PYTHON ?= python3
ROS =
WITH = @QUADSIM_WHEELS=$(ROS) $(PYTHON) tools/environment.py

.PHONY: fly test lint bench

fly:
	$(WITH) all -m quadsim_ros fly --set deck.enabled=true --set deck.open_browser=true $(ARGS)

test:
	$(WITH) dev -m pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder $(ARGS)

lint:
	$(WITH) dev -m ruff check .
	$(WITH) dev -m ruff format --check .
	$(WITH) dev -m mypy
	$(WITH) dev -c 'from importlinter.cli import lint_imports_command as run; run()'

bench:
	$(WITH) bench -m benchmarks $(ARGS)
