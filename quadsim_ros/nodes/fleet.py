"""Node `simulator` at the root of a fleet: its services, parameters and summary."""

from quadsim_ros.errors import InputError
from quadsim_ros.nodes.sim.progress_log import ProgressLog
from quadsim_ros.nodes.sim.root import start_control
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.parameters import take_parameter, take_settings
from quadsim_ros.specs.settings import SimulatorSettings


class FleetNode(StackNode):
    """It has no vehicle of its own. A parameter set on it is set on every vehicle's node."""

    def __init__(self) -> None:
        super().__init__("simulator")
        awaited = take_parameter(self, "awaited")
        settings = take_settings(self, self._on_settings)
        self._control = self.shared(start_control, self, settings)
        self._control.serve_from(self)
        ending = self._control.clock.ending
        ending.awaited = list(awaited)
        ending.announce = ProgressLog(self, settings.summary).conclude

    def _on_settings(self, settings: SimulatorSettings, changed: set[str]) -> None:
        if "initial.position" in changed:
            raise InputError("initial.position: each vehicle needs its own; set it on their nodes")
        self._control.shared.share(self, settings, changed)
