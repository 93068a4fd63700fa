"""Flies one row of a sweep in this process."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from quadsim_ros.analysis.sweeps.criteria import FIGURES
from quadsim_ros.analysis.sweeps.job import Job, plan_flight
from quadsim_ros.analysis.sweeps.scripts import unpacked
from quadsim_ros.errors import HookError, InputError
from quadsim_ros.events import WARNING
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.result import Result
from quadsim_ros.simulation.setup.preflight import FlightPlan

MEASURED = ("outcome", *FIGURES, "events", "detail", "trace_sha256")
Row = dict[str, str]
_MOST_TOLD = 3


def fly_row(job: Job, row: int, kind: type[Flight] = Flight) -> tuple[Flight, Result]:
    """Fly a row from the job's own copies of the files. Messages name the user's paths."""
    with job.snapshot.in_use():
        plans = plan_flight(job.sweep.request(job.sweep.varied(row)))
    with _with_scripts(job, plans) as (plans, restore_paths):
        try:
            flight = kind(plans)
            result = flight.fly()
        except InputError as error:
            raise type(error)(restore_paths(str(error))) from None
    events = [replace(event, detail=restore_paths(event.detail)) for event in result.events]
    return flight, replace(result, events=events)


def measure(job: Job, row: int) -> Row:
    """Whatever goes wrong in a flight is its row."""
    try:
        return measured(fly_row(job, row)[1])
    except InputError as error:
        return unflown("error" if isinstance(error, HookError) else "refused", str(error))
    except Exception as error:
        return unflown("error", f"{type(error).__name__}: {error}")


def measured(result: Result) -> Row:
    """The columns of a flight's row, as text."""
    final = dict(zip(("final_x", "final_y", "final_z"), result.final_position, strict=True))
    figures = {name: (vars(result) | final)[name] for name in FIGURES}
    level = max([WARNING, *(event.level for event in result.events)])
    worst = [event for event in result.events if event.level == level][:_MOST_TOLD]
    return {
        "outcome": result.outcome,
        **{name: "" if value is None else repr(float(value)) for name, value in figures.items()},
        "events": " ".join(dict.fromkeys(event.kind for event in result.events)),
        "detail": "; ".join(map(str, worst)),
        "trace_sha256": result.trace_sha256,
    }


def unflown(outcome: str, detail: str) -> Row:
    """The row of a flight that has no result."""
    return dict.fromkeys(MEASURED, "") | {"outcome": outcome, "detail": detail}


@contextlib.contextmanager
def _with_scripts(
    job: Job, plans: dict[str, FlightPlan]
) -> Iterator[tuple[dict[str, FlightPlan], Callable[[str], str]]]:
    """Yields plans that run the copies, and a function that puts the user's paths in a message."""
    scripts = {path: job.scripts[path] for plan in plans.values() for path in plan.python_files}
    with unpacked(scripts, next(iter(plans.values())).settings.simulator.seed) as places:

        def restore_paths(message: str) -> str:
            for script, copy in places.items():
                message = message.replace(str(copy.parent), str(script.parent))
            return message

        yield {name: _moved(plan, places) for name, plan in plans.items()}, restore_paths


def _moved(plan: FlightPlan, places: dict[Path, Path]) -> FlightPlan:
    if script := plan.programme.script:
        plan = replace(plan, programme=replace(plan.programme, script=places[script]))
    if source := plan.controller:
        plan = replace(plan, controller=source._replace(path=places[source.path]))
    return plan
