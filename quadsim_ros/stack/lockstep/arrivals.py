"""Up to which tick the recorder has all that the stack has published.

DDS resends a dropped message at the publisher's next heartbeat, for each topic in its own time.
A simulator that ran on meanwhile would push that message out of the publisher's queue.
"""

import math
from collections.abc import Iterable
from typing import Any

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.stack.topics import MOTOR_TOPICS, RECORDED, Cadence

PATIENCE = 7.0  # s of wall time: two of Fast DDS's heartbeats. After it the link counts as lost
_SLOWEST_MISSION = 1.0  # Hz
_SENSED = {name for name, topic in RECORDED.items() if topic.cadence is Cadence.SENSED}


def is_waited_for(settings: dict[str, Any]) -> bool:
    """Whether the simulator of these sim/settings keeps in step with the recorder."""
    return bool(settings["simulator"]["lockstep"]) and "recorder" in settings


def is_on_a_timer(settings: dict[str, Any]) -> bool:
    """Whether the motors' commands come once a control_period, and not once a tick."""
    simulator = settings["simulator"]
    return bool(simulator.get("control_period")) and simulator["autopilot"] == "external"


def _periods(settings: dict[str, Any]) -> dict[str, int]:
    """The longest time between two messages of each topic that comes regularly, in ns."""
    simulator = settings["simulator"]
    tick = nanoseconds(simulator["tick"])

    def period(rate: float) -> int:
        return math.ceil(nanoseconds(1 / rate) / tick) * tick

    slow = period(simulator["telemetry_rate"])
    guided = period(settings.get("mission", {}).get("rate", _SLOWEST_MISSION))
    periods = {"sim/sensors": tick}
    for name, topic in RECORDED.items():
        if topic.source in settings and topic.cadence is Cadence.TICK:
            periods[name] = tick
        elif topic.source in settings and topic.cadence is Cadence.PERIODIC:
            periods[name] = slow if topic.source == "simulator" else guided
    periods["battery_state"] = max(slow, guided)  # it follows a mission's rate, if there is one
    if "mission" not in settings:
        periods.pop("controller/status", None)  # it then comes only on a change
    if not is_on_a_timer(settings):
        periods[MOTOR_TOPICS[0]] = tick
    return periods


class Arrivals:
    """Tracks each topic's newest message. Times are stamps in ns, but `now` is wall time in s."""

    def __init__(self) -> None:
        self.holds_back = True
        self._epoch = self._tick = 0
        self._periods: dict[str, int] = {}
        self._newest: dict[str, int] = {}
        self._sampled: dict[str, int] = {}  # the last tick that brought each sensor's topic
        self._overdue: dict[str, tuple[int, float]] = {}  # up to when it is whole, and since when

    def take_settings(self, settings: dict[str, Any]) -> None:
        """Take sim/settings. Nothing is awaited where the simulator does not wait."""
        self._periods = _periods(settings) if is_waited_for(settings) else {}
        self._epoch, self._tick = settings["epoch_ns"], nanoseconds(settings["simulator"]["tick"])

    def note(self, name: str, time: int) -> None:
        """A message has come. An autopilot answers on any one of the motors' topics."""
        key = MOTOR_TOPICS[0] if name in MOTOR_TOPICS else name
        self._newest[key] = max(time, self._newest.get(key, time))

    def expect(self, tick: int, sensor_topics: Iterable[str]) -> None:
        """Take sim/sensors, which tells a sensor that dropped out from a dropped message."""
        self._newest["sim/sensors"] = tick
        for name in _SENSED.intersection(sensor_topics):
            self._sampled[name] = tick

    def complete_up_to(self, tick: int, now: float) -> int:
        """That tick, or the earlier time from which a topic's messages are outstanding."""
        before, self._overdue = self._overdue, {}
        for name, whole in self._whole_up_to().items():
            if whole < tick:
                is_stuck = name in before and before[name][0] == whole
                self._overdue[name] = before[name] if is_stuck else (whole, now)
        awaited = (whole for whole, since in self._overdue.values() if now - since < PATIENCE)
        return min(awaited, default=tick) if self.holds_back else tick

    def given_up(self, now: float) -> dict[str, int]:
        """The topics that are no longer waited for, with the time of their last message."""
        lost = (name for name, (_, since) in self._overdue.items() if now - since >= PATIENCE)
        return {name: self._newest.get(name, self._epoch) for name in lost}

    def _whole_up_to(self) -> dict[str, int]:
        """A regular topic counts once it has begun, and may lack the answer to the last tick."""
        newest = self._newest
        whole = {
            name: newest[name] + period
            for name, period in self._periods.items()
            if newest.get(name, -1) >= self._epoch
        }
        for name, tick in self._sampled.items() if self._periods else ():
            if newest.get(name, -math.inf) <= tick - self._tick:  # a fix is due between two ticks
                whole[name] = newest.get(name, self._epoch)
        return whole
