"""Turns the wiring into launch actions. Both launch files are made here."""

import asyncio
import contextlib
import difflib
import os
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueCoroutine,
    OpaqueFunction,
    Shutdown,
)
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.utilities import prefix_namespace

from quadsim_ros.runtime.compilation import prepare_kernels
from quadsim_ros.runtime.fleet_wiring import wire_request
from quadsim_ros.runtime.heartbeat import Vigil
from quadsim_ros.runtime.noticeboard import Noticeboard
from quadsim_ros.runtime.processes import write_parameters
from quadsim_ros.runtime.request import Request
from quadsim_ros.runtime.signals import EXIT_FAILED
from quadsim_ros.runtime.wiring import Member
from quadsim_ros.specs.document import Entry
from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.parameters import (
    ARGUMENTS,
    argument_layers,
    clean_namespace,
    describe_argument,
)
from quadsim_ros.specs.schema import Rule, convert

_FULL_STACK_ONLY = ("mission", "autopilot", "pilot")


class StackError(RuntimeError):
    """An exception is the one way to make `ros2 launch` exit with a status other than 0."""


def launch_description(*, simulator_only: bool) -> LaunchDescription:
    names = [name for name in ARGUMENTS if not (simulator_only and name in _FULL_STACK_ONLY)]
    descriptions = {name: describe_argument(name) for name in names} | {
        "params_file": "a YAML file of parameters, laid over config/quadsim.yaml",
        "namespace": "the namespace of every node",
        "rviz": "true opens RViz; closing it leaves the flight running",
    }

    def start(context: Any) -> list[Any]:
        given = context.launch_configurations
        try:
            # launch_ros applies a PushRosNamespace to nodes alone, and a fleet is no Node.
            pushed = prefix_namespace(given.get("ros_namespace"), given["namespace"] or None)
            namespace = clean_namespace(pushed or "")
            layers = argument_layers({name: given[name] for name in names}, "{}:=")
            request = Request(given["params_file"], layers, namespace)
            rviz = convert(bool, Rule(""), Entry(given["rviz"] or "false", "rviz:="), "")
            stack = wire_request(request, simulator_only=simulator_only, rviz=rviz)
        except InputError as error:
            raise StackError(str(error)) from None
        prepare_kernels(stack.has_estimator)
        watcher = _Watcher(request.settings().simulator.stall_timeout)
        actions = [watcher.action_for(member, namespace) for member in stack.members]
        actions.append(OpaqueCoroutine(coroutine=watcher.keep_vigil))
        notices = _typos(given, descriptions) + stack.notices
        return [LogInfo(msg=notice) for notice in notices] + actions

    # An empty default lets the parameter files speak.
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in descriptions.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _typos(given: Iterable[str], known: Collection[str]) -> list[str]:
    """Launch takes any name without a word. It may be an including file's, so it is not refused."""
    return [
        f"{name}:= is ignored; did you mean {nearest}:=?"
        for name in given
        if name not in known
        for nearest in difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8)
    ]


class _Watcher:
    """Ends the launch when an essential process ends, or hangs."""

    def __init__(self, patience: float) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="quadsim-")
        self._board = Noticeboard(Path(self._folder.name), os.getpid())
        self._flight_is_over = False
        self._vigil = Vigil(self._board.folder, patience)

    async def keep_vigil(self, context: Any) -> None:
        with contextlib.suppress(asyncio.CancelledError):  # as the launch shuts down
            while not self._vigil.problem:
                await asyncio.sleep(0.25)
                for warning in self._vigil.look():
                    get_logger("quadsim").warning(warning)
            raise StackError(self._vigil.problem)

    def action_for(self, member: Member, namespace: str) -> Any:
        def on_exit(event: Any, context: Any) -> list[Any]:
            if self._flight_is_over and member.essential and event.returncode == EXIT_FAILED:
                raise StackError(f"node {member.name} did not end cleanly")  # as on a full disk
            if context.is_shutdown or not member.essential:
                return []
            status, problem = self._board.verdict(member.name, event.returncode)
            if status:
                raise StackError(problem)
            self._flight_is_over = True
            return [Shutdown(reason="the flight is over")]

        watched = self._vigil.watch(member.name) if member.is_watched else {}
        environment = self._board.environment | watched
        common = {"output": "screen", "additional_env": environment, "on_exit": on_exit}
        if member.command:
            return ExecuteProcess(
                cmd=list(member.command), name=member.name.replace("/", "_"), **common
            )
        return Node(
            package="quadsim_ros",
            executable=member.name,
            namespace=f"/{namespace}",
            # The file that launch_ros would write lets rcl read record:=1e3 as a number.
            parameters=[write_parameters(member, self._board.folder)],
            remappings=list(member.remappings.items()),
            **common,
        )
