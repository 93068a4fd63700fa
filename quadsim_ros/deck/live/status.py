"""The state of the flight, and its warnings, at the top of the page."""

from quadsim_ros.deck import readouts
from quadsim_ros.deck.live.craft_state import CraftState
from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.specs.settings import RESERVE

_SATURATION_SHOWS = 1.5  # s after its event, since it may be over before the next frame


def warnings_of(state: CraftState) -> list[tuple[int, str]]:
    found = [(ERROR, f"Crashed: {e.detail}") for e in state.events if e.kind == "crash"][:1]
    found += [(ERROR, f"Failsafe: {e.detail}") for e in state.events if e.kind == "failsafe"][:1]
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
    if battery := state.battery:
        low = state.setting("mission.low_charge", RESERVE)
        if level := readouts.charge_level(battery.charge, low):
            found.append((level, f"Low charge: {battery.charge:.0%}"))
    return found


def status_html(state: CraftState) -> str:
    if not (pose := state.pose):
        return readouts.headline("waiting", "for a simulator", WARNING)
    armed = state.mission.get("armed") == "1"
    title, level = state.mission.get("state", "no mission"), INFO
    detail = f"armed, {state.commander or 'outside'}" if armed else "disarmed"
    if state.summary:
        title, detail = state.summary["outcome"], "the flight is over"
        level = INFO if title == "completed" else ERROR
    elif state.simulator_state in ("paused", "waiting"):
        title, level = state.simulator_state, WARNING
    figures = readouts.figures(pose, state.speed, f"time, at {state.real_time_factor:.1f}x")
    return readouts.headline(title, detail, level) + figures
