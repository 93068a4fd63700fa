"""One vehicle of the simulation, with the topics that lead in and out of it."""

import json
from dataclasses import replace
from typing import Any

from std_msgs.msg import String

from quadsim_ros.events import Event
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.nodes.convert.camera_topics import CameraTopics
from quadsim_ros.nodes.convert.guidance import GuidanceListener
from quadsim_ros.nodes.convert.motor_listener import MotorListener
from quadsim_ros.nodes.convert.state_topics import StateTopics
from quadsim_ros.nodes.sim.progress_log import ProgressLog
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.graph import Neighbours
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    from_stamp,
    header,
    json_object,
    read_events,
)
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import INTEGRATING
from quadsim_ros.simulation.vehicle import ScoredVehicle
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.world import Conditions
from quadsim_ros.stack.lockstep.barrier import LockstepBarrier
from quadsim_ros.stack.lockstep.clock import SimClock
from quadsim_ros.stack.lockstep.vehicle import VehicleLockstep
from quadsim_ros.stack.wiring import ROSBAG2

_MOST_OUTSIDE_EVENTS = 500  # in a flight, so that a flood cannot crowd out our own


class VehicleWiring:
    """Does what its `lockstep` decides. `peers` are the stack's other nodes, with settings."""

    def __init__(
        self,
        node: StackNode,
        scene: Scene,
        clock: SimClock,
        simulation: Simulation,
        peers: dict[str, Any],
        neighbours: Neighbours,
    ) -> None:
        self.node, self.scene, self.clock = node, scene, clock
        self._peers, self._neighbours, settings = peers, neighbours, scene.settings
        self._simulation, self._slot, self._tick = simulation, len(clock.vehicles), simulation.tick
        own = slice(self._slot, self._slot + 1)
        self.odometry_topic = "odom"  # on which our controller and mission fly
        self.log, self.warn_rarely, self.wait_until = node.log, node.warn_rarely, node.spin_until
        self.receive = node.subscribed.deliver

        node.publisher("events")
        self.progress_log = ProgressLog(node, settings.summary)
        self.state, self.camera = StateTopics(node, settings), CameraTopics(node, settings, peers)
        self.publish_summary, self.publish_state = self.progress_log.conclude, self.state.publish

        node.subscribe("events", self._on_events)
        node.subscribe("sim/ack", self._on_acknowledgement)
        node.subscribe("sim/node_settings", self._on_node_settings, latched=True)
        self.guidance = GuidanceListener(node, simulation.data.guidance[own])
        motor_topic = neighbours.remapped.get("command/motors", "command/motors")
        self.barrier: LockstepBarrier = LockstepBarrier(settings, peers, self.guidance, motor_topic)
        self.lockstep: VehicleLockstep = VehicleLockstep(self, settings, node.namespace)
        command, held = simulation.plants.inputs["command"][own], self.barrier.is_on_a_timer
        self.motors = MotorListener(node, command, self.lockstep.admits, held)

    def restart(self) -> None:
        """Put the vehicle at its start, at the barrier's epoch."""
        scene, epoch = self.scene, self.barrier.epoch
        self.simulated = ScoredVehicle(self._simulation, self._slot, scene)
        self.scorecard = self.simulated.scorecard
        self.motors.restart(len(scene.true_vehicle.rotors), scene.settings.initial.rotor_speed)
        self._site = scene.site
        self._outside_events, self._view_since = 0, epoch
        self.guidance.restart(epoch)
        self.state.restart(self.simulated, scene, epoch)
        self.camera.restart(self.simulated, epoch)
        self._turn_camera()

    def score(self) -> bool:
        """Score this tick. True if the flight ends with it."""
        if events := self.scorecard.explain(self.guidance.off_track):
            self.tell(events)
        self.scorecard.end_as(self.guidance.state)
        return self.simulated.score()

    def integrate(self) -> list[Event]:
        """Integrate one tick under the held motor command. Returns what happened in it."""
        self.simulated.run(INTEGRATING)
        return self.simulated.take_events()

    def result(self, cut_short: Outcome | None = None) -> Result:
        """The score up to the present tick, with every event so far."""
        return self.scorecard.result(cut_short)

    def flush(self) -> None:
        """Take the last events, send the last frames, and let the trace end at this tick."""
        self.receive(0.0)
        self.camera.finish()
        if self.simulated.time > 0 and not (self.lockstep.is_scored or self.lockstep.outcome.ended):
            self.simulated.score()

    def stop_motors(self) -> None:
        """Replace the held motor command with zero."""
        self.motors.records["values"] = 0.0

    def change(self, settings: SimulatorSettings, changed: set[str]) -> None:
        """Take new parameters, or raise InputError. A new vehicle flies from the next restart."""
        scene = replace(self.scene, settings=self._with_barrier_settings(settings))
        # Only the conditions that were set: the schedule may have moved the others.
        names = [name.removeprefix("conditions.") for name in changed if "conditions." in name]
        if {"failed_rotor", "failed_rotors"}.intersection(names):  # together they name the rotors
            names += ["failed_rotor", "failed_rotors"]
        wanted = scene.true_world.conditions
        conditions = Conditions(**{name: getattr(wanted, name) for name in names})
        if "vehicle" in changed:
            loaded = Scene.load(scene.settings, world=scene.world)
            scene = replace(scene, vehicle=loaded.vehicle, true_vehicle=loaded.true_vehicle)
            for notice in scene.check():
                self.log.warning(notice)
        elif names:
            self.simulated.change(conditions)
        if "drag_area" in names and conditions.drag_area is None:
            self.simulated.restore_drag_area()
        if settings.camera != self.scene.settings.camera:
            self._view_since = self.barrier.stamp + self._tick * self.lockstep.is_published
        self.scene = scene

    def publish_camera(self) -> None:
        """Publish this tick's frames. A tick that is published again keeps its view."""
        if self._view != self.scene.settings.camera.view and self.barrier.stamp >= self._view_since:
            self._turn_camera()
        self.camera.publish(self._view)

    def publish_epoch(self) -> None:
        """Publish the description, the settings and last sim/epoch, on which our nodes restart."""
        description = json.dumps(self.scene.vehicle.describe())
        self.node.publisher("vehicle/description").publish(String(data=description))
        self.publish_settings()
        self.node.publisher("sim/epoch").publish(header(self.barrier.epoch))

    def publish_settings(self) -> None:
        """Publish sim/settings."""
        scene = self.scene
        settings = {
            **self._neighbours.identity,
            "epoch_ns": self.barrier.epoch,
            "view_since_ns": self._view_since,
            "topics": self._neighbours.remapped,
            "truth": self.node.resolve_topic_name("odom"),
            "odometry": self.odometry_topic,
            "seed": scene.settings.seed,
            "simulator": to_plain(self._with_barrier_settings(scene.settings)),
            **self._peers,
            "vehicle": scene.vehicle.describe(),
            "world": to_plain(scene.world),
            "site": to_plain(self._site),
        }
        self.node.publisher("sim/settings").publish(String(data=json.dumps(settings)))

    def unacknowledged(self) -> list[str]:
        """What the first tick waits for from `ros2 bag record`, which sends no sim/ack."""
        return self._neighbours.rosbag2_missing() if ROSBAG2 in self._peers else []

    def tell(self, events: list[Event]) -> None:
        """Publish, log and score these events."""
        self.node.report(events, self.barrier.epoch)
        self._note(events)

    def _note(self, events: list[Event]) -> None:
        self.scorecard.add_events(events)
        self.progress_log.tell(events)

    def _turn_camera(self) -> None:
        self._view = self.scene.settings.camera.view
        self.state.publish_fixed_frames(self._view)

    def _with_barrier_settings(self, settings: SimulatorSettings) -> SimulatorSettings:
        """A participant may have turned either off."""
        waits = self.barrier.waits_for_autopilot
        return replace(settings, lockstep=self.barrier.lockstep, wait_for_autopilot=waits)

    def _on_acknowledgement(self, message: Any) -> None:
        self.barrier.acknowledge(message.frame_id, from_stamp(message.stamp))

    def _on_node_settings(self, message: Any) -> None:
        told = json_object(message.data).items()
        news = {name: own for name, own in told if name in self._peers and isinstance(own, dict)}
        if self._peers | news != self._peers:
            self._peers |= news
            self.publish_settings()

    def _on_events(self, message: Any) -> None:
        message.status = [entry for entry in message.status if entry.hardware_id != self.node.role]
        if any(entry.hardware_id not in self._peers for entry in message.status):
            self._outside_events += len(message.status)
            if self._outside_events > _MOST_OUTSIDE_EVENTS:
                raise BadMessageError(f"a flight keeps {_MOST_OUTSIDE_EVENTS} from other nodes")
        now = self.barrier.flight_time  # for one that is stamped with wall time
        events = read_events(message, self.barrier.epoch)
        self._note([replace(e, time=min(e.time, now)) for e in events if e.time >= 0])
