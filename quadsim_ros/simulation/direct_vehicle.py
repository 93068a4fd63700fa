"""What a direct flight needs of each vehicle, whoever controls it."""

from abc import ABC, abstractmethod

from quadsim_ros.control.reference import Guidance
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Record
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.mission.pieces import Pieces
from quadsim_ros.physics.readings import OdometryRecord
from quadsim_ros.simulation.result import Result
from quadsim_ros.simulation.setup.preflight import FlightPlan
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING, SCORING
from quadsim_ros.simulation.vehicle import ScoredVehicle
from quadsim_ros.specs.settings import MAVLINK_AUTOPILOTS, Settings


class DirectVehicle(ScoredVehicle, ABC):
    """Flown in this process, from `start` to `close`."""

    def __init__(
        self, simulation: Simulation, slot: int, plan: FlightPlan, keep_trace: bool
    ) -> None:
        _refuse_what_needs_ros(plan.settings)
        super().__init__(simulation, slot, plan.scene, keep_trace)
        self.plan, self._feedback = plan, simulation.data.feedback[slot]
        self.guidance: Guidance = simulation.data.guidance[slot]
        self.navigator: Record | None = None  # of our estimator
        self.estimate: OdometryRecord | None = None  # a firmware's
        self.states: list[tuple[int, str]] = []  # the mission's, with the time at which each began
        self.ended: Result | None = None
        self.scored_until = NEVER  # the time of the tick after its last
        self._stages, self._flies_on = 0, False

    @property
    def state(self) -> str:
        """What its mission is doing."""
        return self.states[-1][1] if self.states else "idle"

    @property
    def pieces(self) -> Pieces | None:
        """The path ahead; None if only a firmware knows it."""
        return None

    def start(self) -> None:
        """Load the kernels."""
        self.run(0, 0)

    def close(self) -> None:
        """End whatever `start` began. It may be called again."""

    def share_with_hooks(self, flies_on: bool) -> None:
        """`flies_on` keeps it moving after its end, for the others to see."""
        self._flies_on = flies_on

    @abstractmethod
    def fly_until(self, until: int) -> None:
        """Fly up to a time in ns, or to its end."""

    def _note_state(self, state: str) -> None:
        if not self.states or self.states[-1][1] != state:
            self.states.append((self.time, state))

    def _end(self) -> None:
        """At the tick whose score ended the flight."""
        self.scored_until, self.ended = self.time + self.simulation.tick, self.scorecard.result()
        self.plant.inputs["active"] = self._flies_on
        self._stages &= ~SCORING
        self.run(INTEGRATING)  # the rest of this tick


def _refuse_what_needs_ros(settings: Settings) -> None:
    if (autopilot := settings.simulator.autopilot) != "builtin" and not settings.simulator.firmware:
        unless = " without a firmware to start" * (autopilot in MAVLINK_AUTOPILOTS)
        raise InputError(f'autopilot "{autopilot}" needs ROS, so it cannot fly direct{unless}')
    if settings.simulator.feedback:
        raise InputError("feedback is a ROS topic, so a flight on it cannot fly direct")
    if settings.pilot.enabled:
        raise InputError("a joystick needs ROS, so a pilot cannot fly direct")
    if settings.recorder.directory:
        raise InputError("a bag records ROS topics, so a direct flight cannot be recorded")
    if settings.simulator.firmware and settings.estimator.enabled:
        raise InputError("a firmware has its own estimator, and ours runs beside it only over ROS")
