"""The state of the flight, and its warnings, at the top of the page."""

import math
from collections.abc import Iterable
from dataclasses import replace

from quadsim_ros.deck import palette, readouts
from quadsim_ros.deck.live.vehicle_state import VehicleState
from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.maths.quaternions import quaternion, tilt
from quadsim_ros.mission.operator import REFUSALS

_SATURATION_SHOWS = 1.5  # s after its event, since it may be over before the next frame
_AT_REST, _TIPPED = 0.5, math.radians(45)  # m/s, rad
_FAILURES = {  # by event
    **{"crash": "Crashed", "failsafe": "Failsafe", "off_track": "Off track"},
    "oscillation": "Oscillation",
}
_COMMANDERS = {
    "programme": "the programme",
    "operator": "the operator",
    "mission": "the mission",
    "supervisor": "the supervisor",
    "pilot": "the pilot",
    "outside": "an outside node",
}


def warnings_of(state: VehicleState) -> list[tuple[int, str]]:
    """The level and text of each failure, saturation, rotor fault and low charge."""
    firsts = {event.kind: event for event in reversed(state.events)}
    failures = ((name, firsts[kind]) for kind, name in _FAILURES.items() if kind in firsts)
    found = [(WARNING if e.level < ERROR else ERROR, f"{name}: {e.detail}") for name, e in failures]
    now = state.pose.time if state.pose else 0.0
    lately = any(e.kind == "saturation" and now - e.time < _SATURATION_SHOWS for e in state.events)
    if state.saturated or lately:
        found.append((WARNING, "Saturated: the rotors cannot give what is asked"))
    troubles: dict[tuple[int, str], list[str]] = {}
    for index, rotor in enumerate(state.rotors):
        if rotor.level != INFO:
            troubles.setdefault((min(rotor.level, ERROR), rotor.condition), []).append(str(index))
    for (level, condition), which in troubles.items():
        found.append((level, f"Rotor{'s' * (len(which) > 1)} {', '.join(which)}: {condition}"))
    battery = state.battery
    if battery and (level := readouts.charge_level(battery.charge, state.low_charge)):
        found.append((level, f"Low charge: {battery.charge:.0%}"))
    return found


def with_the_stacks_end(state: VehicleState, states: Iterable[VehicleState]) -> VehicleState:
    """A spawned vehicle's state, ended if its stack has: only a launched vehicle tells of that."""
    stack = state.setting("stack")
    ended = (each for each in states if each.has_stack_ended and each.setting("stack") == stack)
    if state.is_spawned and (launched := next(ended, None)):
        return replace(state, ended_as=launched.ended_as, has_stack_ended=True)
    return state


def status_html(state: VehicleState, time_label: str) -> str:
    """The headline and the figures, as HTML. `time_label` is the caption of the time."""
    if not (pose := state.pose):
        return readouts.headline("waiting", palette.CAUTION, "for a simulator", "nobody")
    figures = readouts.figures(pose, state.speed, time_label)
    return readouts.headline(*headline_of(state), commander_of(state)) + figures


def headline_of(state: VehicleState) -> tuple[str, str, str]:
    """The title, its colour and a detail. Only the simulator's "completed" is green."""
    if state.ended_as:
        title = state.outcome if state.ended_as == "completed" and state.outcome else state.ended_as
        detail = "the stack has ended" if state.has_stack_ended else "the flight is over"
        return title, _colour_of(title), detail
    step = state.mission.get("state") or "no mission"
    step = "finished" if step == "completed" else step  # however it went
    arming = {True: "armed", False: "disarmed", None: ""}[state.armed]
    stopped = state.simulator_state if state.simulator_state in ("paused", "waiting") else ""
    if state.outcome:
        return state.outcome, _colour_of(state.outcome), _listed(stopped or step, arming)
    if stopped:
        return stopped, palette.CAUTION, _listed(step, arming)
    return step, palette.PLAIN, arming


def commander_of(state: VehicleState) -> str:
    """Who commands the vehicle, in words, such as "the operator"."""
    autopilot = state.setting("simulator.autopilot", "builtin")
    if autopilot != "builtin":
        return "your autopilot" if autopilot.startswith("external") else f"the {autopilot} firmware"
    commander = state.commander
    if commander == "mission":  # which the controller says of the programme and the operator alike
        by_state = "operator" if state.mission.get("state") == "goal" else commander
        commander = state.mission.get("in_command", by_state)
    return _COMMANDERS.get(commander, "nobody")


def refusal_of(state: VehicleState) -> str:
    """Why no command can move the vehicle now, and what to do; empty if one can."""
    if state.ended_as:
        return f"the flight is over ({state.ended_as}); press Reset to fly again"
    if state.outcome == "crashed" and state.pose and state.speed < _AT_REST:
        is_tipped = tilt(quaternion(state.pose.orientation)) > _TIPPED
        return "the vehicle has crashed and tipped over; press Reset to fly again" * is_tipped
    return ""


def goal_refusal_of(state: VehicleState) -> str:
    """Why the mission would ignore a goal; empty if not. A topic gives no answer, so we tell."""
    if not state.mission:
        return "no mission node takes a target; start the stack with quadsim fly"
    if state.mission.get("failsafe") == "1":
        return REFUSALS["supervisor"]
    if state.commander == "outside" and state.outside in ("stream", "ended"):
        return REFUSALS.get(state.outside, "")
    # The controller tells of a take-over first; the mission is the last to hear of a hand-back.
    return REFUSALS.get(state.commander) or REFUSALS.get(state.mission.get("state", ""), "")


def _colour_of(outcome: str) -> str:
    return {"completed": palette.GOOD, "interrupted": palette.CAUTION}.get(outcome, palette.ALARM)


def _listed(*words: str) -> str:
    return ", ".join(filter(None, words))
