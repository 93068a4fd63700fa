"""PX4's motor order, the tick that it needs, and how to start it."""

import contextlib
import math

import numpy as np

from quadsim_ros.autopilots.airframes import Airframe, match_airframe
from quadsim_ros.autopilots.frames import to_frd
from quadsim_ros.errors import InputError
from quadsim_ros.maths.vectors import UP, clamp, vector
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.specs.vehicle import Vehicle

NAME = "PX4"
TICK = 0.004  # s
_MOST_ROTORS = 12
_FIRST_MOTOR = 101  # among the functions that an output can have
_IRIS = Airframe("quad X", ((45, "ccw"), (-135, "ccw"), (-45, "cw"), (135, "cw")))


def port_of(instance: int) -> int:
    """The TCP port to which that instance of PX4 connects."""
    return 4560 + instance


def outputs_of(vehicle: Vehicle) -> list[int]:
    """Each rotor's output: as on PX4's Iris for an X of four, or else in the vehicle's order."""
    count = len(vehicle.rotors)
    if count > _MOST_ROTORS:
        raise InputError(
            f"vehicle {vehicle.name}: PX4 has no frame with {count} rotors; "
            f"allowed: up to {_MOST_ROTORS}"
        )
    if np.linalg.matrix_rank(vehicle.effectiveness) < 4:
        raise InputError(
            f"vehicle {vehicle.name}: PX4 has no frame for its {count} rotors, which cannot set "
            "thrust, roll, pitch and yaw apart; it takes four or more, with both spins"
        )
    return _iris_outputs(vehicle) or list(range(count))


def check_tick(tick: float) -> None:
    """Refuse any tick, in s, but the one that PX4's simulation runs on."""
    if tick != TICK:
        raise InputError(
            f"simulator.tick: {tick:g} s does not suit PX4, whose simulation runs its loops on "
            f"{1 / TICK:g} samples a second; allowed: {TICK:g} s"
        )


def parameters(vehicle: Vehicle, gravity: float) -> dict[str, float]:
    """The PX4 parameters in which the vehicle differs from what `none_iris` assumes."""
    hover = math.sqrt(vehicle.mass * gravity / max(vehicle.full_thrust, 1e-9))
    values = {
        "MPC_THR_HOVER": round(clamp(hover, 0.1, 0.8), 2),
        "EKF2_GPS_DELAY": round(vehicle.sensors.effective(Gnss).latency * 1000),
    }
    if _iris_outputs(vehicle):
        return values
    values["CA_ROTOR_COUNT"] = len(vehicle.rotors)
    for index, rotor in enumerate(vehicle.rotors):
        forward, right, down = to_frd(rotor.position)
        geometry = {"PX": forward, "PY": right, "KM": rotor.handedness * rotor.km}
        if (axis := vector(rotor.direction)) != UP:
            geometry |= dict(zip(("PZ", "AX", "AY", "AZ"), (down, *to_frd(axis)), strict=True))
        values |= {f"CA_ROTOR{index}_{name}": value for name, value in geometry.items()}
        values[f"PWM_MAIN_FUNC{index + 1}"] = _FIRST_MOTOR + index
    return values


def instructions(vehicle: Vehicle, gravity: float, instance: int, host: str) -> str:
    """Tell the user how to start PX4, and which parameters to set for this vehicle."""
    command = "make px4_sitl none_iris"
    if instance:
        command = f"PX4_SYS_AUTOSTART=10016 build/px4_sitl_default/bin/px4 -i {instance}"
    if host != "127.0.0.1":
        command = f"PX4_SIM_HOST_ADDR={'THIS_MACHINE' if host == '0.0.0.0' else host} {command}"
    lines = [f"In its checkout, run: {command}"]
    lines += ["The first time with this vehicle, enter these at its prompt, and start it again:"]
    lines += [f"param set {k} {v + 0.0:.4g}" for k, v in parameters(vehicle, gravity).items()]
    return "\n".join([*lines, "param save"])


def _iris_outputs(vehicle: Vehicle) -> list[int] | None:
    with contextlib.suppress(InputError):
        return match_airframe(vehicle, [_IRIS], NAME)[1]
    return None
