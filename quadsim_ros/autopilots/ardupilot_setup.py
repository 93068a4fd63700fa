"""ArduCopter's frames, the tick that it needs, and how to start it."""

from quadsim_ros.autopilots.airframes import Airframe, Motor, match_airframe
from quadsim_ros.errors import InputError
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin

NAME = "ArduPilot"
TICK = 0.001  # s
_LEAST_RATE = 1.8 * 400  # Hz: it does not arm unless the gyro outruns its loop by this much


def _frame(name: str, frame_class: int, frame_type: int, *motors: Motor) -> Airframe:
    return Airframe(name, motors, f"-P FRAME_CLASS={frame_class} -P FRAME_TYPE={frame_type}")


# From libraries/AP_Motors/AP_MotorsMatrix.cpp.
AIRFRAMES = (
    _frame("quad X", 1, 1, (45, "ccw"), (-135, "ccw"), (-45, "cw"), (135, "cw")),
    _frame("quad H", 1, 3, (45, "cw"), (-135, "cw"), (-45, "ccw"), (135, "ccw")),
    _frame("quad plus", 1, 0, (90, "ccw"), (-90, "ccw"), (0, "cw"), (180, "cw")),
    _frame(
        *("hexa X", 2, 1),
        *((90, "cw"), (-90, "ccw"), (-30, "cw"), (150, "ccw"), (30, "ccw"), (-150, "cw")),
    ),
    _frame(
        *("hexa plus", 2, 0),
        *((0, "cw"), (180, "ccw"), (-120, "cw"), (60, "ccw"), (-60, "ccw"), (120, "cw")),
    ),
    _frame(
        *("octa X", 3, 1),
        *((22.5, "cw"), (-157.5, "cw"), (67.5, "ccw"), (157.5, "ccw")),
        *((-22.5, "ccw"), (-112.5, "ccw"), (-67.5, "cw"), (112.5, "cw")),
    ),
    _frame(
        *("octa plus", 3, 0),
        *((0, "cw"), (180, "cw"), (45, "ccw"), (135, "ccw")),
        *((-45, "ccw"), (-135, "ccw"), (-90, "cw"), (90, "cw")),
    ),
    _frame(
        *("coaxial octa X", 4, 1),
        *((45, "ccw"), (-45, "cw"), (-135, "ccw"), (135, "cw")),
        *((-45, "ccw"), (45, "cw"), (135, "ccw"), (-135, "cw")),
    ),
)


def port_of(instance: int) -> int:
    """The UDP port to which that instance of ArduPilot sends its frames."""
    return 9002 + 10 * instance


def outputs_of(vehicle: Vehicle) -> list[int]:
    """For each rotor, the index of its output. Refuses a vehicle that matches no frame."""
    return match_airframe(vehicle, AIRFRAMES, NAME)[1]


def check_tick(tick: float) -> None:
    """Refuse a tick, in s, that is too long for ArduPilot to arm."""
    if tick * _LEAST_RATE > 1:
        raise InputError(
            f"simulator.tick: at {tick:g} s {NAME} does not arm, since it needs {_LEAST_RATE:g} "
            f"frames a second; allowed: up to {1 / _LEAST_RATE:.5f} s, and {TICK:g} s is usual"
        )


def instructions(vehicle: Vehicle, origin: Origin, instance: int, host: str) -> str:
    """Tell the user how to start ArduPilot for this vehicle, at this origin."""
    frame = match_airframe(vehicle, AIRFRAMES, NAME)[0]
    home = f"{origin.latitude_deg},{origin.longitude_deg},{origin.altitude},0"
    address = "THIS_MACHINE" if host == "0.0.0.0" else host
    return (
        f"In its checkout, run: Tools/autotest/sim_vehicle.py -v ArduCopter -f quad "
        f"--model JSON:{address} -I {instance} --custom-location={home} {frame.setup}"
    )
