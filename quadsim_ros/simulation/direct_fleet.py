"""A fleet without ROS. No vehicle pushes another, so each flies a stretch by itself."""

import time as wall_clock
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from quadsim_ros.events import Event
from quadsim_ros.kernel import Floats, nanoseconds
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.physics.plant import Plant
from quadsim_ros.simulation.collisions import Collisions
from quadsim_ros.simulation.direct import DirectFlight
from quadsim_ros.simulation.fleet_result import closed, combined, named
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.simulation.setup.fleet import awaited
from quadsim_ros.simulation.setup.preflight import FlightPlan

MakeFlight: TypeAlias = Callable[[FlightPlan], DirectFlight]
_STRETCH = 128  # ticks


class DirectFleet:
    def __init__(self, plans: dict[str, FlightPlan], make: MakeFlight = DirectFlight) -> None:
        self.flights = {name: make(plan) for name, plan in plans.items()}
        self._awaited = awaited(plans)
        self._tick = nanoseconds(next(iter(plans.values())).settings.simulator.tick)
        plants = {name: flight.plant for name, flight in self.flights.items()}
        self._collisions = Collisions(plants, self._tick)
        self._time, self.over = 0, False
        self.events: list[Event] = []
        self._told = dict.fromkeys(plans, 0)

    @property
    def _lead(self) -> DirectFlight:
        """The first that still flies."""
        return min(self.flights.values(), key=lambda flight: flight.over)

    @property
    def plant(self) -> Plant:
        return self._lead.plant

    @property
    def state(self) -> str:
        return self._lead.state

    def start(self) -> None:
        for flight in self.flights.values():
            flight.start()
        self._started = wall_clock.perf_counter()

    def advance(self, until: int = NEVER) -> None:
        """Fly a stretch, up to `until` (ns) at most."""
        until = min(until, self._time + _STRETCH * self._tick)
        paths = {name: self._fly(name, until) for name in self._awaited}
        self.over = all(self.flights[name].over for name in self._awaited)
        ticks = max(map(len, paths.values()))
        for name in self.flights.keys() - paths.keys():
            paths[name] = self._fly(name, self._time + ticks * self._tick, last=self.over)
        positions = np.empty((ticks, len(paths), 3))
        for index, (name, flight) in enumerate(self.flights.items()):
            positions[:, index] = flight.scorecard.record["last_position"]  # where it has ended
            positions[: len(paths[name]), index] = paths[name]
        for name, event in self._collisions.watch(self._time, positions):
            self.flights[name].scorecard.add_events([event])
        self._time += ticks * self._tick
        for name, flight in self.flights.items():
            self.events += [named(name, event) for event in flight.events[self._told[name] :]]
            self._told[name] = len(flight.events)

    def result(self, cut_short: Outcome | None = None) -> Result:
        wall_time = wall_clock.perf_counter() - self._started
        return combined(
            {
                name: closed(
                    flight.result(None if flight.over else cut_short),
                    flight.scorecard.events,
                    wall_time,
                    name,
                )
                for name, flight in self.flights.items()
            }
        )

    def _fly(self, name: str, until: int, last: bool = False) -> Floats:
        flight, stretches = self.flights[name], [np.zeros((0, 3))]
        if last:
            flight.scorecard.record["ends_at"] = until - self._tick
        while not flight.over and flight.plant.time < until:
            stretches.append(flight.advance(until).copy())
        return np.concatenate(stretches)


def direct_flight(
    plans: dict[str, FlightPlan], make: MakeFlight = DirectFlight
) -> DirectFlight | DirectFleet:
    """By namespace, which is empty for a vehicle that flies alone."""
    return make(plans[""]) if "" in plans else DirectFleet(plans, make)
