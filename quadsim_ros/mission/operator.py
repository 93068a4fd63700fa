"""The operator's override. Each request is answered at once, and acts at the next setpoint."""

from collections.abc import Callable

from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.vectors import clamp
from quadsim_ros.mission.mission import Mission
from quadsim_ros.specs.mission import TakeOff
from quadsim_ros.specs.settings import OperatorSettings

Answer = tuple[bool, str]
# Why the operator is refused and what to do, by who is in command.
REFUSALS = {
    "supervisor": "the supervisor has command since the failsafe; call sim/reset to fly again",
    "pilot": "the pilot is in command; return control with the joystick's button first",
    "outside": "an outside command is in charge; call mission/resume first",
    "stream": "an outside node is still sending commands; "
    "stop it, and ask again after the controller's command_timeout",
}


def within_altitude(altitude: float, limits: OperatorSettings) -> float:
    """The nearest height that is allowed."""
    return clamp(altitude, limits.min_altitude, limits.max_altitude)


def within_limits(goal: Vector, limits: OperatorSettings) -> tuple[Vector, str]:
    """The nearest goal that is allowed, and a message if that is another."""
    (x, y, z), reach = goal, limits.max_range
    allowed = (clamp(x, -reach, reach), clamp(y, -reach, reach), within_altitude(z, limits))
    return allowed, "the goal is held to {:g}, {:g}, {:g} m".format(*allowed) * (allowed != goal)


class Operator:
    """The operator's requests. Each returns whether it was accepted, and a message."""

    def __init__(self, mission: Mission, limits: OperatorSettings) -> None:
        self._mission, self._limits = mission, limits

    def takeoff(self) -> Answer:
        """Climb to the take-off altitude; or hold, if already flying above it."""
        steps = self._take_off_steps()
        reply = f"climbing to {steps[0].altitude:.3g} m" if steps else "already flying, so it holds"
        # It may have been disarmed by the next setpoint.
        return self._ask(lambda: self._mission.operate(self._take_off_steps()), reply)

    def _take_off_steps(self) -> list[TakeOff]:
        altitude, height = self._limits.takeoff_altitude, self._height
        if self._mission.guidance["armed"] and height > altitude:
            return []
        if self._mission.is_parked and height > altitude / 2:  # it stands on an obstacle
            altitude += height
        return [TakeOff(altitude=within_altitude(altitude, self._limits))]

    @property
    def _height(self) -> float:
        """The setpoint's height in m; or the vehicle's own, which may differ when disarmed."""
        guidance = self._mission.guidance
        position = guidance["now"]["position"] if guidance["armed"] else self._mission.position
        return float(position[2])

    def hold(self) -> Answer:
        """Leave the programme, and hold position."""
        return self._ask(lambda: self._mission.operate([]), "holding")

    def land(self) -> Answer:
        """Land in place. Asking again does not restart the landing."""
        mission = self._mission
        is_down = mission.is_parked or (mission.is_still and not mission.guidance["armed"])
        return self._ask(self._land_unless_landing, "already down" if is_down else "landing")

    def disarm(self) -> Answer:
        """Stop the rotors, even in the air."""
        return self._ask(self._mission.disarm, "disarming")

    @property
    def cruise_altitude(self) -> float:
        """The height in m for a goal that gives none: the present one, or a take-off's if more."""
        return max(self._height, self._limits.takeoff_altitude)

    def go_to(self, position: Vector, yaw: float) -> Answer:
        """Fly to a position in m and a yaw in rad. The message is empty unless it was clamped."""
        allowed, message = within_limits(position, self._limits)
        return self._ask(lambda: self._mission.go_to(allowed, yaw), message)

    def resume(self) -> Answer:
        """Give command back to the programme, unless the supervisor or the pilot has it."""
        mission = self._mission
        if mission.in_command == "supervisor" or mission.yielded_to == "pilot":
            return False, self._refusal()
        mission.requests.append(self._resume_if_left)
        return True, "back to the programme"

    def _land_unless_landing(self) -> None:
        if (self._mission.in_command, self._mission.state) != ("operator", "land"):
            self._mission.operate([self._mission.landing()])

    def _resume_if_left(self) -> None:
        if self._mission.in_command == "operator" or self._mission.yielded_to:
            self._mission.resume()

    def _refusal(self) -> str:
        mission = self._mission
        if mission.in_command == "supervisor":
            return REFUSALS["supervisor"]
        if mission.yielded_to == "outside" and mission.outside_activity != "trajectory":
            return REFUSALS["stream"] * (mission.outside_activity == "stream")
        return REFUSALS.get(mission.yielded_to, "")

    def _ask(self, action: Callable[[], None], message: str) -> Answer:
        if refusal := self._refusal():
            return False, refusal
        # Someone higher may take over before the next setpoint.
        mission = self._mission
        mission.requests.append(lambda: None if self._refusal() else mission.once_obeyed(action))
        return True, message
