"""Decides when the simulator may leave a tick, and what it is waiting for until then."""

from collections import deque
from collections.abc import Iterable, Mapping

from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.specs.settings import MOTOR_NODES, SimulatorSettings
from quadsim_ros.stack.topics import RECORDER_WINDOW

_FOLLOWERS = (*dict.fromkeys(MOTOR_NODES.values()), "mission", "estimator", "pilot")
FEED_AUTOPILOT = ("mission", "estimator")  # a user's autopilot may read what these publish


class LockstepBarrier:
    """All times are stamps, in ns."""

    def __init__(
        self,
        settings: SimulatorSettings,
        peers: Iterable[str],
        remapped: Mapping[str, str] | None = None,
    ) -> None:
        self.lockstep, self.waits_for_autopilot = settings.in_lockstep, settings.wait_for_autopilot
        # Then the motors' commands come once a period, and TimerAutopilot waits for them.
        self.is_on_a_timer = settings.control_period > 0 and settings.autopilot == "external"
        self._motors = (remapped or {}).get("command/motors", "command/motors")
        self._window = RECORDER_WINDOW * nanoseconds(settings.tick)
        self._peers, self._autopilot = list(peers), settings.autopilot
        self._acknowledged: dict[str, int] = {}
        self.restart(0)

    def restart(self, epoch: int) -> None:
        self.epoch = epoch
        self.start: int | None = epoch  # the first tick with odometry to fly on, once it has come
        self._lacking: dict[str, tuple[int, str]] = {}
        self._links: set[tuple[str, str]] = set()
        self.commanded_at: int | None = None  # the tick during which the last command came
        self._heard_autopilot = False
        self._stray_stamps: deque[int] = deque(maxlen=3)

    def acknowledge(self, node: str, stamp: int) -> None:
        if node in self._peers:
            self._acknowledged[node] = max(stamp, self._acknowledged.get(node, stamp))

    def note_lack(self, node: str, topic: str, stamp: int) -> None:
        """A node of ours cannot answer that tick, for want of a message on the topic."""
        if node in self._peers:
            self._lacking[node] = stamp, topic

    def note_link(self, node: str, autopilot: str, stamp: int) -> None:
        if node in self._peers and stamp == self.epoch:
            self._links.add((node, autopilot))

    def not_linked(self, autopilots: Iterable[str]) -> str:
        """Discovery connects each pair of nodes in its own time."""
        for name in autopilots:
            for node in FEED_AUTOPILOT:
                if node in self._peers and (node, name) not in self._links:
                    return f"node {node} to connect to {name}"
        return ""

    def has_done(self, node: str, stamp: int) -> bool:
        """True also of a node that is not in the stack."""
        return node not in self._peers or self._acknowledged.get(node, -1) >= stamp

    def admit(self, command_stamp: int, now: int) -> bool:
        """Whether a motor command counts: in lockstep, only the first with this tick's stamp."""
        if self.start is None:
            return False
        self._heard_autopilot = True
        if self.lockstep and (command_stamp != now or self.commanded_at == now):
            if command_stamp not in self._stray_stamps:
                self._stray_stamps.append(command_stamp)
            return False
        self.commanded_at = now
        return True

    def not_reset(self) -> list[str]:
        return [f"node {node}" for node in _FOLLOWERS if not self.has_done(node, self.epoch)]

    def awaits_command(self, now: int) -> bool:
        expected = (self.waits_for_autopilot or self._heard_autopilot) and not self.is_on_a_timer
        return self._is_in_step(now) and expected and self.commanded_at != now

    def missing(self, now: int, guided_until: int) -> list[str]:
        missing = self._guidance_missing(now, guided_until)
        if self.awaits_command(now):
            missing.append(self._lack_of("controller", now) or self._command_wanted(now))
        # The recorder's first word comes only when it has heard the others.
        behind = max(now - self._window, 0) if self.lockstep else 0
        if not missing and not self.has_done("recorder", behind):
            missing.append("node recorder")
        return missing

    def inputs_missing(self, now: int, guided_from: int, guided_until: int) -> list[str]:
        """What our nodes have yet to publish for this tick. They acknowledge once it is all out."""
        if not self.has_done("estimator", now):
            return ["node estimator"]
        if missing := self._guidance_missing(now, guided_until):
            return missing
        return [] if self.has_done("mission", guided_from) else ["node mission"]

    def _is_in_step(self, now: int) -> bool:
        return self.start is not None and (self.lockstep or now == self.start)

    def _guidance_missing(self, now: int, guided_until: int) -> list[str]:
        if self._is_in_step(now) and "mission" in self._peers and guided_until <= now:
            return [self._lack_of("mission", now) or "mission/setpoint and mission/status"]
        return []

    def _lack_of(self, node: str, now: int) -> str:
        stamp, topic = self._lacking.get(node, (-1, ""))
        is_current = stamp == now
        return f"{topic} stamped {now / NANOSECONDS:.9g} s, which node {node} needs" * is_current

    def _command_wanted(self, now: int) -> str:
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
        return f"a command on {self._motors} stamped {now / NANOSECONDS:.9g} s ({advice})"
