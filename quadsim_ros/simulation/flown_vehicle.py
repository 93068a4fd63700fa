"""A vehicle whose estimator, mission and controller are stages of the simulation, not nodes."""

from quadsim_ros.control.controller import configure_controller
from quadsim_ros.errors import InputError
from quadsim_ros.estimation.estimator import configure_navigator
from quadsim_ros.events import Event, take_events
from quadsim_ros.kernel import Record
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.mission.mission import Mission
from quadsim_ros.simulation.result import Result
from quadsim_ros.simulation.setup.preflight import FlightPlan
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import (
    BEFORE_CONTROL,
    INTEGRATING,
    IS_OVER,
    NEEDS_DECISION,
    SCORING,
    SENSING,
    WHOLE_TICK,
)
from quadsim_ros.simulation.vehicle import ScoredVehicle
from quadsim_ros.specs.settings import Settings


class FlownVehicle(ScoredVehicle):
    """Between calls it stands at a tick that is sensed and guided, and not yet controlled."""

    def __init__(
        self, simulation: Simulation, slot: int, plan: FlightPlan, keep_trace: bool
    ) -> None:
        _refuse_what_needs_ros(plan.settings)
        super().__init__(simulation, slot, plan.scene, keep_trace)
        settings, scene, data = plan.settings, plan.scene, simulation.data
        vehicle, gravity, tick = scene.vehicle, scene.world.gravity, settings.simulator.tick
        self.plan, self._feedback = plan, data.feedback[slot]
        records = data.guides[slot : slot + 1], data.guidance[slot : slot + 1]
        self.mission = Mission(
            plan.programme, settings.mission, vehicle, gravity, tick, scene.flown_by, records
        )
        configure_controller(
            data.controllers[slot], vehicle, gravity, settings.controller, scene.timing
        )
        self._journals = [data.controllers[slot]["journal"]]
        self._stages = WHOLE_TICK & ~SENSING
        self.navigator: Record | None = None
        if settings.estimator.enabled:
            self._estimators, self._stages = simulation.estimators, WHOLE_TICK
            self.navigator = navigator = simulation.estimators.navigators[slot]
            configure_navigator(navigator, vehicle.sensors, scene.site, settings.estimator, tick)
            self._journals.append(navigator["journal"])
        self.states: list[tuple[int, str]] = []  # the mission's, with the time at which each began
        self.ended: Result | None = None
        self.scored_until = NEVER  # the time of the tick after its last
        self._flies_on = False

    def share_with_hooks(self, flies_on: bool) -> None:
        """Sample the sensors. `flies_on` keeps it moving after its end, for the others to see."""
        self._stages, self._flies_on = WHOLE_TICK, flies_on

    def fly_until(self, until: int) -> None:
        """Fly up to a time in ns, or to its end, with the mission deciding when the guide asks."""
        tick = self.simulation.tick
        while True:
            ticks, stages = (until - self.time) // tick, self._stages
            stop = self.run(stages, ticks, then=stages & BEFORE_CONTROL)
            if not stop:
                return
            if stop == NEEDS_DECISION:
                self._decide()
            self.scorecard.add_events(self.take_events())
            if stop == IS_OVER:
                self.scored_until, self.ended = self.time + tick, self.scorecard.result()
                self.plant.inputs["active"] = self._flies_on
                self._stages &= ~SCORING
                self.run(INTEGRATING)  # the rest of this tick

    def take_events(self) -> list[Event]:
        """Those of the plant, the mission, the controller and the estimator."""
        others = [event for journal in self._journals for event in take_events(journal)]
        return super().take_events() + self.mission.take_events() + others

    def _decide(self) -> None:
        mission, pieces = self.mission, self.mission.course.pieces
        mission.decide(self.time, self._feedback)
        if mission.course.pieces is not pieces or not self.states:
            self.simulation.set_path(self.slot, mission.course.pieces)
        self.scorecard.add_events(self.scorecard.explain(mission.track.finding))
        if not self.states or self.states[-1][1] != mission.state:
            self.states.append((self.time, mission.state))


def _refuse_what_needs_ros(settings: Settings) -> None:
    if (autopilot := settings.simulator.autopilot) != "builtin":
        raise InputError(f'autopilot "{autopilot}" needs ROS, so it cannot fly direct')
    if settings.simulator.feedback:
        raise InputError("feedback is a ROS topic, so a flight on it cannot fly direct")
    if settings.pilot.enabled:
        raise InputError("a joystick needs ROS, so a pilot cannot fly direct")
    if settings.recorder.directory:
        raise InputError("a bag records ROS topics, so a direct flight cannot be recorded")
