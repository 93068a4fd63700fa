"""Node `controller`: odometry and whoever is in command in, motor commands out."""

import functools
import gc
from typing import Any

import numpy as np

from quadsim_ros.control.controller import Controller
from quadsim_ros.control.reference import GUIDANCE
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.convert.commands import (
    ONE_SHOT,
    READERS,
    Context,
    disarmed_advice,
    read_attitude,
    read_sticks,
)
from quadsim_ros.nodes.convert.gain_parameters import GainsInUse
from quadsim_ros.nodes.convert.guidance import GuidanceListener
from quadsim_ros.nodes.convert.now_topics import NowTopics
from quadsim_ros.nodes.convert.tick_messages import OdometryReader, RotorReader, joints_template
from quadsim_ros.nodes.support.base import POLL_PERIOD
from quadsim_ros.nodes.support.cdr_templates import stamp_of
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.from_content import restamper
from quadsim_ros.nodes.support.messages import from_stamp
from quadsim_ros.nodes.support.parameters import take_parameter, take_settings
from quadsim_ros.physics.readings import FEEDBACK
from quadsim_ros.simulation.hooks.hook import UserController
from quadsim_ros.simulation.setup.controller_source import Source
from quadsim_ros.specs.controller_settings import ControllerSettings
from quadsim_ros.stack.config import StackConfig
from quadsim_ros.stack.lockstep.attitude_stream import NO_COMMAND, AttitudeStream
from quadsim_ros.stack.messages.guidance import controller_status
from quadsim_ros.stack.topics import MOTOR_FIELDS


class ControllerNode(Follower):
    """The arbiter and the cascade, and the user's controller if `source` names one."""

    def __init__(self) -> None:
        super().__init__("controller")
        fleet = take_parameter(self, "fleet")
        self._settings: ControllerSettings = take_settings(self, self._change_settings)
        self._gains_in_use = GainsInUse(self)
        self._source = Source.read(self._settings.source) if self._settings.source else None
        self.load_compiled_code()
        self._feedback = np.zeros(1, FEEDBACK)
        self._odometry = OdometryReader(self._feedback, with_variances=False)
        self._rotor_speeds = self._feedback[0]["rotors"]["speeds"]
        self._statuses = restamper("controller/status")
        self._hears_picked_attitudes = False

        for topic in (
            "controller/status",
            "command/motor_throttle",
            "command/motors",
            "sim/node_settings",
        ):
            self.publisher(topic)

        self._guidance = GuidanceListener(self, np.zeros(1, GUIDANCE))
        for topic in READERS:
            subscribe = self.subscribe_reliably if topic in ONE_SHOT else self.subscribe
            subscribe(topic, functools.partial(self._on_command, topic))
        self.subscribe("pilot/command", self._on_sticks)
        self.subscribe("rotors/state", self._on_rotors, raw=True)
        self.serve_set_bool("controller/arm", self._on_arm)
        self._now: NowTopics | None = None
        if self._source:
            self._now = NowTopics(self, self._feedback, self._guidance.records, fleet)

    def close(self) -> None:
        """Let Python's clean-up flush the files that the user's code has left open."""
        if self._source:
            gc.unfreeze()

    def restart(self, config: StackConfig) -> None:
        """Make both controllers anew."""
        self.fly_on_odometry(config, self._on_odometry)
        vehicle, self._rotor_count = config.vehicle, len(config.vehicle.rotors)
        self._controller = Controller(vehicle, config.site.gravity, self._settings, config.timing)
        self._gains_in_use.show(self._controller.gains(self._settings))
        self._rotors = RotorReader("velocity", self._rotor_count)
        self._answers = [  # for speeds, and for throttles
            (self.publisher(topic), joints_template("", self._rotor_count, field))
            for topic, field in MOTOR_FIELDS.items()
        ]
        self._guidance.restart(config.epoch)
        if config.control_period and not self._hears_picked_attitudes:
            self._hears_picked_attitudes = True
            self.subscribe("sim/attitude", self._on_picked_attitude)
        self._odometry_stamp = self._rotors_stamp = self._answered = -1
        self._reported: tuple[int, str, bool] | None = None
        self._status = b""
        self._attitudes = AttitudeStream(
            lambda: self.config or config, self._controller.arbiter, self.warn_rarely
        )
        # Disarmed at time 0, this only loads the compiled code.
        self._controller.update(0, self._feedback, self._guidance.records)
        if self._now:
            self._now.restart(self._rotor_count)
            tick, command = nanoseconds(config.timing.tick), self._controller.commands[0]
            self._users = UserController(self._source, vehicle, tick, command)

    def _change_settings(self, settings: ControllerSettings, names: set[str]) -> None:
        """They act from the next tick, and `restart` keeps them."""
        self._settings = settings
        if self.config:
            self._controller.change(settings)
            self._gains_in_use.show(self._controller.gains(settings))
        self.share_settings(settings)

    def act(self) -> float:
        """Answer the newest odometry, once all that belongs to its tick has come."""
        if self.config and self._odometry_stamp > self._answered and self._holds_all_inputs():
            stamp = self._answered = self._odometry_stamp
            self._attitudes.pass_on(stamp)
            time = stamp - self.epoch
            if self._now:
                self._users.update(self._now.snapshot(time))
            command = self._controller.update(time, self._feedback, self._guidance.records)[0]
            self.report(self._controller.take_events(), self.epoch)
            arbiter = self._controller.arbiter
            news = (self._guidance.valid_until, arbiter.commander, arbiter.armed)
            if news != self._reported:
                self._reported = news
                self._publish_status(stamp)
            publisher, template = self._answers[bool(command["throttle"])]
            answer = template.filled(stamp, command["values"][: self._rotor_count])
            self._publish_answer = functools.partial(publisher.publish, answer)
            self._publish_answer()
        return POLL_PERIOD

    def _publish_status(self, stamp: int) -> None:
        """On a change, and for each setpoint: the mission waits for it before the next."""
        record, arbiter = self._controller.record, self._controller.arbiter
        told = arbiter.commander, arbiter.armed, arbiter.outside_activity
        flown = record["level"], record["watch"]["failed"], record["ground"]["phase"]
        values = *told, *flown, record["allocation"]["saturated"]
        self._status = self._statuses.stamped(stamp, values, controller_status, *values)
        self.publisher("controller/status").publish(self._status)

    def _holds_all_inputs(self) -> bool:
        stamp = self._odometry_stamp
        if self._attitudes.is_awaited(stamp, self._guidance.began) or self._lacking_for_user():
            return False
        if self.config and not self.config.lockstep:
            # The setpoint that is due gets one tick to come, since the last one ends in a hold.
            return self._rotors_stamp >= self.epoch and stamp != self._guidance.valid_until
        return self._rotors_stamp == stamp and stamp < self._guidance.valid_until

    def _lacking_for_user(self) -> str:
        """Without lockstep, the latest of each topic will do."""
        if not (self._now and self.config):
            return ""
        stamps = self._odometry_stamp, self._guidance.began
        return self._now.lacking(*stamps if self.config.lockstep else (self.epoch, self.epoch))

    def lacking(self) -> tuple[int, str] | None:
        """The tick that it cannot answer yet, and the topic that it waits for."""
        if self._rotors_stamp > self._odometry_stamp:
            return self._rotors_stamp, self.odometry_topic
        if self._rotors_stamp < self._odometry_stamp:
            return self._odometry_stamp, self.resolve_topic_name("rotors/state")
        if self._odometry_stamp > self._answered and (topic := self._lacking_for_user()):
            return self._odometry_stamp, self.resolve_topic_name(topic)
        return None

    def _on_rotors(self, data: bytes) -> None:
        stamp = stamp_of(data)
        if self.is_of_this_flight(stamp):
            self._rotor_speeds[: self._rotor_count] = self._rotors.read(data)
            self._rotors_stamp = stamp

    def _on_odometry(self, data: bytes) -> None:
        stamp = stamp_of(data)
        if not self.is_of_this_flight(stamp):
            return
        self.ticking = True
        if stamp == self._odometry_stamp and self._status:
            self.publisher("controller/status").publish(self._status)
        if stamp == self._answered:
            self._publish_answer()
        elif stamp > self._answered:
            self._odometry.read(data)
            self._odometry_stamp = stamp

    def _on_command(self, topic: str, message: Any) -> None:
        if not self.config:
            return
        now = max(self._answered - self.epoch, 0)
        timeout = self._settings.command_timeout
        context = Context(
            now, self.epoch, self.body_frame, self._rotor_count, timeout, self.world_frame
        )
        arbiter, command = self._controller.arbiter, READERS[topic](message, context)
        if self._attitudes.is_the_autopilot and topic == "command/attitude":
            if not self.config.control_period:  # else the simulator picks, on sim/attitude
                self._attitudes.hear(from_stamp(message.header.stamp), command)
            return
        arbiter.command(command, continues=topic == "command/trajectory")
        if not arbiter.armed:
            self.warn_rarely("disarmed", disarmed_advice(topic))

    def _on_picked_attitude(self, message: Any) -> None:
        command = None if message.header.frame_id == NO_COMMAND else read_attitude(message)
        self._attitudes.hear(from_stamp(message.header.stamp), command)

    def _on_sticks(self, message: Any) -> None:
        if self.is_of_this_flight(from_stamp(message.header.stamp)):
            self._controller.arbiter.move_sticks(read_sticks(message))

    def _on_arm(self, armed: bool) -> tuple[bool, str]:
        return self._controller.arbiter.arm(armed) if self.config else (False, "no simulator yet")
