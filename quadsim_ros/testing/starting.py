"""Starts a stack for a test, or finds one that a launch has started."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.specs.parameters import clean_namespace
from quadsim_ros.stack.distribution import localhost_setting
from quadsim_ros.stack.domains import claim_domain
from quadsim_ros.testing.programs import Programs, fly_command
from quadsim_ros.testing.running_stack import RunningStack


class running:  # noqa: N801  it is used as a function is
    """A context manager for a RunningStack on a free ROS domain. It starts paused.

    It takes the launch files' arguments; `world`, `mission` and `vehicle` may also be mappings with
    a file's keys. `parameters` has any others, as {"simulator.tick": 0.002}. `nodes` are the
    commands of your own programs, as lists. Inside the block ROS_DOMAIN_ID is the stack's.
    """

    def __init__(self, *, nodes: Sequence[Sequence[Any]] = (), **launch_arguments: Any) -> None:
        if any(isinstance(node, str | os.PathLike) for node in nodes):
            raise InputError(
                'nodes: give each command as a list, as in [["python3", "my_node.py"]]'
            )
        self._nodes, self._arguments = nodes, launch_arguments

    def __enter__(self) -> RunningStack:
        self._entered = self._started()
        return self._entered.__enter__()

    def __exit__(self, *error: Any) -> None:
        self._entered.__exit__(None, None, None)

    def fixture(self, scope: Any = "module") -> Any:
        """As a pytest fixture, which has the name that you assign it to."""
        import pytest

        def fixture() -> Iterator[RunningStack]:
            with self._started() as stack:
                yield stack

        return pytest.fixture(scope=scope)(fixture)

    @contextlib.contextmanager
    def _started(self) -> Iterator[RunningStack]:
        with contextlib.ExitStack() as ending:
            folder = Path(ending.enter_context(tempfile.TemporaryDirectory(prefix="quadsim-test-")))
            command = fly_command(self._arguments, folder)
            domain, lock = claim_domain()
            ending.enter_context(lock)
            name, value = localhost_setting().split("=")
            ending.enter_context(_environment({"ROS_DOMAIN_ID": str(domain), name: value}))
            programs = Programs(folder)
            ending.callback(programs.stop)
            programs.start(command)
            for node in self._nodes:
                programs.start(node)
            namespace = clean_namespace(self._arguments.get("namespace") or "")
            yield ending.enter_context(contextlib.closing(RunningStack(namespace, programs)))


@contextlib.contextmanager
def attached(namespace: str = "") -> Iterator[RunningStack]:
    """A RunningStack for the one that runs in this ROS domain, as under launch_testing.

    It is paused from then on. Start it with `simulator.start_paused`, so that it cannot end first.
    """
    with tempfile.TemporaryDirectory(prefix="quadsim-test-") as folder:
        programs = Programs(Path(folder), has_stack=False)
        with contextlib.closing(RunningStack(clean_namespace(namespace), programs)) as stack:
            try:
                yield stack
            finally:
                programs.stop()


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
