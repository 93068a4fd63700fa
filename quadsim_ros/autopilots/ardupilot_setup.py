"""ArduCopter's frames, the tick that it needs, and how to start it."""

from quadsim_ros.autopilots.airframes import Airframe, Motor, match_airframe
from quadsim_ros.autopilots.tuning import Parameters, by_name, gain_shares, hover_thrust
from quadsim_ros.errors import InputError
from quadsim_ros.maths.vectors import clamp
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin

NAME = "ArduPilot"
TICK = 0.001  # s
_LEAST_RATE = 1.8 * 400  # Hz: it does not arm unless the gyro outruns its loop by this much
UNPACED = 1000  # its --speedup: the simulator sets the pace
_IDLE = 0.15  # of a rotor's top speed
_TILT_GAINS = {"P": 0.135, "I": 0.135, "D": 0.0036}  # its defaults
_RATE_GAINS = {"RLL": _TILT_GAINS, "PIT": _TILT_GAINS, "YAW": {"P": 0.3, "I": 0.02}}
_SUITED = (200.0, 200.0, 40.0)  # rad/s^2
_COMPASS_OFFSETS = {"X": 5, "Y": 13, "Z": -18}  # mG
# That of the receiver which it simulates, and that which its estimator allows for.
_GNSS_DELAYS = (("SIM_GPS_LAG_MS", "SIM_GPS1_LAG_MS"), ("GPS_DELAY_MS", "GPS1_DELAY_MS"))


def _frame(name: str, frame_class: int, frame_type: int, *motors: Motor) -> Airframe:
    return Airframe(name, motors, f"{frame_class} {frame_type}")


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


def parameters(vehicle: Vehicle, gravity: float) -> Parameters:
    """All that ArduCopter must be told of the vehicle, with no need of its copter.parm."""
    frame_class, frame_type = map(int, match_airframe(vehicle, AIRFRAMES, NAME)[0].setup.split())
    hover = hover_thrust(vehicle, gravity)
    values = {
        **{"FRAME_CLASS": frame_class, "FRAME_TYPE": frame_type},
        # An output is a rotor's speed, whose square is its thrust. The curve is over the range
        # from MOT_SPIN_MIN to MOT_SPIN_MAX, which is why its square term is less than 1.
        **{"MOT_SPIN_MIN": _IDLE, "MOT_SPIN_MAX": 1.0},
        "MOT_THST_EXPO": round((1 - _IDLE) / (1 + _IDLE), 3),
        "MOT_THST_HOVER": round(clamp((hover - _IDLE**2) / (1 - _IDLE**2), 0.125, 0.6875), 3),
    }
    for (axis, gains), share in zip(
        _RATE_GAINS.items(), gain_shares(vehicle, _SUITED), strict=True
    ):
        values |= {f"ATC_RAT_{axis}_{term}": round(share * gain, 6) for term, gain in gains.items()}
    for compass in ("", "2", "3"):  # it arms only once they are calibrated, and simulates these
        values |= {f"COMPASS_OFS{compass}_{axis}": mg for axis, mg in _COMPASS_OFFSETS.items()}
    delay = max(round(vehicle.sensors.effective(Gnss).latency * 1000), 1)  # 0 is its default
    delays: Parameters = dict.fromkeys(_GNSS_DELAYS, delay)
    return {(name,): value for name, value in values.items()} | delays


def home_of(origin: Origin) -> str:
    """The origin, as its option --home takes it."""
    return f"{origin.latitude_deg},{origin.longitude_deg},{origin.altitude},0"


def instructions(vehicle: Vehicle, gravity: float, origin: Origin, instance: int, host: str) -> str:
    """Tell the user how to start ArduPilot for this vehicle, at this origin."""
    lines = " ".join(f"{k},{v}" for k, v in by_name(parameters(vehicle, gravity)).items())
    address = "THIS_MACHINE" if host == "0.0.0.0" else host
    # In a new folder, since it keeps the parameters of an earlier vehicle in the working one.
    return (
        f"Let --firmware PATH start it. Or run this in its checkout, and connect a ground station "
        f"to TCP {5760 + 10 * instance}:\n"
        f"""(copter=$PWD/build/sitl/bin/arducopter; cd "$(mktemp -d)" && printf '%s\\n' {lines} """
        f"""> vehicle.parm && "$copter" --model JSON:{address} -I {instance} """
        f"--home {home_of(origin)} --defaults vehicle.parm --speedup {UNPACED})"
    )
