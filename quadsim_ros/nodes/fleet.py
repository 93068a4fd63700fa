"""Node `simulator` at the root of a fleet: its services, its parameters and its summary."""

import json

from rclpy.duration import Duration
from std_msgs.msg import String

from quadsim_ros.errors import InputError
from quadsim_ros.nodes.sim.progress_log import ProgressLog
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.parameters import declare_settings, read_settings, take_parameter
from quadsim_ros.simulation.result import Result
from quadsim_ros.specs.parameters import parameter_values
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.clock import SimClock


class FleetNode(StackNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        awaited = take_parameter(self, "awaited")
        self._settings: SimulatorSettings = read_settings(self)
        declare_settings(self, self._settings, self._on_settings)
        self._keeper = self.shared(SimClock, self._settings)
        self._keeper.awaited, self._keeper.announce = list(awaited), self._announce
        self._keeper.serve_from(self)
        self.publisher("sim/summary")
        self._progress_log = ProgressLog(self)

    def _announce(self, result: Result) -> None:
        self.publisher("sim/summary").publish(String(data=json.dumps(result.summary())))
        self._progress_log.conclude(result)
        self._progress_log.file(result, self._settings.summary)
        self.publisher("sim/summary").wait_for_all_acked(Duration(seconds=0.5))

    def _on_settings(self, settings: SimulatorSettings, changed: set[str]) -> None:
        values = parameter_values(settings)
        if refusals := self._keeper.share(self, {name: values[name] for name in changed}):
            raise InputError("; ".join(refusals))
