"""The processes of a fleet: each vehicle's stack, with the nodes of one kind sharing a process."""

import json
import sys
from dataclasses import replace
from typing import Any

from quadsim_ros.runtime.fleet import awaited, grouped, plan_fleet
from quadsim_ros.runtime.outputs import check_outputs
from quadsim_ros.runtime.preflight import FlightPlan, preflight
from quadsim_ros.runtime.request import Request
from quadsim_ros.runtime.wiring import (
    ROSBAG2,
    Member,
    Stack,
    wire,
    wire_vehicle,
    with_viewers,
    without_autopilot,
)
from quadsim_ros.specs.errors import InputError, install_hint
from quadsim_ros.specs.parameters import parameter_values
from quadsim_ros.specs.settings import Settings

# The rest wait on a socket or a joystick, and keep a process each.
_SHARING = ("simulator", "controller", "mission", "estimator", "recorder")


def wire_request(request: Request, *, simulator_only: bool = False, rviz: bool = False) -> Stack:
    """One vehicle or many. Check every input, then list the processes, the simulator first."""
    whole = request.settings()
    plans = plan_fleet(request, _plan_simulator if simulator_only else preflight)
    if not plans:
        return wire(whole, request.namespace, simulator_only=simulator_only, rviz=rviz)
    check_outputs(whole)
    root = Member("fleet", parameter_values(whole.simulator) | {"awaited": awaited(plans)})
    processes = {"simulator": [_lodger(root, request.namespace)]}
    others, notices, scripted = [], {}, set()
    for namespace, plan in plans.items():
        recorded = replace(plan, settings=replace(plan.settings, recorder=whole.recorder))
        stack = wire_vehicle(recorded, namespace, simulator_only)
        notices[namespace] = stack.notices
        for member in stack.members:
            name = member.name if member.name in _SHARING else f"{member.name} of {namespace}"
            if member.name == ROSBAG2:
                raise InputError(f"record: for a fleet, {install_hint('rosbags', 'bags')}")
            if member.command:
                others.append(replace(member, name=name))
            else:
                processes.setdefault(name, []).append(_lodger(member, namespace))
                scripted |= set() if member.is_all_ours else {name}
    group = (sys.executable, "-m", "quadsim_ros.nodes.group")
    members = [
        Member(name, command=(*group, *lodgers), is_all_ours=name not in scripted)
        for name, lodgers in processes.items()
    ]
    stack = Stack(request.namespace, members + others, grouped(notices))
    return with_viewers(stack, whole, next(iter(plans)), rviz)


def _plan_simulator(settings: Settings) -> FlightPlan:
    return preflight(without_autopilot(settings))


def _lodger(member: Member, namespace: str) -> str:
    described: dict[str, Any] = {"name": member.name, "namespace": namespace}
    return json.dumps(
        described | {"parameters": member.parameters, "remappings": member.remappings}
    )
