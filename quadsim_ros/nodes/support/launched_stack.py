"""A stack's processes under `ros2 launch`: it starts them, watches them and ends them."""

import asyncio
import contextlib
import functools
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from launch import Event, EventHandler
from launch.actions import ExecuteProcess, OpaqueCoroutine, OpaqueFunction
from launch.event_handlers import OnShutdown
from launch.events import Shutdown, matches_action
from launch.events.process import ShutdownProcess
from launch.logging import get_logger

from quadsim_ros.stack.processes import command_for
from quadsim_ros.stack.signals import EXIT_FAILED
from quadsim_ros.stack.status_folder import ENDED_BY_ALARM, SLOW_TO_CLOSE, StatusFolder
from quadsim_ros.stack.watchdog import Watchdog
from quadsim_ros.stack.wiring import Member, Stack, package_program

_KEY = "quadsim_stacks"
# SIGINT gives a traceback while Python starts. A node takes it again as soon as it can.
_IGNORING_SIGINT = ("/bin/sh", "-c", 'trap "" INT; exec "$0" "$@"')


class StackError(RuntimeError):
    """An exception is the one way to make `ros2 launch` exit with a status other than 0."""


def stacks_of(context: Any) -> list["LaunchedStack"]:
    """Those that this launch has started so far."""
    if _KEY not in context.get_locals_as_dict():
        context.extend_globals({_KEY: []})
    stacks: list[LaunchedStack] = context.get_locals_as_dict()[_KEY]
    return stacks


class LaunchedStack:
    """It ends when an essential process ends, or hangs."""

    def __init__(
        self, stack: Stack, patience: float, shutdown: bool, on_exit: Sequence[Any]
    ) -> None:
        """With `shutdown` the launch ends too, once no stack is running."""
        self.namespace, self.shutdown, self.is_running = stack.namespace, shutdown, True
        self.clock: tuple[int, str] | None = None  # the one that it publishes
        self._folder = tempfile.TemporaryDirectory(prefix="quadsim-")
        self._status_folder = StatusFolder(Path(self._folder.name), os.getpid())
        self._watchdog = Watchdog(self._status_folder.folder, patience)
        self._processes = [self._process_for(member) for member in stack.members]
        self._alive, self._on_exit = len(self._processes), on_exit
        self._has_failed = self._has_completed = False

    def start(self, context: Any) -> list[Any]:
        """Register the stack with the launch. Returns the actions that start and watch it."""
        stacks_of(context).append(self)
        context.register_event_handler(
            OnShutdown(on_shutdown=lambda *_: self._status_folder.announce_end())
        )
        return [*self._processes, OpaqueCoroutine(coroutine=self._watch)]

    def _process_for(self, member: Member) -> Any:
        """Not launch_ros's Node, to which every SetParameter of the launch would be added."""
        watched = self._watchdog.watch(member.name) if member.is_watched else {}
        program = package_program("quadsim_ros", member.name)
        command = command_for(member, self.namespace, self._status_folder.folder, program)
        is_ours = not member.command or command[0] == sys.executable
        return ExecuteProcess(
            cmd=[*_IGNORING_SIGINT, *command] if is_ours else command,
            name=member.name.replace("/", "_"),
            output="screen",
            additional_env=self._status_folder.environment | watched,
            on_exit=functools.partial(self._on_process_exit, member),
        )

    async def _watch(self, context: Any) -> None:
        with contextlib.suppress(asyncio.CancelledError):  # as the launch shuts down
            while self.is_running:
                for warning in self._watchdog.look():
                    get_logger("quadsim").warning(warning)
                if self._watchdog.problem:
                    self._end(context, self._watchdog.problem)
                await asyncio.sleep(0.25)

    def _on_process_exit(self, member: Member, event: Any, context: Any) -> list[Any]:
        self._alive -= 1
        if event.returncode == ENDED_BY_ALARM:
            get_logger("quadsim").warning(f"node {member.name} {SLOW_TO_CLOSE}")
        status = self._status_folder.status_of(event.pid, event.returncode)
        if member.essential and self._has_completed and status == -signal.SIGKILL:
            self._fail(context, f"node {member.name} did not stop, so it was ended by force")
        elif member.essential and self._has_completed and status == EXIT_FAILED:
            self._fail(context, f"node {member.name} did not end cleanly")  # as on a full disk
        elif member.essential and self.is_running and not context.is_shutdown:
            self._end(context, self._status_folder.verdict(member.name, status)[1])
        return [] if self._alive or context.is_shutdown else list(self._on_exit)

    def _end(self, context: Any, problem: str) -> None:
        self.is_running, self._has_completed = False, not problem
        self._status_folder.announce_end()
        stacks = stacks_of(context)
        is_last = not any(stack.is_running for stack in stacks)
        ends_launch = is_last and any(stack.shutdown for stack in stacks)
        if problem:
            self._fail(context, problem, say_now=not ends_launch)
        if ends_launch:
            context.emit_event_sync(Shutdown(reason=problem or "the flight is over"))
            return
        for process in self._processes:
            context.emit_event_sync(ShutdownProcess(process_matcher=matches_action(process)))

    def _fail(self, context: Any, problem: str, say_now: bool = True) -> None:
        """The exception would end the user's processes too, so it waits for the launch's end.

        It gets an event of its own, since the handlers that come after it would not run.
        """
        if len(stacks_of(context)) > 1:
            problem = f"/{self.namespace}: {problem}"
        if say_now:
            get_logger("quadsim").error(problem)
        if self._has_failed:
            return
        self._has_failed, failure = True, Event()

        def raise_error(context: Any) -> None:
            raise StackError(problem)

        context.register_event_handler(
            EventHandler(
                matcher=lambda event: event is failure,
                entities=OpaqueFunction(function=raise_error),
                handle_once=True,
            )
        )
        if context.is_shutdown:
            context.emit_event_sync(failure)
        else:
            emit = OnShutdown(on_shutdown=lambda event, context: context.emit_event_sync(failure))
            context.register_event_handler(emit)
