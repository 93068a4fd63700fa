"""The controller on the ground: it ramps the thrust up on arming, and down to end a landing.

It has no sensor of contact. It assumes the ground, and flies again at once if the vehicle starts
to fall. So a landing has ended only when the rotors have stopped, and the vehicle has stayed put.
"""

from quadsim_ros.control.air_model import corrected_thrust
from quadsim_ros.control.attitude import attitude_for, wanted_rates
from quadsim_ros.control.commands import held_to_speed
from quadsim_ros.control.rates import Demands
from quadsim_ros.control.reference import Reference
from quadsim_ros.control.setpoint import OFF, VELOCITY, match_vehicle
from quadsim_ros.control.state import ControllerState, GroundState
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import heading, quaternion, tilt
from quadsim_ros.maths.vectors import ZERO, norm, store, subtract, vector
from quadsim_ros.physics.readings import Feedback, OdometryRecord, RotorReadings, climb_rate

FLYING, RAMPING_UP, RUNNING_DOWN, LANDED = range(4)
RAMP_TIME = 0.5  # s between no thrust and the weight

_SMOOTHING = 0.03  # s
_JOLT_RATES, _JOLT_SPEED = 0.2, 0.02  # rad/s gained and m/s lost, both at once
_HELD_UP = 0.15  # m/s: it sinks slower than this, and is asked to sink this much faster
_LAG_GAIN = 2.0  # m/s asked per metre above the setpoint
_STEADY = 0.05  # m/s^2; in a change of speed the vehicle lags without touching anything
_FALL_ON_ARMING, _FALL_ON_LANDING = 0.1, 0.25  # m/s
# A drifting estimate sinks on after the touchdown, but no hover lasts on so little thrust.
_LITTLE_THRUST, FASTEST_DRIFT = 0.3, 1.0  # of the weight; m/s
_TIPPING_TILT, _TIPPING_RATE = 0.03, 0.3  # rad, and rad/s away from level
_STEEP = 0.3  # rad: a vehicle on tall legs falls over from little more
_STOPPED = 0.05  # of the hover speed
_LEAST_DESCENT = 0.1  # m/s: a velocity command that sinks slower only corrects its height
_LEVELLING_RATE = 0.5  # rad/s: a vehicle that lands on one foot sets the others down gently


@kernel
def _sense_motion(ground: GroundState, odometry: OdometryRecord, span: float) -> None:
    sink_rate, rates = -climb_rate(odometry), vector(odometry["rates"])
    ground["jolted"] = (
        ground["sink_rate"] - sink_rate > _JOLT_SPEED
        and norm(subtract(rates, vector(ground["rates"]))) > _JOLT_RATES
    )
    ground["sink_rate"] = sink_rate
    store(ground["rates"], rates)
    angle = tilt(quaternion(odometry["orientation"]))
    ground["is_tipping"] = angle > max(ground["tilt"] + _TIPPING_RATE * span, _TIPPING_TILT)
    ground["tilt"] = angle
    weight = span / (span + _SMOOTHING)
    ground["smooth_sink_rate"] += (sink_rate - ground["smooth_sink_rate"]) * weight


@kernel
def _start_ramp(ground: GroundState, rotor_speed: float) -> None:
    """Begin the ramp on arming. `rotor_speed` is the fastest one, as a share of the hover speed."""
    ground["share"], ground["falls_at"] = rotor_speed * rotor_speed, _FALL_ON_ARMING
    is_needed = ground["share"] < 1.0 and abs(ground["sink_rate"]) <= _FALL_ON_ARMING
    ground["phase"] = RAMPING_UP if is_needed else FLYING


@kernel
def _ramp_up(ground: GroundState, span: float) -> bool:
    """Raise the thrust. True when it has just reached the weight."""
    ground["share"] += span / RAMP_TIME
    moves = abs(ground["sink_rate"]) > ground["falls_at"]  # unsmoothed: each tick costs height
    ground["phase"] = FLYING if moves or ground["share"] >= 1.0 else RAMPING_UP
    return bool(ground["phase"] == FLYING and not moves)


@kernel
def _watch_for_contact(
    ground: GroundState, reference: Reference, height: float, thrust: float
) -> None:
    """Look for the touchdown. `thrust` is the latest demand, as a share of the weight."""
    wanted, sink_rate = -reference["velocity"][2], ground["smooth_sink_rate"]
    if wanted <= 0.0 or abs(reference["acceleration"][2]) > _STEADY or sink_rate < -FASTEST_DRIFT:
        return
    wanted += _LAG_GAIN * (height - reference["position"][2])
    is_slow = sink_rate < (FASTEST_DRIFT if thrust < _LITTLE_THRUST else _HELD_UP)
    if ground["jolted"] or (is_slow and wanted - sink_rate >= _HELD_UP):
        ground["phase"], ground["share"] = RUNNING_DOWN, thrust
        ground["falls_at"] = max(min(sink_rate, ground["sink_rate"]), 0.0) + _FALL_ON_LANDING


@kernel
def needs_righting(ground: GroundState) -> bool:
    """Whether the rotors must make their full torque, although the vehicle is on the ground."""
    is_at_risk = ground["is_tipping"] or ground["tilt"] > _STEEP
    return bool(ground["phase"] == RUNNING_DOWN and ground["share"] > 0.0 and is_at_risk)


@kernel
def _run_down(ground: GroundState, rotor_speed: float, gravity: float, span: float) -> None:
    if not ground["is_tipping"]:  # one that tips over needs its rotors to right it
        ground["share"] = max(ground["share"] - span / RAMP_TIME, 0.0)
    smooth = ground["smooth_sink_rate"]
    # A vehicle that was thrown upward is slow at the top, but only the ground stops gravity.
    is_borne = (ground["sink_rate"] - smooth) / _SMOOTHING < 0.5 * gravity
    if smooth > ground["falls_at"] or smooth < -FASTEST_DRIFT:
        ground["phase"] = FLYING
    elif ground["share"] == 0.0 and rotor_speed < _STOPPED and is_borne:
        ground["phase"] = LANDED


@kernel
def stand_level(controller: ControllerState, odometry: OdometryRecord) -> Demands:
    """The demands on the ground, where a lean toward the reference would tip the vehicle over."""
    orientation, gravity = quaternion(odometry["orientation"]), controller["position"]["gravity"]
    target = attitude_for((0.0, 0.0, 1.0), heading(orientation), orientation)
    rates = wanted_rates(controller["attitude"], target, orientation, ZERO)
    thrust = corrected_thrust(controller["drag"], gravity, odometry["position"][2])
    if needs_righting(controller["ground"]):
        return Demands(thrust, rates)
    return Demands(thrust, held_to_speed(rates, _LEVELLING_RATE))


@kernel
def fastest_rotor(controller: ControllerState, rotors: RotorReadings) -> float:
    """The fastest rotor's speed, as a share of the hover speed."""
    fastest = 0.0
    for index in range(controller["allocation"]["count"]):
        fastest = max(fastest, rotors["speeds"][index])
    return float(fastest / controller["watch"]["hover_speed"])


@kernel
def _lands_by_velocity(ground: GroundState, climb: float) -> bool:
    """A descent may end on the ground, and the vehicle then stays down until it is to climb."""
    return bool(climb <= (-_LEAST_DESCENT if ground["phase"] == FLYING else 0.0))


@kernel
def watch_ground(
    controller: ControllerState, landing: bool, feedback: Feedback, span: float
) -> None:
    """Step the phase: ramp up after arming, look for contact in a landing, then run down."""
    ground, odometry, rotors = controller["ground"], feedback["odometry"], feedback["rotors"]
    is_arming = controller["level"] == OFF
    if controller["setpoint"]["level"] == VELOCITY:
        landing = _lands_by_velocity(ground, controller["setpoint"]["velocity"][2])
    if ground["phase"] == FLYING and not (is_arming or landing):
        # A landing may begin in a descent, which an old value would take for a stop.
        ground["sink_rate"] = ground["smooth_sink_rate"] = -climb_rate(odometry)
        return
    _sense_motion(ground, odometry, span)
    gravity, height = controller["position"]["gravity"], odometry["position"][2]
    if is_arming:
        _start_ramp(ground, fastest_rotor(controller, rotors))
    elif ground["phase"] == FLYING:
        hover = corrected_thrust(controller["drag"], gravity, height)
        _watch_for_contact(ground, controller["reference"], height, controller["thrust"] / hover)
    elif landing and ground["phase"] != RAMPING_UP:
        _run_down(ground, fastest_rotor(controller, rotors), gravity, span)
    elif _ramp_up(ground, span):
        # The reference may have left meanwhile, and is then caught up with gently.
        match_vehicle(controller["reference"], odometry)
        controller["setpoint"]["changed"] = True
