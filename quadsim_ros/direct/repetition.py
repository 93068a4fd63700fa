"""Flies a flight again for its histories, so that one whose trace nobody reads pays nothing."""

import functools
from dataclasses import replace

from quadsim_ros.errors import InputError
from quadsim_ros.mission.script import Playback
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.flown_vehicle import FlownVehicle
from quadsim_ros.simulation.history import History, keep_histories
from quadsim_ros.simulation.setup.fleet import has_estimator
from quadsim_ros.simulation.setup.preflight import FlightPlan
from quadsim_ros.simulation.warm_up import prepare_kernels


def can_repeat(plans: dict[str, FlightPlan]) -> bool:
    """Whether they can be flown again, to the bit, without running anything of the user's."""
    return not any(plan.controller is not None or plan.firmware for plan in plans.values())


def plans_to_repeat(flight: Flight) -> dict[str, FlightPlan]:
    """Call it before the flight. In these, a Python mission's commands are played back."""
    plans = {}
    for name, vehicle in flight.vehicles.items():
        programme = vehicle.plan.programme
        if isinstance(vehicle, FlownVehicle) and (script := vehicle.mission.script):
            script.commands = []
            step = functools.partial(Playback, script.commands)
            programme = replace(programme, function=step, offset=(0.0, 0.0))
        plans[name] = replace(vehicle.plan, programme=programme)
    return plans


def repeat(plans: dict[str, FlightPlan], histories: dict[str, History], trace_sha256: str) -> None:
    """Fill the histories of a flight that had this hash."""
    prepare_kernels(has_estimator(plans))
    flight = Flight(plans, is_logged=True)
    kept = keep_histories(flight)
    if flight.fly().trace_sha256 != trace_sha256:
        raise InputError(
            "the rest of this trace comes from flying it again, which now gives another flight: "
            "it is from another machine or release"
        )
    for name, history in histories.items():
        history.series, history.fill = kept[name].series, None
