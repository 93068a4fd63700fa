"""Fly a mission: as nodes on the ROS graph, or direct."""

import argparse
import contextlib
import json
import sys
from typing import Any

from quadsim_ros.analysis.page import require_plotly
from quadsim_ros.analysis.report.page_file import flight_name, new_page
from quadsim_ros.cli.display import print_summary
from quadsim_ros.cli.fly_direct import fly_direct
from quadsim_ros.cli.fly_over_ros import fly_and_report, fly_over_ros
from quadsim_ros.errors import InputError
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import (
    ARGUMENTS,
    argument_layers,
    assignment_layer,
    clean_namespace,
    describe_argument,
)
from quadsim_ros.stack.signals import StopRequest

_VALUE_NAMES = {
    "vehicle": "V",
    "world": "W",
    "speed": "X|max",
    "seed": "N",
    "duration": "S",
    "autopilot": "A",
    "firmware": "PATH",
    "firmware_parameters": "FILE",
    "controller": "FILE.py:NAME",
    "control_period": "S",
    "feedback": "TOPIC",
    "vehicles": "N|FILE",
    "record": "DIR",
    "summary": "FILE",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of `quadsim fly`."""
    add = parser.add_argument
    add("mission", nargs="?", metavar="MISSION", help=describe_argument("mission"))
    for name, value_name in _VALUE_NAMES.items():
        add(f"--{name.replace('_', '-')}", metavar=value_name, help=describe_argument(name))
    add("--lockstep", action=argparse.BooleanOptionalAction, help=describe_argument("lockstep"))
    add("--params", metavar="FILE", help="a YAML file of parameters")
    add("--set", metavar="NODE.PARAM=VALUE", action="append", default=[], help="any parameter")
    add("--namespace", metavar="NS", default="", help="the namespace of every node")
    add("--estimator", action="store_true", default=None, help=describe_argument("estimator"))
    add("--pilot", action="store_true", default=None, help="fly with a joystick")
    add("--deck", action="store_true", default=None, help=describe_argument("deck"))
    add("--rviz", action="store_true", help="open RViz, where it is installed")
    add("--direct", action="store_true", help="one process, no ROS, full speed unless --speed")
    add("--report", action="store_true", help="write the flight's report to a new HTML file")
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")


def run(options: argparse.Namespace, stop: StopRequest) -> int:
    """Fly, print the summary, and return the exit status."""
    namespace = clean_namespace(options.namespace)
    layers = [assignment_layer(assignment) for assignment in options.set]
    for name in ARGUMENTS:
        layers += argument_layers({name: getattr(options, name)}, f"--{name.replace('_', '-')}")
    request = Request(options.params, layers, namespace)
    settings = request.settings()
    if options.direct and (options.rviz or options.deck):
        viewer = "--rviz" if options.rviz else "--deck"
        raise InputError(f"{viewer} shows ROS topics, so it cannot go with --direct")
    page = flight_name(settings) if options.report else None
    if page:
        require_plotly()
        check_new_path("--report", str(new_page(page)))
    summary: dict[str, Any] | None
    if options.direct:
        speed = settings.simulator.real_time_factor if options.speed else 0.0
        # The user's Python may print, and --json promises nothing else on standard output.
        with contextlib.redirect_stdout(sys.stderr if options.json else sys.stdout):
            summary, status = fly_direct(request, speed, page, stop)
    elif page:
        summary, status = fly_and_report(request, options.rviz, page, stop)
    else:
        summary, status = fly_over_ros(request, options.rviz, stop)
    if summary and options.json:
        print(json.dumps(summary))
    elif summary:
        print_summary(summary)
    return status
