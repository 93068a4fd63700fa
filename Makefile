# Each target sets up what it needs. ARGS passes options: make fly ARGS="hover --speed 2"
# Where no ROS 2 is sourced, ROS=jazzy takes Jazzy's wheels instead of Kilted's.
PYTHON ?= python3
ROS =
WITH = @QUADSIM_WHEELS=$(ROS) $(PYTHON) tools/environment.py
# Beside a sourced ROS 2 the system's pytest plugins are in sight, and they are for an older pytest.
PLUGINS = --disable-plugin-autoload -p xdist -p timeout -p hypothesispytest

.PHONY: fly test lint bench

fly:
	$(WITH) all -m quadsim_ros fly --set deck.enabled=true --set deck.open_browser=true $(ARGS)

test:
	$(WITH) dev -m pytest $(PLUGINS) --numprocesses=auto --dist=loadfile --no-loadscope-reorder $(ARGS)

lint:
	$(WITH) dev -m ruff check .
	$(WITH) dev -m ruff format --check .
	$(WITH) dev -m mypy
	$(WITH) dev -c 'from importlinter.cli import lint_imports_command as run; run()'

bench:
	$(WITH) bench -m benchmarks $(ARGS)
