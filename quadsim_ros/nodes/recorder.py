"""Node `recorder`: writes the stack's topics to a bag, and holds the simulator back to keep up."""

import functools
import time
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from std_msgs.msg import String

from quadsim_ros.bags.writer import BagWriter
from quadsim_ros.camera.faults import CameraFaults
from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.kernel import NANOSECONDS, nanoseconds, numba_version
from quadsim_ros.nodes.recording.asset_count import AssetCount
from quadsim_ros.nodes.recording.definitions import definition_of
from quadsim_ros.nodes.recording.loss_count import LossCount
from quadsim_ros.nodes.recording.spawned_recorders import SpawnedRecorders
from quadsim_ros.nodes.recording.user_data import UserData
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.cdr_templates import decoded, stamp_of
from quadsim_ros.nodes.support.follower import read_config
from quadsim_ros.nodes.support.from_content import message_type
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_simulation_time,
    from_stamp,
    json_object,
)
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.simulation.outputs import check_new_path
from quadsim_ros.specs.cameras import NamedCamera
from quadsim_ros.specs.settings import RecorderSettings
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.specs.world import Change
from quadsim_ros.stack.distribution import publisher_count
from quadsim_ros.stack.lockstep.arrivals import Arrivals, is_on_a_timer, is_waited_for
from quadsim_ros.stack.topics import (
    ASSETS,
    GIMBAL_STATE,
    LATE_TOPICS,
    MOTOR_TOPICS,
    RECORDED,
    RECORDER_WINDOW,
    SENSOR_OF,
    TOPICS,
    Cadence,
    absent_topics,
    camera_topics,
)

_SEARCH_PERIOD = 0.1  # s of wall time
_DRAIN_PATIENCE = 4.0
_FLUSH_PERIOD = 0.5  # s, on either clock
# The bag's own clock and TF are written from odom: /clock and /tf are shared with other stacks,
# and tf2_msgs may be missing.
_SUBSCRIBED = {
    n: topic for n, topic in RECORDED.items() if n not in ("/clock", "/tf", "/tf_static")
}
_WITHOUT_HEADER = ("String", "MarkerArray", "UInt8MultiArray")
_ANSWERS = ("mission/setpoint", "controller/status", "odometry/filtered")
_EVERY_TICK = [
    name
    for name, topic in _SUBSCRIBED.items()
    if topic.source == "simulator" and topic.cadence is Cadence.TICK
]


class RecorderNode(StackNode):
    """Records one vehicle. The recorders of a fleet share a process and a bag."""

    def __init__(self) -> None:
        super().__init__("recorder")
        settings = take_settings(self)
        if not settings.directory:
            raise InputError("parameter directory: missing (a new folder for the bag)")
        if not self.is_added:
            check_new_path("record", settings.directory)
        self._spawned = SpawnedRecorders(self, settings)
        self._bag = self.shared(BagWriter, expand_home(Path(settings.directory))).of(self.namespace)
        # Without Numba the camera declines, and would be waited for in vain.
        self._takes_frames = bool(settings.camera and numba_version())
        self._camera_of: dict[str, NamedCamera] = {}  # by topic, once the vehicle is known
        self._faults_of: dict[str, CameraFaults] = {}
        self._started_at = 0  # the world's time at this flight's start, in ns
        self._topics = dict(_SUBSCRIBED)
        self._bag.remap({name: self.resolve_topic_name(name) for name in TOPICS})
        self._user_data = self.shared(UserData, self, self._bag)
        asked = RecorderSettings() if self.is_added else settings
        self._user_data.add_vehicle(self, asked, self._topics)
        self._assets = self.shared(AssetCount)
        self._subscription_of: dict[str, tuple[tuple[bool, bool], Any]] = {}
        self._latest: dict[str, int] = {}  # the newest stamp of each topic
        self._arrivals = Arrivals()
        self._counts = {name: LossCount() for name in self._topics}
        self._last_data: dict[str, bytes] = {}
        self._settings: dict[str, Any] = {}
        self._view = (-1, "")  # since when, and which
        self._now = 0
        self._acknowledged = -1
        self._next_search = 0.0
        self._flushed_at = (0, 0.0)  # the stamp, and the wall time

        self.publisher("sim/ack")
        self._subscribe("sim/settings", (True, True))
        self._sampled: list[str] | None = None
        self.subscribe("sim/sensors", self._on_sensor_list, reliable=True)

    def close(self) -> None:
        """Log what the bag lacks, and close it, unless only a spawned vehicle has gone."""
        if not self.is_added:
            self._close_bag()
        for name, count in self._counts.items():
            if count.lost and not TOPICS[name].kept:  # there the newest stands for the others
                self.log.warning(f"the bag lacks {count.lost} of the messages on {name}")
        if lacking := self._assets.lacking(self._settings):
            self.log.warning(f"the bag lacks {lacking[0]}: it did not come on {ASSETS}")
        for name, stamp in self._fallen_silent().items():
            since = stamp / NANOSECONDS
            self.log.error(f"the bag lacks {name} after {since:.2f} s: it stopped coming")

    def _close_bag(self) -> None:
        try:
            lacks = self._user_data.close()
        finally:
            messages = self._bag.close()
        if messages:
            self.log.info(f"wrote {messages} messages to {self._bag.path}")
        for line in lacks:
            self.log.warning(line)

    def _fallen_silent(self) -> dict[str, int]:
        """With their last stamps. Answers count too where a user's node gives them."""
        silent = self._arrivals.given_up(time.monotonic())
        if "mission" in self._settings and self._settings["simulator"]["lockstep"]:
            overdue = self._now - self._window() - NANOSECONDS  # a mission runs at 1 Hz or more
            silent |= {n: at for n, at in self._latest.items() if n in _ANSWERS and at < overdue}
        return {name: stamp for name, stamp in silent.items() if name in self._topics}

    def act(self) -> float:
        """Acknowledge each quarter of the window, and flush the bag twice a second."""
        self._spawned.follow(self._settings.get("spawned_vehicles", {}))
        self._user_data.work()
        done = self._done_up_to()
        if done - self._acknowledged >= self._window() // 4:
            self._acknowledged = done
            self.acknowledge(done)
        stamp, wall = self._flushed_at
        if max((self._now - stamp) / NANOSECONDS, time.monotonic() - wall) >= _FLUSH_PERIOD:
            self._flushed_at = self._now, time.monotonic()
            self._bag.flush()
        return super().act()

    def housekeeping(self) -> None:
        """Repeat the acknowledgement, and subscribe to publishers that have appeared."""
        if (done := self._done_up_to()) >= 0:
            self.acknowledge(done)
        elif self._user_data.is_ready():
            self.acknowledge(-1)  # the first tick may come: the user's answers to it will be heard
        if self._settings and time.monotonic() >= self._next_search:
            self._next_search = time.monotonic() + _SEARCH_PERIOD
            self._follow_publishers()

    def wind_down(self) -> None:
        """Wait for the summary: a signal may reach the whole stack at once."""
        self._arrivals.holds_back = False  # the nodes that owe answers may be gone
        summary = self._bag.name_of("sim/summary")

        def has_all() -> bool:
            is_done = self._has_the_end() or not self._settings
            return is_done or not self.count_publishers(summary)

        self.spin_until(has_all, _DRAIN_PATIENCE)
        deadline = time.monotonic() + 1.0
        while self.subscribed.deliver(0.02) and time.monotonic() < deadline:
            pass

    def _has_the_end(self) -> bool:
        """A mesh that was spawned late may still be on its way when the summary has come."""
        return "sim/summary" in self._latest and not self._assets.lacking(self._settings)

    def _window(self) -> int:
        tick = self._settings["simulator"]["tick"] if self._settings else 1.0
        return RECORDER_WINDOW * nanoseconds(tick)

    def _done_up_to(self) -> int:
        """-1 until every topic has been heard: only then is each link known to be up."""
        if self._acknowledged < 0 and not (self._heard_everyone() and self._user_data.is_ready()):
            return -1
        stamps = [self._latest[name] for name in _EVERY_TICK]
        sent = (name for name in self._camera_of if self._topics[name].source)
        stamps += [self._before_next_frame(name) for name in sent if name in self._latest]
        done = self._arrivals.complete_up_to(min(stamps), time.monotonic())
        return done + self._has_the_end()

    def _before_next_frame(self, name: str) -> int:
        """Images travel slower than the ticks that they belong to."""
        epoch, tick = self._settings["epoch_ns"], nanoseconds(self._settings["simulator"]["tick"])
        latest = max(self._latest[name] - epoch, -tick)
        if self._topics[name].cadence is Cadence.TICK:
            return int(epoch + latest)
        return int(epoch + self._faults_of[name].next_frame(latest, tick, self._started_at) - tick)

    def _starts_dark(self, name: str) -> bool:
        """True of a camera's frames if it has dropped out at the start, once the link is up."""
        faults = self._faults_of.get(name)
        if not faults or self._topics[name].cadence is not Cadence.PERIODIC:
            return False
        return faults.mode_at(self._started_at) == "dropout" and self._is_matched(name)

    def _follow_cameras(self, settings: dict[str, Any]) -> None:
        """Take the topics of the cameras that this flight's vehicle has, and no others."""
        cameras = camera_topics(self._vehicle, self._takes_frames)
        for name in self._camera_of.keys() - cameras.keys():
            self._latest.pop(name, None)
            if name in self._subscription_of:
                self.subscribed.remove(self._subscription_of.pop(name)[1])
        schedule = [read(Change, wrap(each, "")) for each in settings["world"]["schedule"]]
        self._camera_of, self._started_at = (
            cameras,
            settings["epoch_ns"] - settings["world_epoch_ns"],
        )
        self._faults_of = {name: CameraFaults(each, schedule) for name, each in cameras.items()}
        self._topics = _SUBSCRIBED | {name: TOPICS[name] for name in cameras}
        self._counts = {name: LossCount() for name in cameras} | self._counts
        self._bag.remap({name: self.resolve_topic_name(name) for name in cameras})
        self._user_data.add_topics(self, camera_topics(self._vehicle, True), cameras)

    def _heard_everyone(self) -> bool:
        if not self._settings or self._assets.lacking(self._settings):
            return False
        if all(self._latest.get(name, 0) > self._settings["epoch_ns"] for name in _EVERY_TICK):
            return True  # it joins in flight, at a tick that may bring no more than these
        simulator = self._settings["simulator"]
        late = self._late_topics()
        awaited = simulator["wait_for_autopilot"] or "controller" in self._settings
        if awaited and not late and not any(name in self._latest for name in MOTOR_TOPICS):
            return False
        unawaited = {*late, *absent_topics(self._vehicle)}
        unawaited.update(filter(self._starts_dark, self._camera_of))
        return all(map(self._is_linked, late)) and all(
            name in self._latest or (topic.cadence is Cadence.SENSED and self._awaits_later(name))
            for name, topic in self._topics.items()
            if topic.source in self._settings
            and topic.cadence is not Cadence.SPORADIC
            and name not in unawaited
        )

    def _late_topics(self) -> list[str]:
        """Those that begin only once time passes: at the user's first odometry, or a timer's."""
        simulator, estimator = self._settings["simulator"], self._settings.get("estimator", {})
        if estimator.get("external", {}).get("required"):
            sources = ["controller", "mission", "estimator"]
        elif simulator.get("feedback"):
            sources = ["controller", "mission"]
        elif simulator.get("control_period"):
            sources = ["controller"]
        else:
            return []
        return [*MOTOR_TOPICS, *(n for n, topic in self._topics.items() if topic.source in sources)]

    def _is_matched(self, name: str) -> bool:
        known = self._subscription_of
        return name in known and publisher_count(self, known[name][1]) > 0

    def _is_linked(self, name: str) -> bool:
        """True also of a topic that has no publisher yet."""
        return self._is_matched(name) or not self.count_publishers(self._bag.name_of(name))

    def _on_sensor_list(self, message: Any) -> None:
        self._sampled = message.frame_id.split()
        self._arrivals.expect(from_stamp(message.stamp), self._sampled)

    def _awaits_later(self, name: str) -> bool:
        """True of a sensor that is silent on the first tick, once the link to it is up."""
        return self._sampled is not None and name not in self._sampled and self._is_matched(name)

    def _follow_publishers(self) -> None:
        """Subscribe reliably, and with history, as far as every publisher of a topic allows."""
        for name in self._topics:
            found = self.get_publishers_info_by_topic(name)  # it applies the remaps
            self._counts[name].follow(found)
            offers = [publisher.qos_profile for publisher in found]
            reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
            latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
            if offers:
                self._subscribe(name, (reliable, reliable and latched))

    def _subscribe(self, name: str, wanted: tuple[bool, bool]) -> None:
        if name in self._subscription_of:
            present, subscription = self._subscription_of[name]
            if present <= wanted:
                return
            self.subscribed.remove(subscription)
        # From the installed type, since Humble's Range has a field less than Jazzy's.
        self._bag.define(TOPICS[name].type, definition_of(kind := message_type(name)))
        qos = qos_profile(reliable=wanted[0], latched=wanted[1])
        callback, count = functools.partial(self._on_message, name), self._counts[name].note
        subscription = self.subscribed.add(kind, name, callback, qos, raw=True, on_info=count)
        self._subscription_of[name] = wanted, subscription

    def _on_message(self, name: str, data: bytes) -> None:
        topic = self._topics[name]
        if name == "sim/settings" and not self._take_settings(decoded(data, String).data):
            return
        if name == ASSETS:
            self._assets.note(data)
        stamp = self._now if topic.type.endswith(_WITHOUT_HEADER) else stamp_of(data)
        if name == "markers/moving":  # it comes before its tick's odom
            stamp = stamp_of(data[:4] + data[8:])  # the first marker's, after their count
        # Other people's messages may carry wall time or no time.
        answers_tick = name in MOTOR_TOPICS and self._commands_answer_ticks()
        unstamped = stamp < 0 or (stamp == 0 and not answers_tick)
        astray = unstamped or abs(stamp - self._now) > self._window() + NANOSECONDS
        if topic.source == "" and astray:
            stamp = self._now
        elif topic.source:
            self._check_stamp(name, stamp)
        if self._is_repeat(name, stamp, data):
            return
        if name == "odom":
            if not self._bag.write_clock_and_pose(stamp, data):
                raise BadMessageError("it is no Odometry")
            self._now = stamp
        camera = self._camera_of.get(name) if name.endswith(GIMBAL_STATE) else None
        if camera and not self._bag.write_gimbal_pose(stamp, camera, data):
            raise BadMessageError("it is no QuaternionStamped")
        self._latest[name], self._last_data[name] = stamp, data
        # So that a replay delivers a fix as late as the sensor did.
        late = self._vehicle.sensors.latency(SENSOR_OF[name]) if name in LATE_TOPICS else 0.0
        self._arrivals.note(name, logged := stamp + nanoseconds(late))
        if self._bag.claim(name):
            self._bag.write(name, logged, data)

    def _check_stamp(self, name: str, stamp: int) -> None:
        """Another robot's message on a topic of ours would spoil the bag's time."""
        check_simulation_time(stamp)
        earliest, latest = 0, stamp
        if is_waited_for(self._settings) and name in self._latest:
            earliest, latest = self._latest[name], self._now + self._window() + NANOSECONDS
        if not earliest <= stamp <= latest:
            raise BadMessageError("its stamp is not from this flight")

    def _is_repeat(self, name: str, stamp: int, data: bytes) -> bool:
        """A tick that was published again, or an answer to it."""
        topic = self._topics[name]
        if name == "markers/moving" and self._latest.get(name) == stamp:  # unless one was moved
            kind = message_type(name)
            return bool(decoded(data, kind) == decoded(self._last_data[name], kind))
        if topic.cadence in (Cadence.LATCHED, Cadence.SPORADIC) or self._latest.get(name) != stamp:
            return False
        if name not in MOTOR_TOPICS or self._commands_answer_ticks():
            return True
        # Each firing of a timer counts, although several unstamped ones may be taken at once.
        return data == self._last_data[name] and not is_on_a_timer(self._settings)

    def _commands_answer_ticks(self) -> bool:
        return bool(self._settings["simulator"]["lockstep"]) and not is_on_a_timer(self._settings)

    def _take_settings(self, text: str) -> bool:
        """False if they are another stack's."""
        stack, settings = read_config(text).stack, json_object(text)
        if self.status_folder and stack != self.status_folder.folder.name:
            return False
        if stack != self._settings.get("stack", stack):
            raise InputError("a new simulator has started, and time in a bag cannot start again")
        try:
            simulator, epoch = settings["simulator"], settings["epoch_ns"]
            view = settings["view_since_ns"], simulator["camera"]["view"]
            now = max(self._now, epoch)
            self._arrivals.take_settings(settings)
            if epoch != self._settings.get("epoch_ns"):
                self._vehicle = load_vehicle(settings["vehicle"], simulator.get("overrides"))
                self._bag.begin_flight(settings)
                self._follow_cameras(settings)
        except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError):
            raise BadMessageError("it does not hold a simulator's settings") from None
        if view != self._view:
            self._view = view
            self._bag.write_fixed_frames(view[0], self._vehicle, view[1])
        self._settings, self._now = settings, now
        self._user_data.take_settings(self, settings)
        return True
