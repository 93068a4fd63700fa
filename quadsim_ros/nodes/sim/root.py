"""Makes what a simulator has once, whatever the number of its vehicles."""

import importlib.util

from quadsim_ros.nodes.sim.client_requests import ClientRequests
from quadsim_ros.nodes.sim.control import Control
from quadsim_ros.nodes.sim.shared_simulator import SharedSimulator
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.specs.settings import SimulatorSettings


def start_control(root: StackNode, settings: SimulatorSettings) -> Control:
    """The standard services are offered only where their package is installed."""
    control = Control(SharedSimulator(root, settings))
    ClientRequests(control)
    if importlib.util.find_spec("simulation_interfaces"):
        from quadsim_ros.nodes.sim.entity_services import EntityServices
        from quadsim_ros.nodes.sim.simulation_services import SimulationServices

        SimulationServices(control)
        EntityServices(control)
    return control
