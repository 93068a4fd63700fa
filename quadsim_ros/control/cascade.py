"""The cascade: position, attitude, rates, allocation. A setpoint enters it at its level."""

import math

from quadsim_ros.control.air_model import DRAG, against_drag, share_at_speed, share_near_ground
from quadsim_ros.control.allocation import (
    ALLOCATION,
    allocate,
    yaw_torque_made,
)
from quadsim_ros.control.attitude import ATTITUDE_LOOP, attitude_for, turning_for, wanted_rates
from quadsim_ros.control.commands import FOR_THE_MISSION, ONCE, UNUSED, held_to_speed, take_command
from quadsim_ros.control.ground import (
    FLYING,
    GROUND,
    RAMPING_UP,
    RUNNING_DOWN,
    needs_righting,
    ramp_up,
    run_down,
    sense_motion,
    start_ramp,
    watch_for_contact,
)
from quadsim_ros.control.motors import MOTORS, speed_command
from quadsim_ros.control.position import POSITION_LOOP, limit_force, limit_jerk, wanted_force
from quadsim_ros.control.rates import RATE_LOOP, wanted_torque
from quadsim_ros.control.reference import BY_ROTORS, REFERENCE
from quadsim_ros.control.rotor_watch import PROBE, ROTOR_WATCH, watch_rotors
from quadsim_ros.control.setpoint import (
    ATTITUDE,
    MISSION,
    OFF,
    RATES,
    SETPOINT,
    SMOOTHING,
    SPEEDS,
    THROTTLE,
    TRAJECTORY,
    VELOCITY,
    match_vehicle,
    update_reference,
)
from quadsim_ros.events import JOURNAL, WARNING, event_code, note
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import heading, quaternion, to_body, to_world
from quadsim_ros.maths.vectors import VECTOR, ZERO, add, clamp, norm, scale, store, subtract, vector
from quadsim_ros.physics.state import MOTOR_COMMAND

CONTROLLER = layout(
    mass="f8",
    time="i8",
    setpoint=SETPOINT,
    level="i8",  # as flown on the last tick
    smoothing=SMOOTHING,
    reference=REFERENCE,
    drag=DRAG,
    position=POSITION_LOOP,
    attitude=ATTITUDE_LOOP,
    thrust="f8",  # the last demands on the rate loop, and what is left of a step in them
    body_rates=VECTOR,
    thrust_step="f8",
    rates_step=VECTOR,
    rates=RATE_LOOP,
    allocation=ALLOCATION,
    motors=MOTORS,
    watch=ROTOR_WATCH,
    ground=GROUND,
    warn_of_saturation_at="i8",
    command=MOTOR_COMMAND,
    journal=JOURNAL,
)

_CHANGE_OVER = 0.08  # s in which a step in the demands fades
_LEVELLING_RATE = 0.5  # rad/s: a vehicle that lands on one foot sets the others down gently
_SATURATED = event_code("saturation", WARNING, "the rotors cannot make the thrust and torque asked")
_SATURATION_PATIENCE = NANOSECONDS // 10
_SATURATION_REMINDER = 10 * NANOSECONDS


@kernel
def _follow_reference(controller: Record, odometry: Record, span: float) -> tuple[float, Vector]:
    """Thrust (m/s^2) and body rates that take the vehicle along the reference."""
    reference, orientation = controller["reference"], quaternion(odometry["orientation"])
    velocity = to_world(orientation, vector(odometry["velocity_body"]))
    position = vector(odometry["position"])
    drag, drag_rate = against_drag(
        controller["drag"],
        orientation,
        vector(reference["velocity"]),
        vector(reference["acceleration"]),
    )
    unlimited = add(wanted_force(controller["position"], reference, position, velocity, span), drag)
    force = limit_force(controller["position"], unlimited)
    controller["position"]["limited"] = norm(subtract(force, unlimited)) > 0.0
    jerk = limit_jerk(controller["position"], unlimited, add(vector(reference["jerk"]), drag_rate))
    target = attitude_for(force, reference["yaw"], orientation)
    turning = turning_for(force, jerk, reference["yaw_rate"])
    rates = wanted_rates(controller["attitude"], target, orientation, to_body(orientation, turning))
    thrust = max(to_body(orientation, force)[2], 0.0)
    return _to_ask_for(controller["drag"], thrust, position[2]), rates


@kernel
def _to_ask_for(drag: Record, thrust: float, height: float) -> float:
    return thrust * share_at_speed(drag, thrust) * share_near_ground(drag, height)


@kernel
def _stand_level(controller: Record, odometry: Record) -> tuple[float, Vector]:
    """The demands on the ground, where a lean toward the reference would tip the vehicle over."""
    orientation, gravity = quaternion(odometry["orientation"]), controller["position"]["gravity"]
    target = attitude_for((0.0, 0.0, 1.0), heading(orientation), orientation)
    rates = wanted_rates(controller["attitude"], target, orientation, ZERO)
    thrust = _to_ask_for(controller["drag"], gravity, odometry["position"][2])
    if needs_righting(controller["ground"]):
        return thrust, rates
    return thrust, held_to_speed(rates, _LEVELLING_RATE)


@kernel
def _fastest_rotor(controller: Record, rotors: Record) -> float:
    """As a share of the hover speed."""
    fastest = 0.0
    for index in range(controller["allocation"]["count"]):
        fastest = max(fastest, rotors["speeds"][index])
    return float(fastest / controller["watch"]["hover_speed"])


@kernel
def _watch_ground(
    controller: Record, landing: bool, odometry: Record, rotors: Record, span: float
) -> None:
    ground, height = controller["ground"], odometry["position"][2]
    is_arming = controller["level"] == OFF
    if ground["phase"] == FLYING and not (is_arming or landing):
        return
    sense_motion(ground, odometry, span)
    gravity = controller["position"]["gravity"]
    if is_arming:
        start_ramp(ground, _fastest_rotor(controller, rotors))
    elif ground["phase"] == FLYING:
        hover = _to_ask_for(controller["drag"], gravity, height)
        watch_for_contact(ground, controller["reference"], height, controller["thrust"] / hover)
    elif landing and ground["phase"] != RAMPING_UP:
        run_down(ground, _fastest_rotor(controller, rotors), gravity, span)
    elif ramp_up(ground, span):
        # The reference may have left meanwhile, and is then caught up with gently.
        match_vehicle(controller["reference"], odometry)
        controller["setpoint"]["changed"] = True


@kernel
def _watch_saturation(controller: Record, time: int) -> None:
    due = max(controller["warn_of_saturation_at"], _SATURATION_PATIENCE)
    if not controller["allocation"]["saturated"]:
        controller["warn_of_saturation_at"] = max(due, time + _SATURATION_PATIENCE)
    elif time >= due:
        note(controller["journal"], time, _SATURATED, 0, 0.0)
        controller["warn_of_saturation_at"] = time + _SATURATION_REMINDER


@kernel
def _demands(
    controller: Record, guidance: Record, odometry: Record, level: int, span: float
) -> tuple[float, Vector]:
    setpoint = controller["setpoint"]
    if level == RATES:
        return setpoint["thrust"], vector(setpoint["rates"])
    if level == ATTITUDE:
        target, orientation = (
            quaternion(setpoint["orientation"]),
            quaternion(odometry["orientation"]),
        )
        rates = wanted_rates(controller["attitude"], target, orientation, vector(setpoint["rates"]))
        return setpoint["thrust"], rates
    if controller["level"] != TRAJECTORY and controller["level"] != VELOCITY:
        match_vehicle(controller["reference"], odometry)
    is_flying = controller["ground"]["phase"] == FLYING
    span = span if is_flying else 0.0  # a reference that is being eased waits for the thrust
    if setpoint["level"] == MISSION:
        update_reference(controller, guidance["now"], guidance["next"], odometry, level, span)
    else:
        update_reference(controller, setpoint["first"], setpoint["second"], odometry, level, span)
    if not is_flying:
        return _stand_level(controller, odometry)
    return _follow_reference(controller, odometry, span)


@kernel
def _change_over(controller: Record, thrust: float, rates: Vector, level: int, span: float) -> None:
    """Set the demands, with any step between two levels faded in."""
    kept = _CHANGE_OVER / (_CHANGE_OVER + span)
    thrust_step, rates_step = controller["thrust_step"], vector(controller["rates_step"])
    if controller["level"] in (OFF, THROTTLE, SPEEDS):
        thrust_step, rates_step = 0.0, ZERO
    elif level != controller["level"]:
        thrust_step = controller["thrust"] - thrust
        rates_step = subtract(vector(controller["body_rates"]), rates)
    if abs(thrust_step) + norm(rates_step) < 1e-9:
        kept = 0.0
    controller["thrust_step"] = thrust_step * kept
    store(controller["rates_step"], scale(rates_step, kept))
    controller["thrust"] = thrust + thrust_step * kept
    store(controller["body_rates"], add(rates, scale(rates_step, kept)))


@kernel
def _drive_motors(controller: Record, odometry: Record, rotors: Record, span: float) -> None:
    allocation, watch = controller["allocation"], controller["watch"]
    rates = vector(controller["body_rates"])
    torque = wanted_torque(controller["rates"], rates, vector(odometry["rates"]), span)
    ground = controller["ground"]
    share, is_righting = (
        1.0 if ground["phase"] == FLYING else ground["share"],
        needs_righting(ground),
    )
    torque = scale(torque, 1.0 if is_righting else share)
    allocate(allocation, controller["mass"] * controller["thrust"] * share, torque)
    before, made = controller["rates"]["yaw_torque"], yaw_torque_made(allocation)
    controller["rates"]["yaw_torque"] = made
    # The yaw torque moves in small steps, so it is saturated when it cannot make even those.
    noise = 1e-3 * allocation["demand"][0] / allocation["row_scale"][3]
    if abs(torque[2] - made) > max(0.5 * abs(torque[2] - before), noise):
        allocation["saturated"] = True
    allocation["saturated"] = allocation["saturated"] and ground["phase"] == FLYING
    most = math.inf
    if ground["phase"] == RUNNING_DOWN and not is_righting:  # no winding up against the ground
        most = _fastest_rotor(controller, rotors) * watch["hover_speed"]
    for index in range(allocation["count"]):
        thrust, speed = allocation["thrusts"][index], rotors["speeds"][index]
        command = speed_command(controller["motors"], index, thrust, speed)
        if watch["failed"] & (1 << index) != 0:
            command = PROBE * watch["hover_speed"] * share
        controller["command"]["values"][index] = min(command, most)


@kernel
def _fly_setpoint(controller: Record, time: int, feedback: Record, guidance: Record) -> None:
    odometry, rotors, setpoint = feedback["odometry"], feedback["rotors"], controller["setpoint"]
    span = (time - controller["time"]) / NANOSECONDS
    controller["time"] = time
    watch_rotors(controller, rotors, span)

    level, values = setpoint["level"], setpoint["rotors"]
    if level == MISSION:
        level = THROTTLE if guidance["level"] == BY_ROTORS else TRAJECTORY
        level, values = level if guidance["armed"] else OFF, guidance["throttles"]
    elif level != controller["level"]:
        setpoint["changed"] = True
    controller["command"]["throttle"] = level == THROTTLE
    if level != TRAJECTORY and level != VELOCITY:  # a thrust that is commanded is obeyed at once
        controller["ground"]["phase"] = FLYING
    else:
        landing = setpoint["level"] == MISSION and guidance["landing"]
        _watch_ground(controller, landing, odometry, rotors, span)
    if level in (OFF, THROTTLE, SPEEDS):
        store(controller["position"]["integral"], ZERO)
        controller["rates"]["yaw_torque"] = 0.0
        controller["allocation"]["saturated"] = controller["smoothing"]["is_easing"] = False
        most = math.inf if level == SPEEDS else 1.0 if level == THROTTLE else 0.0
        for index in range(controller["allocation"]["count"]):
            controller["command"]["values"][index] = clamp(values[index], 0.0, most)
    else:
        thrust, rates = _demands(controller, guidance, odometry, level, span)
        _change_over(controller, thrust, rates, level, span)
        _drive_motors(controller, odometry, rotors, span)
    controller["level"], setpoint["changed"] = level, False
    _watch_saturation(controller, time)


@entry
def control(
    controllers: Records, commands: Records, time: int, feedback: Records, all_guidance: Records
) -> None:
    """Write one CONTROLLER's motor `command`, from one COMMAND, FEEDBACK and GUIDANCE.

    `time` is in ns since the reset. Call it once a tick.
    """
    controller, command, guidance = controllers[0], commands[0], all_guidance[0]
    flies_path = guidance["armed"] and guidance["level"] != BY_ROTORS
    follows_mission = controller["setpoint"]["level"] == MISSION
    replaces_path = command["use"] == FOR_THE_MISSION and follows_mission and flies_path
    if replaces_path or command["use"] == ONCE:
        take_command(controller, command, time)
    _fly_setpoint(controller, time, feedback[0], guidance)
    if replaces_path:
        controller["setpoint"]["level"] = MISSION
    elif command["use"] == ONCE:
        command["use"] = UNUSED
