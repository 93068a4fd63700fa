"""A vehicle whose estimator, mission and controller are stages of the simulation, not nodes."""

from quadsim_ros.control.controller import configure_controller
from quadsim_ros.estimation.estimator import configure_navigator
from quadsim_ros.events import Event, take_events
from quadsim_ros.mission.mission import Mission
from quadsim_ros.mission.pieces import Pieces
from quadsim_ros.simulation.direct_vehicle import DirectVehicle
from quadsim_ros.simulation.setup.preflight import FlightPlan, platforms_for
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import (
    BEFORE_CONTROL,
    IS_OVER,
    NEEDS_DECISION,
    SENSING,
    WHOLE_TICK,
)


class FlownVehicle(DirectVehicle):
    """Between calls it stands at a tick that is sensed and guided, and not yet controlled."""

    def __init__(
        self, simulation: Simulation, slot: int, plan: FlightPlan, keep_trace: bool
    ) -> None:
        super().__init__(simulation, slot, plan, keep_trace)
        settings, scene, data = plan.settings, plan.scene, simulation.data
        vehicle, gravity, tick = scene.vehicle, scene.world.gravity, settings.simulator.tick
        records = data.guides[slot : slot + 1], data.guidance[slot : slot + 1]
        self.mission = Mission(
            plan.programme,
            settings.mission,
            vehicle,
            gravity,
            tick,
            scene.flown_by,
            records,
            platforms_for(plan.programme, scene),
        )
        configure_controller(
            data.controllers[slot], vehicle, gravity, settings.controller, scene.timing
        )
        self._journals = [data.controllers[slot]["journal"]]
        self._stages = WHOLE_TICK & ~SENSING
        if settings.estimator.enabled:
            self._estimators, self._stages = simulation.estimators, WHOLE_TICK
            self.navigator = navigator = simulation.estimators.navigators[slot]
            configure_navigator(navigator, vehicle.sensors, scene.site, settings.estimator, tick)
            self._journals.append(navigator["journal"])

    @property
    def pieces(self) -> Pieces:
        """The path ahead."""
        return self.mission.course.pieces

    def share_with_hooks(self, flies_on: bool) -> None:
        """The sensors are sampled for them too."""
        super().share_with_hooks(flies_on)
        self._stages = WHOLE_TICK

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
                self._end()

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
        self._note_state(mission.state)
