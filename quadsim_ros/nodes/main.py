"""Starts a node as a process, and ends it quietly."""

import functools
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from quadsim_ros.runtime.noticeboard import Noticeboard
from quadsim_ros.runtime.signals import EXIT_BAD_INPUT, EXIT_FAILED, StopRequest
from quadsim_ros.specs.errors import InputError
from quadsim_ros.specs.notices import ignore, notices_to

_CLOSING_PATIENCE = 4  # s; under the 5 s after which `ros2 launch` escalates


def _make(name: str) -> Any:
    module = importlib.import_module(f"quadsim_ros.nodes.{name}")
    return getattr(module, f"{name.title()}Node")()


def _make_together(members: Sequence[dict[str, Any]]) -> list[Any]:
    from rclpy.parameter import Parameter

    from quadsim_ros.nodes.base import LODGING, Lodging

    nodes, commons = [], dict[Any, Any]()
    for member in members:
        rules = [part for pair in member["remappings"].items() for part in ("-r", ":=".join(pair))]
        options = {
            "namespace": f"/{member['namespace']}",
            "parameter_overrides": [Parameter(n, value=v) for n, v in member["parameters"].items()],
            "cli_args": ["--ros-args", *rules],
        }
        LODGING.set(Lodging(options, commons, len(members)))
        nodes.append(_make(member["name"]))
    return nodes


def run(name: str, members: Sequence[dict[str, Any]] = ()) -> int:
    # A signal is how a stack tells its nodes to end, so for them it is no failure.
    stop = StopRequest(quiet_status=True)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as they start

    gc.disable()  # start-up makes a million objects that all stay

    import rclpy
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    from quadsim_ros.nodes import middleware

    middleware.configure(name)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    log = get_logger(name).warning
    try:
        # The starter of a stack has read the same files, and given their notices.
        with notices_to(log if Noticeboard.inherited() is None else ignore):
            nodes = _make_together(members) if members else [_make(name)]
        stop.defer()
        with notices_to(ignore if name == "recorder" else log):  # it would repeat them
            status: int = nodes[0].run(stop, nodes[1:])
        if status == 0:  # its work is done, and the middleware may hang as it closes
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_CLOSING_PATIENCE)
        for node in nodes:
            node.destroy_node()
    except (InputError, OSError) as error:
        print(f"[{name}] {error}", file=sys.stderr)
        status = EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILED
    finally:
        stop.ignore_further()
        rclpy.try_shutdown()
    return status


simulator = functools.partial(run, "simulator")
controller = functools.partial(run, "controller")
mission = functools.partial(run, "mission")
estimator = functools.partial(run, "estimator")
pilot = functools.partial(run, "pilot")
betaflight = functools.partial(run, "betaflight")
deck = functools.partial(run, "deck")
recorder = functools.partial(run, "recorder")
px4 = functools.partial(run, "px4")
ardupilot = functools.partial(run, "ardupilot")
