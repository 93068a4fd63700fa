"""The bridge's part with `firmware`: it runs the firmware, and stands in for the mission node."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry

from quadsim_ros.autopilots.link import Link
from quadsim_ros.control.outside_commands import VelocityCommand
from quadsim_ros.control.reference import GUIDANCE
from quadsim_ros.firmware.guided import Pose
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.firmware.operator import FirmwareOperator
from quadsim_ros.firmware.session import FirmwareSession
from quadsim_ros.formats.new_file import OutputError
from quadsim_ros.maths.quaternions import heading
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.mission.planned_path import points_at
from quadsim_ros.nodes.convert.commands import disarmed_advice, read_pose, read_twist, read_velocity
from quadsim_ros.nodes.convert.guidance import GuidanceWriter
from quadsim_ros.nodes.convert.operator_topics import serve_operator
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.nodes.support.messages import header, write_odometry
from quadsim_ros.simulation.outputs import firmware_logs
from quadsim_ros.specs.controller_settings import ControllerSettings
from quadsim_ros.stack.config import StackConfig
from quadsim_ros.stack.messages.guidance import path

_NOT_PASSED_ON = ("command/trajectory", "command/attitude", "command/throttle")


class StartedFirmware:
    """Each flight gets a new run of the firmware, so that nothing stays from the one before."""

    session: FirmwareSession

    def __init__(self, node: Follower, link: Link, instance: int) -> None:
        self._node, self._link, self._instance = node, link, instance
        self._operator: FirmwareOperator | None = None  # while a firmware runs
        self._logs: Path | None = None
        self._flights = 0
        self._estimate = Odometry(child_frame_id=node.body_frame)
        for topic in ("mission/path", "mission/setpoint", "mission/status", "firmware/odometry"):
            node.publisher(topic)
        serve_operator(node, lambda: self._operator)
        node.serve_set_bool("controller/arm", self._on_arm)
        node.subscribe_reliably("command/pose", self._on_pose)
        node.subscribe("command/velocity", self._on_velocity)
        node.subscribe_reliably("cmd_vel", self._on_twist)
        for topic in _NOT_PASSED_ON:
            node.subscribe(topic, functools.partial(self._refuse, topic), raw=True)

    def restart(self, config: StackConfig) -> None:
        """End the firmware of the last flight, and start another."""
        assert config.firmware
        self.close()
        self._link.forget()
        simulator, mission, bag = config.firmware
        programme = load_mission(mission.mission or "demo", mission.speed, mission.offset)
        job = FirmwareJob.load(simulator, mission, programme, config.vehicle, config.site)
        guidance = np.zeros(1, GUIDANCE)[0]
        self.session = FirmwareSession(job, self._link, self._instance, guidance, is_alone=False)
        self._operator, self._flights = FirmwareOperator(self.session.station), self._flights + 1
        self._writer = GuidanceWriter(self._node.body_frame, guidance, len(job.vehicle.rotors))
        self._guidance: dict[str, bytes] = {}
        if bag:
            later = f"flight{self._flights}" * (self._flights > 1)
            self._logs = firmware_logs(bag) / self._node.namespace / later
        self._publish_path(job)

    def step(self, stamp: int) -> None:
        """Once the firmware has answered that tick."""
        node, station = self._node, self.session.station
        if not station.step(stamp - node.epoch):
            return
        node.report(station.take_events(), node.epoch)
        if station.has_estimate and node.publisher("firmware/odometry").get_subscription_count():
            self._estimate.header = header(stamp, node.world_frame)
            write_odometry(station.telemetry.estimate, self._estimate)
            node.publisher("firmware/odometry").publish(self._estimate)
        words = station.state, station.finding, station.in_command
        self._guidance = {
            "mission/setpoint": self._writer.setpoint(node.epoch, node.world_frame),
            "mission/status": self._writer.status(stamp, *words),
        }
        self.repeat()

    def repeat(self) -> None:
        """Publish the latest setpoint and status."""
        for topic, data in self._guidance.items():
            self._node.publisher(topic).publish(data)

    def close(self) -> None:
        """End the firmware, and keep its logs if there is a bag."""
        if self._operator is None:
            return
        self._operator = None
        try:
            self.session.close(self._logs)
            if self._logs:
                self._node.log.info(f"the firmware's logs are in {self._logs}")
        except OutputError as error:
            self._node.has_lost_output = True
            self._node.log.error(str(error))

    def _publish_path(self, job: FirmwareJob) -> None:
        content = path(points_at(job.waypoints()), 0, self._node.epoch, self._node.world_frame)
        self._node.publisher("mission/path").publish(message_for("mission/path", content))

    def _on_arm(self, armed: bool) -> tuple[bool, str]:
        return self._operator.arm(armed) if self._operator else (False, "no simulator yet")

    def _on_pose(self, message: Any) -> None:
        position, orientation = read_pose(message, self._node.world_frame)
        pose = Pose(position, heading(orientation), ControllerSettings.approach_speed)
        if self._operator and not self._operator.follow(pose):
            self._node.warn_rarely("disarmed", disarmed_advice("command/pose"))

    def _on_velocity(self, message: Any) -> None:
        wanted = read_velocity(message, self._node.world_frame, self._node.body_frame)
        self._follow_velocity("command/velocity", wanted)

    def _on_twist(self, message: Any) -> None:
        self._follow_velocity("cmd_vel", read_twist(message))

    def _follow_velocity(self, topic: str, command: VelocityCommand) -> None:
        if self._operator and not self._operator.follow_velocity(command):
            self._node.warn_rarely("disarmed", disarmed_advice(topic))

    def _refuse(self, topic: str, _: bytes) -> None:
        advice = f"{topic} does not reach a firmware; use command/pose or command/velocity"
        self._node.warn_rarely("not passed on", advice)
