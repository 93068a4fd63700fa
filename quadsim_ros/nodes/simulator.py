"""Node `simulator`: owns one vehicle's plant. A fleet has one each, under one SimClock."""

import json
from dataclasses import replace
from typing import Any

from std_msgs.msg import String

from quadsim_ros.errors import InputError
from quadsim_ros.events import WARNING, Event
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.kernel import NANOSECONDS, Record, nanoseconds
from quadsim_ros.nodes.convert.camera_topics import CameraTopics
from quadsim_ros.nodes.convert.guidance import GuidanceListener
from quadsim_ros.nodes.convert.motor_listener import MotorListener
from quadsim_ros.nodes.convert.state_topics import StateTopics
from quadsim_ros.nodes.sim.clock_topic import ClockTopic
from quadsim_ros.nodes.sim.participants import Participants
from quadsim_ros.nodes.sim.progress_log import ProgressLog
from quadsim_ros.nodes.support.base import POLL_PERIOD, StackNode
from quadsim_ros.nodes.support.follower import LACKS, REACHES
from quadsim_ros.nodes.support.graph import Neighbours, read_peers
from quadsim_ros.nodes.support.messages import BadMessageError, from_stamp, header, read_events
from quadsim_ros.nodes.support.parameters import declare_settings, read_settings, take_parameter
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.simulation.score import Scorecard
from quadsim_ros.simulation.setup.control_period import suit_control_period
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.specs.parameters import parameter_values
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.world import Conditions, Origin
from quadsim_ros.stack.lockstep.barrier import LockstepBarrier
from quadsim_ros.stack.lockstep.clock import SimClock
from quadsim_ros.stack.lockstep.outcome import FlightOutcome
from quadsim_ros.stack.lockstep.stall_watch import StallWatch
from quadsim_ros.stack.wiring import ROSBAG2

_MOST_OUTSIDE_EVENTS = 500  # in a flight, so that a flood cannot crowd out our own
_SILENCE_STOPS_MOTORS = NANOSECONDS // 2  # of simulated time
_FOR_A_WHOLE_FLEET = {"real_time_factor"} | {
    f"conditions.{name}" for name in ("air_density", "temperature_c", "wind", "gust", "turbulence")
}


class SimulatorNode(StackNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        neighbours = self._neighbours = Neighbours(self)
        lockstep_is_auto = take_parameter(self, "lockstep_is_auto")
        home = take_parameter(self, "home")
        settings, notices = suit_control_period(read_settings(self))
        for notice in notices:
            self.get_logger().info(notice)
        lockstep_is_auto = lockstep_is_auto or settings.lockstep is None
        settings = replace(settings, lockstep=settings.in_lockstep)
        scene = Scene.load(settings, home=home and Origin(**json.loads(home)))
        # The parameters show the world's conditions, so that reading one gives a number.
        settings = replace(settings, conditions=scene.true_world.conditions)
        self._scene = replace(scene, settings=settings)
        if settings.is_fleet:
            raise InputError("vehicles: start a fleet with ros2 launch, or with quadsim fly")
        self._scene.check()
        check_new_path("summary", settings.summary)
        declare_settings(self, settings, self._on_settings)
        self.world_frame = settings.world_frame
        self.peers = read_peers(self, settings)
        self.load_compiled_code()
        neighbours.refuse_a_second_simulator()

        self._tick = nanoseconds(settings.tick)
        self.barrier: LockstepBarrier = LockstepBarrier(settings, self.peers, neighbours.remapped)
        self.keeper = self.shared(SimClock, settings)
        self.keeper.vehicles.append(self)
        self._leads = len(self.keeper.vehicles) == 1
        self.has_flown = False
        self._stalls = StallWatch(self, settings)

        self.publisher("events")
        self._progress_log = ProgressLog(self)
        self.outcome: FlightOutcome = FlightOutcome(self, self._progress_log)
        self.clock: ClockTopic = self.shared(ClockTopic, self, settings.publish_clock)
        self._state = StateTopics(self, settings)
        self._camera = CameraTopics(self, settings, self.peers)

        self.subscribe("events", self._on_events)
        self.subscribe("sim/ack", self._on_acknowledgement)
        self._guidance = GuidanceListener(self)
        self._motors = MotorListener(self, self._admits, held=self.barrier.is_on_a_timer)
        self.outsiders = Participants(self, settings, lockstep_is_auto)
        self.keeper.serve_from(self)

        # `ros2 bag record --use-sim-time` takes a clock that reads zero for no clock.
        self.restart((self.clock.period or self._tick) if ROSBAG2 in self.peers else 0)

    def restart(self, epoch: int) -> None:
        self.plant, self.stamp = self._scene.new_plant(), epoch
        self.scorecard = Scorecard(self.plant, self._scene.settings)
        self._motors.restart(
            len(self.plant.vehicle.rotors), self._scene.settings.initial.rotor_speed
        )
        self._outside_events = 0
        # These two change nothing; they load the compiled code before the first tick.
        self._scene.new_plant().update(0, self._motors.records)
        Scorecard(self.plant, self._scene.settings).observe(self._guidance.records)
        self.barrier.restart(epoch)
        self._guidance.restart(epoch)
        self._site = self._scene.site(self.plant)
        self._state.restart(self.plant, self._scene, epoch)
        self._camera.restart(self.plant, epoch)
        for participant in self.outsiders.all:
            participant.restart()
        self._view_since = epoch
        self._turn_camera()
        self.is_published = self._scored = False
        self._stalls.begin()
        self.outcome.ended = None
        description = json.dumps(self._scene.vehicle.describe())
        self.publisher("vehicle/description").publish(String(data=description))
        self.publish_settings()
        self.publisher("sim/epoch").publish(header(epoch))

    def _turn_camera(self) -> None:
        self._view = self._scene.settings.camera.view
        self._state.publish_fixed_frames(self._view)

    def publish_settings(self) -> None:
        scene = self._scene
        settings = {
            **self._neighbours.identity,
            "epoch_ns": self.barrier.epoch,
            "view_since_ns": self._view_since,
            "topics": self._neighbours.remapped,
            "truth": self.resolve_topic_name("odom"),
            "odometry": self.outsiders.odometry,
            "seed": scene.settings.seed,
            "simulator": to_plain(scene.settings),
            **self.peers,
            "vehicle": scene.vehicle.describe(),
            "world": to_plain(scene.world),
            "site": to_plain(self._site),
        }
        self.publisher("sim/settings").publish(String(data=json.dumps(settings)))

    @property
    def settings(self) -> SimulatorSettings:
        return self._scene.settings

    @property
    def has_ended(self) -> bool:
        return self.outcome.ended is not None

    @property
    def last_position(self) -> Any:
        """Where it is, or where its flight ended."""
        return self.scorecard.record["last_position"]

    @property
    def samples(self) -> Record:
        return self._state.samples

    @property
    def gravity(self) -> float:
        return self._scene.world.gravity

    def act(self) -> float:
        return self.keeper.act() if self._leads else POLL_PERIOD

    def deliver(self) -> bool:
        """Publish this tick, as far as the others allow. True when /clock may follow it."""
        if not self.is_published:
            if not self.outsiders.are_ready() or self.barrier.not_reset():
                return False
            self._publish_tick()
        return not self.outsiders.all or self.outsiders.are_ready_for_clock()

    def settle(self) -> bool:
        """Score this tick, once it is answered. True when that is done."""
        if self.outsiders.all and not (self._scored or self.outsiders.have_answered()):
            return False
        if not self._scored and not self._missing():
            self._scored = True
            has_begun = not self.outsiders.all or self.outsiders.has_flight_begun
            if has_begun and not self.has_ended:
                if events := self.scorecard.explain(self._guidance.off_track):
                    self.tell(events)
                if self.scorecard.observe(self._guidance.records):
                    self.outcome.ended = self.scorecard.result(0.0)
        return self._scored

    def is_waiting(self) -> bool:
        """Whether nothing can be done until a message comes."""
        return not self.outsiders.all and bool(self._missing())

    def inputs_missing(self) -> list[str]:
        guidance = self._guidance
        return self.barrier.inputs_missing(self.stamp, guidance.began, guidance.valid_until)

    def _missing(self) -> list[str]:
        awaited = [self.outsiders.awaited] if self.outsiders.awaited else []
        if not self.is_published:
            return awaited or self.barrier.not_reset()
        missing = awaited or self.barrier.missing(self.stamp, self._guidance.valid_until)
        if not missing and self.keeper.started_at is None and ROSBAG2 in self.peers:
            return self._neighbours.rosbag2_missing()
        return missing

    def advance(self) -> None:
        events = []
        commanded_at = self.barrier.commanded_at
        if commanded_at is not None and self.stamp - commanded_at >= _SILENCE_STOPS_MOTORS:
            self.barrier.commanded_at = None
            self._motors.stop_motors()
            detail = "no command for 0.5 s, so the motors stop"
            events.append(Event(self.plant.time / NANOSECONDS, "command_timeout", detail, WARNING))
        events += self.plant.update(self.plant.time + self._tick, self._motors.records)
        self.stamp += self._tick
        if events:
            self.tell(events)
        self._scored, self.has_flown = False, True
        self._publish_tick()

    def publish_state(self) -> None:
        has_mission = "mission" in self.peers or self._guidance.valid_until >= 0
        # The setpoint may already have come, when a tick is published again.
        due = not self._guidance.began < self.stamp < self._guidance.valid_until
        self._camera.publish(self._view)
        if self._leads and not self.clock.is_delayed:
            self.clock.publish(self.stamp)
        for participant in self.outsiders.all:
            participant.before_publishing()
        self._state.publish(due if has_mission else None)
        for participant in self.outsiders.all:
            participant.after_publishing()

    def _publish_tick(self) -> None:
        if self._view != self._scene.settings.camera.view:
            self._turn_camera()
        self.publish_state()
        self.is_published = True
        self._stalls.begin()

    def housekeeping(self) -> None:
        if self.exit_status is not None:
            return
        self._camera.housekeeping()
        self._state.markers.repeat_for_new_subscribers()
        if self._neighbours.look(self._leads) and self._leads:
            self.clock.look_for_rivals()
        for participant in self.outsiders.all:
            participant.housekeeping()
        missing = [] if self._scored else self._missing()
        waited = self._stalls.look(missing, self._state.audience())
        self.outcome.publish(mission_is_finished=self._guidance.state == "completed")
        state = "paused" if self.keeper.paused else self._guidance.state or "running"
        state = self.keeper.ended_as or state
        self._progress_log.progress(
            self.plant, self.stamp, "waiting" if missing and waited > 0.5 else state, self._leads
        )

    def wind_down(self) -> None:
        self.keeper.finish("interrupted")

    def conclude(self, wall_time: float, cut_short: Outcome | None) -> Result:
        self.subscribed.deliver(0.0)  # events that left with the last answers
        self._camera.finish()
        if self.plant.time > 0 and not (self._scored or self.has_ended):
            self.scorecard.observe(self._guidance.records)  # so that the trace ends at sim_time
        return self.outcome.conclude(wall_time, cut_short)

    def tell(self, events: list[Event]) -> None:
        self.report(events, self.barrier.epoch)
        self._note(events)

    def _note(self, events: list[Event]) -> None:
        self.scorecard.add_events(events)
        self._progress_log.tell(events)

    def _on_events(self, message: Any) -> None:
        message.status = [entry for entry in message.status if entry.hardware_id != self.role]
        if any(entry.hardware_id not in self.peers for entry in message.status):
            self._outside_events += len(message.status)
            if self._outside_events > _MOST_OUTSIDE_EVENTS:
                raise BadMessageError(f"a flight keeps {_MOST_OUTSIDE_EVENTS} from other nodes")
        now = self.plant.time / NANOSECONDS  # for one that is stamped with wall time
        events = read_events(message, self.barrier.epoch)
        self._note([replace(e, time=min(e.time, now)) for e in events if e.time >= 0])

    def _on_acknowledgement(self, message: Any) -> None:
        # One past the last tick is the recorder's word for the summary.
        if (stamp := from_stamp(message.stamp)) <= self.stamp + 1:
            node, _, topic = message.frame_id.partition(LACKS)
            node, _, autopilot = node.partition(REACHES)
            if topic:
                self.barrier.note_lack(node, topic, stamp)
            elif autopilot:
                self.barrier.note_link(node, autopilot, stamp)
            else:
                self.barrier.acknowledge(node, stamp)

    def _admits(self, stamp: int) -> bool:
        if not self.is_published:
            return False
        for participant in self.outsiders.all:
            participant.hear_motors(stamp)
        return self.barrier.is_on_a_timer or self.barrier.admit(stamp, self.stamp)

    def apply_motor_command(self) -> None:
        """With `control_period`, the newest command acts from this tick on."""
        self._motors.release()
        self.barrier.commanded_at = self.stamp

    def change_waiting(self, lockstep: bool, wait_for_autopilot: bool) -> None:
        """Our other nodes follow once the settings are published."""
        self.barrier.lockstep, self.barrier.waits_for_autopilot = lockstep, wait_for_autopilot
        self._scene = replace(
            self._scene, settings=self._with_barrier_settings(self._scene.settings)
        )

    def _with_barrier_settings(self, settings: SimulatorSettings) -> SimulatorSettings:
        waits = self.barrier.waits_for_autopilot
        return replace(settings, lockstep=self.barrier.lockstep, wait_for_autopilot=waits)

    def _on_settings(self, settings: SimulatorSettings, changed: set[str]) -> None:
        settings = self._with_barrier_settings(settings)
        scene = replace(self._scene, settings=settings)
        if "vehicle" in changed:
            scene = Scene.load(settings, world=scene.world)
        # Only the conditions that were set: the schedule may have moved the others.
        names = [name.removeprefix("conditions.") for name in changed if "conditions." in name]
        if {"failed_rotor", "failed_rotors"}.intersection(names):  # together they name the rotors
            names += ["failed_rotor", "failed_rotors"]
        conditions = Conditions(
            **{name: getattr(scene.true_world.conditions, name) for name in names}
        )
        if "vehicle" in changed:
            for notice in scene.check():
                self.get_logger().warning(notice)
        elif names:
            self.plant.change(conditions)
        if "drag_area" in names and conditions.drag_area is None:
            self.plant.restore_drag_area()
        if settings.camera != self._scene.settings.camera:
            self._view_since = self.stamp + (self._tick if self.is_published else 0)
        self._scene = scene
        self.keeper.pace(settings.real_time_factor)
        values = parameter_values(settings)
        self.keeper.share(self, {name: values[name] for name in changed & _FOR_A_WHOLE_FLEET})
        if "vehicle" in changed:
            self.keeper.reset()
        else:
            self.publish_settings()
