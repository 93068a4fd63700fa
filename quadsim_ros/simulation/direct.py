"""The whole loop in one process, without ROS. It calls the same kernels as the nodes."""

import time as wall_clock

import numpy as np

from quadsim_ros.control.cascade import control
from quadsim_ros.control.controller import Controller
from quadsim_ros.control.ground import LANDED
from quadsim_ros.errors import InputError
from quadsim_ros.estimation.estimator import Estimator, navigate
from quadsim_ros.events import Event, take_events
from quadsim_ros.kernel import Floats, Records, entry, nanoseconds
from quadsim_ros.mission.guide import NEVER, guide_or_ask, is_due
from quadsim_ros.mission.mission import Mission
from quadsim_ros.physics.stepping import Tables, advance
from quadsim_ros.sensors.power import read_battery
from quadsim_ros.sensors.suite import SensorSuite, sense
from quadsim_ros.sensors.truth import FEEDBACK, read_odometry, read_rotors
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.simulation.score import Scorecard, observe
from quadsim_ros.simulation.setup.preflight import FlightPlan

_PAUSED, _NEEDS_DECISION, _OVER = 0, 1, 2


@entry
def _fly_ticks(
    plant_parts: tuple[Records, Tables],
    mission_parts: tuple[Records, Records, Records],
    controller_parts: tuple[Records, Records],
    score_parts: tuple[Records, Floats],
    estimator_parts: tuple[Records, Records, Records, Records] | None,
    feedback: Records,
    steps_per_tick: int,
    until: int,
) -> int:
    plants, tables = plant_parts
    guides, pieces, guidance = mission_parts
    controllers, command = controller_parts
    scores, buffer = score_parts
    plant = plants[0]
    while plant["time"] < until and scores[0]["rows"] < len(buffer):
        time = plant["time"]
        notes = 0
        if estimator_parts is None:  # Numba compiles one branch or the other, on first use
            read_odometry(plant, feedback[0]["odometry"])
        else:
            suites, samples, navigators, history = estimator_parts
            sense(suites, plants, tables[1], samples)
            navigate(navigators, history, time, samples)
            feedback[0]["odometry"] = navigators[0]["estimate"]["odometry"]
            notes = navigators[0]["journal"]["count"]
        read_rotors(plant, feedback[0]["rotors"])
        read_battery(plant, feedback[0]["battery"])
        due = is_due(guides[0], time)
        if due and not guide_or_ask(guides, pieces, time, feedback):
            return _NEEDS_DECISION
        control(controllers, time, feedback, guidance)
        if due:  # as controller/status tells the mission
            guides[0]["watch"]["failed_rotors"] = controllers[0]["watch"]["failed"]
            guides[0]["controller_landed"] = controllers[0]["ground"]["phase"] == LANDED
        if observe(scores, buffer, plants, guidance):
            return _OVER
        advance(plants, command, tables, steps_per_tick)
        if notes + plant["journal"]["count"] + controllers[0]["journal"]["count"] > 0:
            break
    return _PAUSED


class DirectFlight:
    def __init__(self, plan: FlightPlan, keep_trace: bool = False) -> None:
        settings, scene, simulator = plan.settings, plan.scene, plan.settings.simulator
        if simulator.autopilot != "builtin":
            raise InputError(
                f'autopilot "{simulator.autopilot}" needs ROS, so it cannot fly direct'
            )
        if simulator.feedback:
            raise InputError("feedback is a ROS topic, so a flight on it cannot fly direct")
        if settings.pilot.enabled:
            raise InputError("a joystick needs ROS, so a pilot cannot fly direct")
        if settings.recorder.directory:
            raise InputError("a bag records ROS topics, so a direct flight cannot be recorded")
        self.plant = scene.new_plant()
        self.mission = Mission(
            plan.programme, settings.mission, scene.vehicle, scene.world.gravity, simulator.tick
        )
        self.controller = Controller(
            scene.vehicle, scene.world.gravity, settings.controller, scene.timing
        )
        self.sensors = SensorSuite(
            self.plant, scene.world, simulator.seed_of_sensors, simulator.tick
        )
        self.estimator = None
        if settings.estimator.enabled:
            site = scene.site(self.plant)
            self.estimator = Estimator(
                scene.vehicle.sensors, site, settings.estimator, simulator.tick
            )
        self.scorecard = Scorecard(self.plant, simulator, keep_trace)
        self.over = False
        self._feedback = np.zeros(1, FEEDBACK)
        self._steps_per_tick = nanoseconds(simulator.tick) // nanoseconds(simulator.physics_step)

    @property
    def state(self) -> str:
        return self.mission.state

    @property
    def events(self) -> list[Event]:
        return self.scorecard.events

    def start(self) -> None:
        self._run(until=0)  # loads the compiled code, which is start-up and not flight
        self._started = wall_clock.perf_counter()

    def advance(self, until: int = NEVER) -> Floats:
        """Fly a stretch: up to `until` (ns), an event, the next step, or a full trace buffer.

        Returns its positions, which the next stretch overwrites.
        """
        status = self._run(until)
        positions = self.scorecard.buffer[: self.scorecard.record["rows"], :3]
        if status == _NEEDS_DECISION:
            self.mission.decide(self.plant.time, self._feedback[0])
            self.scorecard.add_events(self.scorecard.explain(self.mission.track.finding))
        self.over = status == _OVER
        self.scorecard.empty_buffer()
        self.scorecard.add_events(take_events(self.plant.record["journal"]))
        self.scorecard.add_events(self.mission.take_events() + self.controller.take_events())
        if self.estimator:
            self.scorecard.add_events(self.estimator.take_events())
        return positions

    def result(self, cut_short: Outcome | None = None) -> Result:
        return self.scorecard.result(wall_clock.perf_counter() - self._started, cut_short)

    def _run(self, until: int) -> int:
        mission, controller, estimator = self.mission, self.controller, self.estimator
        sensing = self.sensors.records, self.sensors.samples
        return _fly_ticks(
            (self.plant.records, self.plant.tables),
            (mission.records, mission.course.pieces, mission.records["guidance"]),
            (controller.records, controller.records["command"]),
            (self.scorecard.records, self.scorecard.buffer),
            (*sensing, estimator.records, estimator.history) if estimator else None,
            self._feedback,
            self._steps_per_tick,
            until,
        )
