"""A multirotor simulator for ROS 2.

The names here are its Python interface, and need no ROS. All of its modules are internal.
"""

TYPE_CHECKING = False  # not from typing: see startup.py
if TYPE_CHECKING:
    from typing import Any

    from quadsim_ros.api.batch import Batch as Batch
    from quadsim_ros.api.batch import BatchPower as BatchPower
    from quadsim_ros.api.linearisation import Linearisation as Linearisation
    from quadsim_ros.api.linearisation import linearise as linearise
    from quadsim_ros.api.simulator import FramePose as FramePose
    from quadsim_ros.api.simulator import Image as Image
    from quadsim_ros.api.simulator import Simulator as Simulator
    from quadsim_ros.api.simulator import Wrench as Wrench
    from quadsim_ros.api.snapshot import Snapshot as Snapshot
    from quadsim_ros.direct.flight import fly as fly
    from quadsim_ros.direct.result import Result as Result
    from quadsim_ros.direct.trace import Trace as Trace
    from quadsim_ros.errors import HookError as HookError
    from quadsim_ros.errors import InputError as InputError
    from quadsim_ros.events import Event as Event
    from quadsim_ros.sensors.gnss import Fix as Fix
    from quadsim_ros.sensors.measurements import BatchMeasurements as BatchMeasurements
    from quadsim_ros.sensors.measurements import Measurements as Measurements
    from quadsim_ros.sensors.mocap import MocapPose as MocapPose
    from quadsim_ros.sensors.vio import VisualOdometry as VisualOdometry
    from quadsim_ros.simulation.hooks.now import BatteryReading as BatteryReading
    from quadsim_ros.simulation.hooks.now import Now as Now
    from quadsim_ros.simulation.hooks.now import Setpoint as Setpoint
    from quadsim_ros.simulation.hooks.outputs import Attitude as Attitude
    from quadsim_ros.simulation.hooks.outputs import Pose as Pose
    from quadsim_ros.simulation.hooks.outputs import Rates as Rates
    from quadsim_ros.simulation.hooks.outputs import Throttle as Throttle
    from quadsim_ros.simulation.hooks.outputs import Velocity as Velocity
    from quadsim_ros.simulation.snapshots import PowerState as PowerState
    from quadsim_ros.simulation.snapshots import State as State
    from quadsim_ros.specs.vehicle import Vehicle as Vehicle
    from quadsim_ros.specs.vehicle import load_vehicle as load_vehicle
    from quadsim_ros.specs.world import World as World
    from quadsim_ros.specs.world import load_world as load_world

# Imported on first use, so that a program can set its signal handlers before the slow imports.
_HOMES = {
    "Event": "events",
    "fly": "direct.flight",
    "Batch": "api.batch",
    "BatchPower": "api.batch",
    "BatchMeasurements": "sensors.measurements",
    "Fix": "sensors.gnss",
    "MocapPose": "sensors.mocap",
    "VisualOdometry": "sensors.vio",
    "Measurements": "sensors.measurements",
    "Result": "direct.result",
    "Trace": "direct.trace",
    "PowerState": "simulation.snapshots",
    "Simulator": "api.simulator",
    "State": "simulation.snapshots",
    "Wrench": "api.simulator",
    "Image": "api.simulator",
    "FramePose": "api.simulator",
    "Snapshot": "api.snapshot",
    "linearise": "api.linearisation",
    "Linearisation": "api.linearisation",
    "InputError": "errors",
    "Vehicle": "specs.vehicle",
    "load_vehicle": "specs.vehicle",
    "World": "specs.world",
    "load_world": "specs.world",
    "HookError": "errors",
    "Now": "simulation.hooks.now",
    "Setpoint": "simulation.hooks.now",
    "BatteryReading": "simulation.hooks.now",
    "Throttle": "simulation.hooks.outputs",
    "Rates": "simulation.hooks.outputs",
    "Attitude": "simulation.hooks.outputs",
    "Velocity": "simulation.hooks.outputs",
    "Pose": "simulation.hooks.outputs",
}
__all__ = list(_HOMES)
__version__ = "0.1.0"


def __getattr__(name: str) -> "Any":
    import importlib

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
