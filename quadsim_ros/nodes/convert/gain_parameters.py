"""The controller's parameters `gains_in_use.*`: the number behind each gain, automatic or not.

They stand apart from `gains.*`, so that a dump which is loaded again keeps "auto".
"""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter

from quadsim_ros.formats.schema import rules
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.parameters import take_parameter
from quadsim_ros.specs.controller_settings import GainSettings

_PREFIX = "gains_in_use."


class GainsInUse:
    """Only the node may set them. ROS's `read_only` would keep the node from it too."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._is_showing = node, False
        for name in rules(GainSettings):
            take_parameter(node, _PREFIX + name)  # from a dump
        node.add_on_set_parameters_callback(self._check)

    def show(self, gains: Mapping[str, float]) -> None:
        """Declare or update them, from the gains by name."""
        node, self._is_showing = self._node, True
        for name, (_, rule) in rules(GainSettings).items():
            full_name, value = _PREFIX + name, float(gains[name])
            if not node.has_parameter(full_name):
                text = f"read-only: the value of gains.{name} in use [{rule.unit}]"
                descriptor = ParameterDescriptor(description=text)
                node.declare_parameter(full_name, value, descriptor, ignore_override=True)
            elif node.get_parameter(full_name).value != value:
                node.set_parameters([Parameter(full_name, value=value)])
        self._is_showing = False

    def _check(self, parameters: list[Any]) -> SetParametersResult:
        for parameter in parameters:
            name = parameter.name
            if name.startswith(_PREFIX) and not self._is_showing:
                reason = f"{name} is read-only; set gains.{name.removeprefix(_PREFIX)}"
                return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)
