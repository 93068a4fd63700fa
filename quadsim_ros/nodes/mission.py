"""Node `mission`: says where the vehicle should be, and holds the operator and the supervisor."""

import functools
import gc
from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import BatteryState

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.mission.feasibility import check_take_off, plan_whole_path
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.mission.mission import Mission
from quadsim_ros.mission.operator import Operator
from quadsim_ros.mission.platforms import NO_PLATFORMS, Platforms, needs_platforms
from quadsim_ros.mission.script import Script
from quadsim_ros.nodes.convert.operator_topics import serve_operator
from quadsim_ros.nodes.convert.plan_topics import PlanTopics
from quadsim_ros.nodes.convert.tick_messages import OdometryReader, RotorReader
from quadsim_ros.nodes.support.cdr_templates import Memo, decoded, stamp_of
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import (
    check_finite,
    read_values,
)
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.physics.readings import FEEDBACK
from quadsim_ros.specs.mission import Programme
from quadsim_ros.specs.settings import MissionSettings
from quadsim_ros.specs.world import World
from quadsim_ros.stack.config import StackConfig


def _read_controller(message: Any) -> tuple[tuple[str, bool, str], int, bool]:
    values = read_values(message, "commander", "armed", "failed_rotors")
    armed, landed = values["armed"] == "1", values.get("landed") == "1"
    failed = values["failed_rotors"]
    # A controller that does not say keeps its outside command until mission/resume.
    obeyed = values["commander"], armed, values.get("outside", "trajectory")
    return obeyed, int(failed[:10]) if failed.isdecimal() else 0, landed


def _load(settings: MissionSettings) -> Programme:
    return load_mission(settings.mission or "demo", settings.speed, settings.offset)


def _platforms_for(programme: Programme, config: StackConfig) -> Platforms:
    if not needs_platforms(programme, config.site.velocity):
        return NO_PLATFORMS
    # Unlike `load_world`, this reads no mesh: only a platform's is read, when it is needed.
    world = read(World, wrap({"obstacles": config.obstacles}, "world"))
    return Platforms(world.named_obstacles, (config.epoch - config.world_epoch) / NANOSECONDS)


class MissionNode(Follower):
    """Answers each tick on which a setpoint is due."""

    def __init__(self) -> None:
        super().__init__("mission")
        self._settings: MissionSettings = take_settings(self, self._on_parameters)
        self._programme = _load(self._settings)
        self._next: tuple[MissionSettings, Programme] | None = None  # for the next reset
        self._has_run_python = False
        self._rotor_subscription: Any = None
        self.load_compiled_code()
        self._feedback = np.zeros(1, FEEDBACK)

        self._plan = PlanTopics(self)
        self.publisher("sim/node_settings")

        self.subscribe("controller/status", self._on_controller, raw=True)
        serve_operator(self, lambda: self._operator if self.config else None)
        self._odometry = OdometryReader(self._feedback, with_variances=True)
        self._controller_statuses = Memo(DiagnosticArray, _read_controller)
        self.subscribe(
            "battery_state", functools.partial(self._on_state, "battery_state"), raw=True
        )
        self._follow_rotors(bool(self._programme.script))

    def close(self) -> None:
        """Let Python's clean-up run for a Python mission."""
        if self._has_run_python:
            gc.unfreeze()  # or the files that it left open would never be flushed

    def restart(self, config: StackConfig) -> None:
        """Make the mission and the operator anew, which runs a Python mission's file again."""
        if self._next:
            (self._settings, self._programme), self._next = self._next, None
            self.share_settings(replace(self._settings, mission=self._settings.mission or "demo"))
        is_python = bool(self._programme.script)
        self._has_run_python |= is_python
        self._follow_rotors(is_python)
        self.fly_on_odometry(config, functools.partial(self._on_state, "odom"))
        vehicle, gravity, tick = config.vehicle, config.site.gravity, config.timing.tick
        self._mission = Mission(
            self._programme,
            self._settings,
            vehicle,
            gravity,
            tick,
            config.flown_by,
            None,
            _platforms_for(self._programme, config),
            config.site.at_rest,
        )
        self._world_of = config
        self._rotors = RotorReader("velocity", len(vehicle.rotors))
        self._operator = Operator(self._mission, self._settings.operator)
        topics = ["battery_state", *["rotors/state"] * is_python, "odom"]
        self._latest = dict.fromkeys(topics, (-1, b""))
        self._answered = self._controller_stamp = -1
        self._plan.restart(self._mission, config.epoch)
        self._mission.load_kernels()
        if self._programme.is_empty:
            self.get_logger().info("ready; with no mission, it waits for a command", once=True)

    def _on_parameters(self, settings: MissionSettings, _: set[str]) -> None:
        """Load the next reset's mission, or raise InputError if it cannot be flown."""
        programme = _load(settings)
        if config := self.config:
            plan_whole_path(programme, config.site.position)
            self._warn_of_surroundings(programme, config)
        if programme.script:  # an error in loading it would otherwise end the node at the reset
            self._has_run_python = True
            Script(programme.script, 0, settings.step_timeout, programme.offset)
        for notice in programme.notices:
            self.log.info(f"{programme.name}: {notice}")
        self._next = settings, programme

    def _warn_of_surroundings(self, programme: Programme, config: StackConfig) -> None:
        """No refusal, since a reset may bring another world or start, and a spawn an obstacle."""
        try:
            if config.site.at_rest:
                check_take_off(programme, config.site.position[2])
            _platforms_for(programme, config).check(programme)
        except InputError as error:
            self.log.warning(f"as the world and the start are now, {error}")

    def _follow_rotors(self, wanted: bool) -> None:
        """Only a Python mission looks at them, and they come on every tick."""
        if wanted and not self._rotor_subscription:
            callback = functools.partial(self._on_state, "rotors/state")
            self._rotor_subscription = self.subscribe("rotors/state", callback, raw=True)
        elif self._rotor_subscription and not wanted:
            self.subscribed.remove(self._rotor_subscription)
            self._rotor_subscription = None

    def _on_state(self, topic: str, data: bytes) -> None:
        stamp = stamp_of(data)  # most ticks need no more read
        if not self.is_of_this_flight(stamp) or stamp < self._answered or topic not in self._latest:
            return
        self.ticking = True
        # A tick that comes again may be for an autopilot that has only just started.
        if topic == "odom" and stamp == self._latest[topic][0] and self._answered >= 0:
            self._plan.repeat()
            self._acknowledge_answer()
        self._latest[topic] = stamp, data
        self._answer_if_able()

    def _on_controller(self, data: bytes) -> None:
        stamp = stamp_of(data)
        if self.is_of_this_flight(stamp) and self.config and self.config.has_controller:
            obeyed, failed_rotors, landed = self._controller_statuses.content(data)
            self._mission.hear_controller(*obeyed)
            self._mission.record["watch"]["failed_rotors"] = failed_rotors
            self._mission.record["controller_landed"] = landed
            self._controller_stamp = stamp
            self._answer_if_able()

    def _answer_if_able(self) -> None:
        assert self.config
        stamp = self._latest["odom"][0]
        if stamp < 0 or not self._mission.is_due(stamp - self.epoch):
            return
        oldest = min(heard for heard, _ in self._latest.values())
        owes_status = self.config.has_controller and self._controller_stamp < self._answered
        if oldest < 0 or (self.config.lockstep and (oldest < stamp or owes_status)):
            return
        self._read_feedback(len(self.config.vehicle.rotors))
        if self._answered < 0 and stamp > self.epoch:
            self._join_late(stamp)
        if self._world_of is not self.config:
            self._world_of = self.config
            self._mission.change_platforms(_platforms_for(self._programme, self.config))
        self._mission.update(stamp - self.epoch, self._feedback)
        self._answered = stamp
        self.report(self._mission.take_events(), self.epoch)
        self._plan.publish()
        self._acknowledge_answer()

    def _acknowledge_answer(self) -> None:
        if self.config and self.config.control_period:
            self.acknowledge(self._answered)

    def lacking(self) -> tuple[int, str] | None:
        """The tick that it cannot answer yet, and the topic that is furthest behind."""
        stamps = {topic: stamp for topic, (stamp, _) in self._latest.items()}
        behind, newest = min(stamps, key=stamps.__getitem__), max(stamps.values())
        if stamps[behind] == newest or not self._mission.is_due(newest - self.epoch):
            return None
        return newest, self.odometry_topic if behind == "odom" else self.resolve_topic_name(behind)

    def _join_late(self, stamp: int) -> None:
        if self._mission.take_over(self._feedback[0]["odometry"]):
            self.get_logger().warning(
                f"it joins a flight at {(stamp - self.epoch) / NANOSECONDS:g} s, "
                "and flies the mission from its first step"
            )

    def _read_feedback(self, rotor_count: int) -> None:
        feedback = self._feedback[0]
        self._odometry.read(self._latest["odom"][1])
        charge = decoded(self._latest["battery_state"][1], BatteryState).percentage
        check_finite([charge])
        feedback["battery"]["percentage"] = charge
        if "rotors/state" in self._latest:
            speeds = self._rotors.read(self._latest["rotors/state"][1])
            feedback["rotors"]["speeds"][:rotor_count] = speeds
