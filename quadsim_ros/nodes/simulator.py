"""Node `simulator`: one vehicle on the graph. A fleet has one each, under one SimClock.

The rules of a tick are in stack/lockstep, and the vehicle's topics in sim/vehicle.py.
"""

import json
from dataclasses import replace

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.sim.clock_topic import ClockTopic
from quadsim_ros.nodes.sim.outcome_topic import OutcomeTopic
from quadsim_ros.nodes.sim.participants import add_participants
from quadsim_ros.nodes.sim.shared_simulator import SharedSimulator
from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.nodes.support.base import POLL_PERIOD, StackNode
from quadsim_ros.nodes.support.graph import Neighbours, read_peers
from quadsim_ros.nodes.support.parameters import declare_settings, read_settings, take_parameter
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.simulation.setup.control_period import suit_control_period
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING, SCORING, SENSING
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.world import Origin
from quadsim_ros.stack.lockstep.stall_watch import StallWatch
from quadsim_ros.stack.wiring import ROSBAG2

_STAGES = SENSING | SCORING | INTEGRATING  # the others are nodes
_FOR_A_WHOLE_FLEET = {"real_time_factor"} | {
    f"conditions.{name}" for name in ("air_density", "temperature_c", "wind", "gust", "turbulence")
}


class SimulatorNode(StackNode):
    """Connects a simulated vehicle to the process's clock, and to the user's nodes."""

    def __init__(self) -> None:
        super().__init__("simulator")
        self._neighbours = Neighbours(self)
        scene, lockstep_is_auto = self._load_scene()
        settings = scene.settings
        declare_settings(self, settings, self._on_settings)
        self.world_frame = settings.world_frame
        peers = read_peers(self, settings)
        scene = replace(scene, has_user_controller=bool(peers.get("controller", {}).get("source")))
        mission = peers.get("mission", {}).get("mission") or "none"
        scene = replace(scene, has_mission=mission.lower() != "none")
        scene.check()
        self.load_compiled_code()
        self._neighbours.refuse_a_second_simulator()

        self._shared = self.shared(SharedSimulator, self, settings)
        clock = self._sim_clock = self._shared.clock
        clock.published = self._clock_topic = self.shared(ClockTopic, self, settings.publish_clock)
        slots = self._process.nodes
        simulation = self.shared(Simulation, scene.world, settings.tick, slots, _STAGES)
        vehicle = VehicleWiring(self, scene, clock, simulation, peers, self._neighbours)
        self._vehicle = self._shared.vehicles[self.namespace] = vehicle
        add_participants(vehicle, settings, lockstep_is_auto)
        self._lockstep = vehicle.lockstep
        self._stalls = StallWatch(self._lockstep, settings, self.status_folder is not None)
        self._stalls.reads_neighbours = scene.has_user_controller
        self._outcome_topic = OutcomeTopic(self, self._lockstep)
        self._shared.serve_from(self)

        # `ros2 bag record --use-sim-time` takes a clock that reads zero for no clock.
        first_step = clock.published.period or nanoseconds(settings.tick)
        self._lockstep.restart(first_step if ROSBAG2 in peers else 0)

    def _load_scene(self) -> tuple[Scene, bool]:
        """The scene, and whether the user left the choice of lockstep to us."""
        lockstep_is_auto = take_parameter(self, "lockstep_is_auto")
        home = take_parameter(self, "home")
        settings, notices = suit_control_period(read_settings(self))
        for notice in notices:
            self.log.info(notice)
        lockstep_is_auto = lockstep_is_auto or settings.lockstep is None
        settings = replace(settings, lockstep=settings.in_lockstep)
        scene = Scene.load(settings, home=home and Origin(**json.loads(home)))
        # The parameters show the world's conditions, so that reading one gives a number.
        scene = replace(scene, settings=replace(settings, conditions=scene.true_world.conditions))
        if settings.is_fleet:
            raise InputError("vehicles: start a fleet with ros2 launch, or with quadsim fly")
        check_new_path("summary", settings.summary)
        return scene, lockstep_is_auto

    def act(self) -> float:
        """The first vehicle's node runs the clock, for all of them."""
        wait = self._sim_clock.act() if self._lockstep.is_first else POLL_PERIOD
        self.exit_status = self._sim_clock.ending.exit_status
        return wait

    def housekeeping(self) -> None:
        """Watch the graph, the user's nodes and the wait at this tick, and show how it goes."""
        vehicle, clock, is_first = self._vehicle, self._sim_clock, self._lockstep.is_first
        if clock.ending.is_finished:
            return
        vehicle.camera.housekeeping()
        vehicle.state.markers.repeat_for_new_subscribers()
        if self._neighbours.look(is_first) and is_first:
            self._clock_topic.look_for_rivals()
        for participant in self._lockstep.participants:
            participant.housekeeping()
        is_waiting = self._stalls.look(vehicle.state.audience())
        self._outcome_topic.publish(mission_is_finished=vehicle.guidance.state == "completed")
        state = "paused" if clock.paused else vehicle.guidance.state or "running"
        state = "waiting" if is_waiting else clock.ending.ended_as or state
        vehicle.progress_log.progress(vehicle.simulated, vehicle.barrier.stamp, state, is_first)

    def wind_down(self) -> None:
        """End the flight as interrupted, with its summary."""
        self._sim_clock.ending.finish("interrupted")

    def _on_settings(self, settings: SimulatorSettings, changed: set[str]) -> None:
        self._vehicle.change(settings, changed)
        self._sim_clock.pace(settings.real_time_factor)
        self._shared.share(self, settings, changed & _FOR_A_WHOLE_FLEET)
        if "vehicle" in changed:
            self._sim_clock.reset()
        else:
            self._vehicle.publish_settings()
