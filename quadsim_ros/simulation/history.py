"""What a flight can tell of each tick besides its motion, kept in memory."""

import itertools
import math
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.control.reference import REFERENCE
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.simulation.direct_vehicle import DirectVehicle
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.stretch import Stretch

# By name: the type of a row, and the rows' bytes, which grow in place.
Series: TypeAlias = dict[str, tuple[Any, bytearray]]


class History:
    """One vehicle's series by name, each with a row per tick, or per sample of `telemetry.*`.

    It holds nothing of the user's Python, so it can be pickled.
    """

    def __init__(self, vehicle: DirectVehicle) -> None:
        self.settings, self.scene = vehicle.plan.settings, vehicle.plan.scene
        self._statuses, self.has_estimate = vehicle.statuses, vehicle.has_estimate
        self.series: Series = {}
        self.fill: Callable[[], Series] | None = None  # gives them, if the flight was not logged

    def __getitem__(self, name: str) -> NDArray[Any]:
        if self.fill:
            self.series, self.fill = self.fill(), None
        row, data = self.series[name]
        return np.frombuffer(data, row)

    @property
    def states(self) -> list[tuple[int, str]]:
        """The mission's, each with the time in ns at which it began."""
        timed = ((time, status.state) for time, status in self._statuses)
        return [next(same) for _, same in itertools.groupby(timed, key=itemgetter(1))]

    def add(self, stretch: Stretch, until: int) -> None:
        """Keep the ticks of a stretch that lie before a time, in ns."""
        count = int(np.searchsorted(stretch.times, until))
        ticks, states, commands = stretch.ticks, stretch.states, stretch.commands
        rotors, imu = len(self.scene.true_vehicle.rotors), ticks["samples"]["imu"]
        is_sent = imu["fresh"][:, None]
        series = {
            "commands": commands["values"][:, :rotors],
            "is_throttle": commands["throttle"],
            "wind": states["wind"]["velocity"],
            "imu.gyro": np.where(is_sent, imu["rates"], math.nan),
            "imu.accelerometer": np.where(is_sent, imu["specific_force"], math.nan),
        }
        for name in ("voltage", "current", "charge", "energy"):
            series[f"battery.{name}"] = states["battery"][name]
        for name in set(REFERENCE.names or ()) - {"position"}:  # which the trace has
            series[f"setpoint.{name}"] = ticks["setpoint"][name]
        if self.has_estimate:
            for name in ("position", "orientation", "velocity_body", "rates"):
                series[f"estimate.{name}"] = ticks["estimate"]["odometry"][name]
            series["estimate.variance"] = ticks["estimate"]["pose_covariance"][:, :15:7]
        for name, values in series.items():
            self._extend(name, values[:count])

        rows = stretch.telemetry_rows
        rows = rows[rows < count]
        readings, escs = stretch.readings(rows), states["escs"][:, :rotors]
        for name, values in (
            ("time", stretch.times[rows] / NANOSECONDS),
            ("speeds", readings["rotors"]["speeds"][:, :rotors]),
            ("thrusts", readings["thrusts"][:, :rotors]),
            ("currents", escs["current"][rows]),
            ("temperatures", escs["temperature_c"][rows]),
        ):
            self._extend(f"telemetry.{name}", values)

    def _extend(self, name: str, rows: NDArray[Any]) -> None:
        if name not in self.series:
            self.series[name] = np.dtype((rows.dtype, rows.shape[1:])), bytearray()
        self.series[name][1].extend(rows.tobytes())


def keep_histories(flight: Flight, until: int = NEVER) -> dict[str, History]:
    """Each vehicle's, by namespace. A flight that is logged fills them, up to `until` ns."""
    vehicles = flight.vehicles
    histories = {name: History(vehicle) for name, vehicle in vehicles.items()}

    def keep(stretches: Mapping[str, Stretch]) -> None:
        for name, stretch in stretches.items():
            end = min(until, vehicles[name].scored_until)
            if not len(stretch.times) or stretch.times[0] < end:
                histories[name].add(stretch, end)

    flight.listeners.append(keep)
    return histories
