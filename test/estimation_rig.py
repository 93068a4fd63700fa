"""Direct flights on the estimate, with the filter's errors. Run it for docs/estimator.md."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from quadsim_ros import load_vehicle, load_world
from quadsim_ros.formats.document import wrap
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.specs.parameters import resolve_settings

STRIDE = 500_000_000


class Watched:
    """A flight on the estimate, with its errors and covariances every `stride` ns.

    `each_look` is then called with it too.
    """

    def __init__(
        self,
        mission="figure8",
        vehicle="x500",
        schedule=(),
        obstacles=(),
        estimator=None,
        stride=STRIDE,
        each_look=lambda flight: None,
        **parameters,
    ):
        prepare_kernels(estimator=True)
        given = {"simulator": parameters, "estimator": {"enabled": True} | (estimator or {})}
        world = load_world({"schedule": list(schedule), "obstacles": list(obstacles)})
        plan = preflight(resolve_settings(layers=[wrap(given, "test")]), mission, vehicle, world)
        flight = Flight({"": plan})
        self.vehicle, self.navigator = flight.lead, flight.lead.simulation.estimators.navigators[0]
        self.sensors = flight.lead.simulation.data.suites[0]
        self.body = self.vehicle.plant.state["body"]
        rows, until = [], stride
        with flight.started():
            while not flight.over:
                flight.advance(until)
                if self.vehicle.time >= until:
                    rows.append(self._look())
                    each_look(self)
                    until += stride
        errors, true, believed, self.covariance, self.gnss_error = map(
            np.array, zip(*rows, strict=True)
        )
        turns = Rotation.from_quat(true) * Rotation.from_quat(believed).inv()
        self.error = np.hstack([errors, turns.as_rotvec()])
        self.result = flight.result()
        self.kinds = [event.kind for event in self.result.events]

    def _look(self):
        state, body = self.navigator["state"], self.body
        error = [*(body["position"] - state["position"]), *(body["velocity"] - state["velocity"])]
        covariance = state["covariance"][:9, :9].copy()
        covariance[[3, 4, 5], [3, 4, 5]] += state["ripple"]["variance"]  # as it is published
        orientations = body["orientation"].copy(), state["orientation"].copy()
        return error, *orientations, covariance, self.sensors["gnss"]["error"].copy()

    @property
    def nees(self):
        scaled = np.linalg.solve(self.covariance, self.error[..., None])[..., 0]
        return np.sum(self.error * scaled, axis=1)

    @property
    def landed(self):
        plant = self.vehicle.plant.state
        return plant["contact"]["supported"] and not plant["contact"]["crashed"]

    @property
    def is_completed(self):
        return self.result.outcome == "completed" and self.landed

    def details(self, kind):
        return [event.detail for event in self.result.events if event.kind == kind]


def fault(time, sensor, mode, **more):
    return {"time": time, "fault": {"sensor": sensor, "mode": mode, **more}}


def rms(errors):
    return np.sqrt(np.mean(np.square(errors), axis=0))


def with_only(preset, **sensors):
    """The preset with its IMU, and no sensors but these."""
    absent = {name: {"present": False} for name in ("gnss", "magnetometer", "barometer", "range")}
    return load_vehicle(preset, {"sensors": absent | sensors})


def nees_and_band(flights, confidence):
    low, high = np.divide(chi2.interval(confidence, 9 * len(flights)), len(flights))
    return np.mean([flight.nees.mean() for flight in flights]), low, high


def is_consistent(flights, confidence=0.99):
    nees, low, high = nees_and_band(flights, confidence)
    return low <= nees <= high


if __name__ == "__main__":
    for label, vehicle in (
        ("x500, its own sensors", "x500"),
        ("crazyflie, mocap", with_only("crazyflie", mocap={})),
        ("crazyflie, vio", with_only("crazyflie", vio={})),
    ):
        flights = [Watched(vehicle=vehicle, seed=seed) for seed in range(100)]
        errors = rms(np.concatenate([flight.error for flight in flights]))
        tracking = [flight.result.tracking_rms for flight in flights]
        print(f"{label}: {sum(flight.is_completed for flight in flights)} completed and landed")
        print(f"  tracking RMS {rms(tracking):.4f} m, at worst {max(tracking):.4f} m")
        print("  position, m", errors[:3].round(5), "velocity, m/s", errors[3:6].round(4))
        print("  attitude, deg", np.degrees(errors[6:]).round(3))
        print("  NEES {:.2f}, 95 % band {:.2f} to {:.2f}".format(*nees_and_band(flights, 0.95)))
