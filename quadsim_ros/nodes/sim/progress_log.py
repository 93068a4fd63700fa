"""Tells people how the flight goes: the log, /diagnostics, the status line and the summary."""

import contextlib
import json
import time

from rclpy.duration import Duration
from std_msgs.msg import String

from quadsim_ros.events import INFO, Event
from quadsim_ros.formats.new_file import OutputError
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.simulation.outputs import save_summary
from quadsim_ros.simulation.result import Result, progress_of
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.stack.messages.content import header
from quadsim_ros.stack.messages.telemetry import PROGRESS_PERIOD, progress


class ProgressLog:
    """Of one vehicle, or of a whole fleet. `summary_file` may be empty."""

    def __init__(self, node: StackNode, summary_file: str) -> None:
        self._node, self._summary_file = node, summary_file
        self._summary = node.publisher("sim/summary")
        self._diagnostics = node.publisher("/diagnostics")
        self._last_wall_time, self._last_stamp = time.monotonic(), 0

    def tell(self, events: list[Event]) -> None:
        """Log the events, as warnings unless their level is INFO."""
        for event in events:
            if event.level == INFO:
                self._node.log.info(str(event))
            else:
                self._node.log.warning(str(event))

    def progress(self, vehicle: SimulatedVehicle, stamp: int, state: str, is_first: bool) -> None:
        """Publish /diagnostics, and for the first vehicle the status line. Call it often."""
        now = time.monotonic()
        if now - self._last_wall_time < PROGRESS_PERIOD:
            return
        factor = (stamp - self._last_stamp) / NANOSECONDS / (now - self._last_wall_time)
        self._last_wall_time, self._last_stamp = now, stamp
        if is_first and (folder := self._node.status_folder):
            with contextlib.suppress(OutputError):  # it is only for the status line
                folder.post("progress", progress_of(vehicle.plant.state, state, factor))
        if self._diagnostics.get_subscription_count():
            name = self._node.get_fully_qualified_name()
            content = progress(name, vehicle.spec, vehicle.time, factor, state)
            self._diagnostics.publish(
                message_for("/diagnostics", content | {"header": header(stamp)})
            )

    def conclude(self, result: Result) -> None:
        """Publish and log the summary. That of the whole run, which has no name, is saved too."""
        self._summary.publish(String(data=json.dumps(result.summary())))
        rms = result.tracking_rms
        tracking = "" if rms is None else f", {rms * 100:.2f} cm RMS"
        if result.unscored_time:
            tracking += f", {result.unscored_time:.2f} s not scored"
        if strays := [event for event in result.events if event.kind == "off_track"]:
            tracking += f", off track at {strays[0].time:.1f} s"
        self._node.log.info(f"{result.outcome} after {result.sim_time:.2f} s{tracking}")
        if result.name is None:
            self._save(result)
        self._summary.wait_for_all_acked(Duration(seconds=0.5))

    def _save(self, result: Result) -> None:
        """If the summary cannot be written it is logged, and the node fails."""
        errors, folder = [], self._node.status_folder
        try:
            if folder:
                folder.post("summary", result.summary())
        except OutputError as error:
            errors.append(str(error))
        try:
            save_summary(result, self._summary_file)
        except OutputError as error:
            errors.append(str(error))
        if errors:
            self._node.has_lost_output = True
            self._node.log.error("; ".join(errors))
            self._node.log.info(f"the summary is {json.dumps(result.summary())}")
