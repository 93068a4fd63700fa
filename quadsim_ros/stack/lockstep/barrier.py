"""Decides when the simulator may leave a tick, and what it is waiting for until then."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Protocol

from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.specs.settings import MOTOR_NODES, SimulatorSettings
from quadsim_ros.stack.topics import RECORDER_WINDOW

_FOLLOWERS = (*dict.fromkeys(MOTOR_NODES.values()), "mission", "estimator", "pilot")
FEED_AUTOPILOT = ("mission", "estimator")  # a user's autopilot may read what these publish
LACKS = " lacks "  # in the frame_id on sim/ack, between a node and the topic that it waits for
REACHES = " reaches "  # there too, between a node and an autopilot that it is connected to


class SetpointSpan(Protocol):
    """The stamps between which the mission's newest setpoint holds; -1 before the first."""

    began: int
    valid_until: int


class LockstepBarrier:
    """One vehicle's present tick, and who has answered it. All times are stamps, in ns.

    `peers` are the stack's other nodes, and `motors` is the motor topic's name for messages.
    """

    def __init__(
        self, settings: SimulatorSettings, peers: Iterable[str], setpoint: SetpointSpan, motors: str
    ) -> None:
        self.lockstep, self.waits_for_autopilot = settings.in_lockstep, settings.wait_for_autopilot
        # Then the motors' commands come once a period, and TimerAutopilot waits for them.
        self.is_on_a_timer = settings.control_period > 0 and settings.autopilot == "external"
        self.peers, self._setpoint, self._motors = list(peers), setpoint, motors
        self._window = RECORDER_WINDOW * nanoseconds(settings.tick)
        self._autopilot = settings.autopilot
        self._acknowledged: dict[str, int] = {}
        self.unrecorded: Callable[[], list[str]] = list  # topics that a new vehicle has brought
        self.restart(0)

    def restart(self, epoch: int) -> None:
        """Begin a flight whose first tick is stamped `epoch`."""
        self.epoch = self.stamp = epoch
        self.start: int | None = epoch  # the first tick with odometry to fly on, once it has come
        self._lacking: dict[str, tuple[int, str]] = {}
        self._links: set[tuple[str, str]] = set()
        self.commanded_at: int | None = None  # the tick during which the last command came
        self._heard_autopilot = False
        self._stray_stamps: deque[int] = deque(maxlen=3)

    @property
    def flight_time(self) -> float:
        """Simulated seconds since the epoch."""
        return (self.stamp - self.epoch) / NANOSECONDS

    def acknowledge(self, text: str, stamp: int) -> None:
        """Take a message of sim/ack: "NODE", "NODE lacks TOPIC" or "NODE reaches AUTOPILOT"."""
        node, _, topic = text.partition(LACKS)
        node, _, autopilot = node.partition(REACHES)
        # The recorder acknowledges the summary with a stamp one past the last tick.
        if node not in self.peers or stamp > self.stamp + 1:
            return
        if topic:
            self._lacking[node] = stamp, topic
        elif not autopilot:
            self._acknowledged[node] = max(stamp, self._acknowledged.get(node, stamp))
        elif stamp == self.epoch:
            self._links.add((node, autopilot))

    def not_linked(self, autopilots: Iterable[str]) -> str:
        """The first connection from a node of ours to these that discovery has yet to make."""
        for name in autopilots:
            for node in FEED_AUTOPILOT:
                if node in self.peers and (node, name) not in self._links:
                    return f"node {node} to connect to {name}"
        return ""

    def has_done(self, node: str, stamp: int) -> bool:
        """Whether the node has acknowledged that stamp, or is not in the stack."""
        return node not in self.peers or self._acknowledged.get(node, -1) >= stamp

    def admit(self, command_stamp: int) -> bool:
        """Whether a motor command counts: in lockstep, only the first with this tick's stamp."""
        if self.start is None:
            return False
        self._heard_autopilot = True
        if self.lockstep and (command_stamp != self.stamp or self.commanded_at == self.stamp):
            if command_stamp not in self._stray_stamps:
                self._stray_stamps.append(command_stamp)
            return False
        self.commanded_at = self.stamp
        return True

    def not_reset(self) -> list[str]:
        """The nodes that have yet to acknowledge this flight's epoch, or to follow its topics."""
        late = [f"node {node}" for node in _FOLLOWERS if not self.has_done(node, self.epoch)]
        return late + [f"node recorder to subscribe to {topic}" for topic in self.unrecorded()]

    def awaits_command(self) -> bool:
        """Whether this tick needs a motor command, and has none yet."""
        expected = (self.waits_for_autopilot or self._heard_autopilot) and not self.is_on_a_timer
        return expected and self.commanded_at != self.stamp and self._is_in_step()

    def mission_is_due(self) -> bool | None:
        """Whether the mission answers this tick. None if no mission is known."""
        began, valid_until = self._setpoint.began, self._setpoint.valid_until
        has_mission = "mission" in self.peers or valid_until >= 0
        # The setpoint may already have come, when a tick is published again.
        return not began < self.stamp < valid_until if has_mission else None

    def missing(self) -> list[str]:
        """What this tick still waits for, in words for the user."""
        missing = self._setpoint_missing()
        if self.awaits_command():
            missing.append(self.lack_of("controller") or self._command_wanted())
        # The recorder first acknowledges only when it has heard the others.
        behind = max(self.stamp - self._window, 0) if self.lockstep else 0
        if not missing and not self.has_done("recorder", behind):
            missing.append("node recorder")
        return missing

    def inputs_missing(self) -> list[str]:
        """What our nodes have yet to publish for this tick. They acknowledge once it is all out."""
        if not self.has_done("estimator", self.stamp):
            return ["node estimator"]
        if missing := self._setpoint_missing():
            return missing
        return [] if self.has_done("mission", self._setpoint.began) else ["node mission"]

    def _is_in_step(self) -> bool:
        return self.start is not None and (self.lockstep or self.stamp == self.start)

    def _setpoint_missing(self) -> list[str]:
        is_due = self._setpoint.valid_until <= self.stamp and "mission" in self.peers
        if is_due and self._is_in_step():
            return [self.lack_of("mission") or "mission/setpoint and mission/status"]
        return []

    def lack_of(self, node: str) -> str:
        """What that node has said that it lacks for this tick, in words; empty if nothing."""
        stamp, topic = self._lacking.get(node, (-1, ""))
        if stamp != self.stamp:
            return ""
        return f"{topic} stamped {stamp / NANOSECONDS:.9g} s, which node {node} needs"

    def _command_wanted(self) -> str:
        if self._autopilot == "external_attitude":
            return "the autopilot's command on command/attitude"
        if self._autopilot not in ("builtin", "external"):
            return f"the {self._autopilot} firmware"
        if not self.lockstep:
            return f"the autopilot's first command on {self._motors}"
        seen = ", ".join(f"{stamp / NANOSECONDS:.9g}" for stamp in self._stray_stamps)
        advice = f"stamps seen: {seen}; copy the stamp of odom" if seen else "no other stamp seen"
        if self._autopilot == "external":
            advice += "; a node on a timer needs control_period for lockstep"
        return f"a command on {self._motors} stamped {self.stamp / NANOSECONDS:.9g} s ({advice})"
