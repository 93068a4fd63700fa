"""A clean sample for each reader of files, and what that reader makes of a file."""

import dataclasses
import json
import math

import numpy as np
import pytest

pytest.importorskip("rosbags")

from quadsim_ros import load_vehicle
from quadsim_ros.analysis.fitting.flight_file import read_flight
from quadsim_ros.analysis.fitting.stand_file import read_stand
from quadsim_ros.analysis.sweeps.job import plan_flight
from quadsim_ros.analysis.sweeps.sweep import load_sweep
from quadsim_ros.formats.document import Entry, wrap
from quadsim_ros.mission.importers.items import Item
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.joystick import load_joystick
from quadsim_ros.specs.parameters import resolve_settings
from quadsim_ros.specs.world import load_world


def _fleet(path):
    plans = plan_flight(Request(layers=[wrap({"simulator.vehicles": path}, "test")]))
    return {name: plan.settings.simulator for name, plan in plans.items()}


def _sweep(path):
    sweep = load_sweep(path)
    return sweep.size, sweep.criteria, sweep.request(sweep.varied(sweep.size - 1)).settings()


def _rows(header, rows):
    return "\n".join([header, *(",".join(f"{v:.4f}" for v in row) for row in rows)]) + "\n"


# In each, 2.0 and 0.001 stand where a test spells them otherwise.
DOCUMENTS = {
    "vehicle": (load_vehicle, "format: 1\nextends: rp1\nmass: 2.0\nrotor:\n  km: 0.001\n"),
    "world": (
        load_world,
        "format: 1\ngravity: 2.0\nobstacles:\n"
        "  - {shape: sphere, position: [2.0, 3, 1.5], radius: 0.001}\n"
        "schedule:\n  - {time: 3, fault: {sensor: gnss, mode: drift, rate: 1}}\n",
    ),
    "mission": (
        load_mission,
        "format: 1\nspeed: 2.0\nsteps:\n  - takeoff\n  - hold: 0.001\n"
        "  - repeat: {times: 2, steps: [goto: [1, 2, 3], yaw: 90]}\n  - land\n",
    ),
    "parameters": (
        resolve_settings,
        "/**/simulator:\n  ros__parameters:\n    duration: 2.0\n    tick: 0.001\n"
        "    initial.position: [1, 2, 3]\n    lockstep: false\n",
    ),
    "fleet": (
        _fleet,
        "format: 1\nvehicles:\n  - yaw: 2.0\n    autopilot: external\n"
        "  - {start: [4, 0.001, 0], parameters: {simulator.initial.charge: 0.5}}\n",
    ),
    "joystick": (
        load_joystick,
        "format: 1\nextends: gamepad\nmax_bank_deg: 2.0\ndead_zone: 0.001\nroll: {axis: 5}\n",
    ),
    "sweep": (
        _sweep,
        "format: 1\nset:\n  duration: 2.0\ngrid:\n  mission.speed: {min: 1, max: 3, count: 3}\n"
        "random:\n  simulator.conditions.gust: {uniform: [0.001, 4]}\n"
        "criteria: {tracking_max: {max: 0.5}}\n",
    ),
}
_STILL = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 9.81, 1660.5, 1660.5, 1660.5, 1660.5]
TABLES = {
    "waypoints": (load_mission, "x,y,z,yaw_deg\n1.5,0.001,2.0,0\n4.25,-3,2.0,90\n0,1,3,45\n"),
    "latitudes": (load_mission, "lat,lon,alt\n45.0,7.0,2.0\n45.0002,7.0001,12.5\n"),
    "timed": (
        load_mission,
        _rows("t,x,y,z", [(n / 4, math.sin(n / 8), 0.001, 2) for n in range(12)]),
    ),
    "tum": (
        load_mission,
        _rows(
            "# timestamp tx ty tz qx qy qz qw",
            [(1.4e9 + n / 4, math.sin(n / 8), 0.001, 2, 0, 0, 0, 1) for n in range(12)],
        ).replace(",", " "),
    ),
    "crazyswarm": (
        load_mission,
        _rows(
            ",".join(["duration", *(f"{a}^{n}" for a in ("x", "y", "z", "yaw") for n in range(8))]),
            [[2, 1.5, *[0] * 15, 2, *[0] * 6, 0, 0.001, *[0] * 7]] * 2,
        ),
    ),
    "wpl": (
        load_mission,
        "QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t45.0\t7.0\t10.5\t1\n"
        "1\t0\t3\t22\t0\t0\t0\t0\t0\t0\t2.0\t1\n"
        "2\t0\t3\t16\t0.001\t0\t0\t0\t45.0002\t7.0001\t5.5\t1\n",
    ),
    "log": (
        read_flight,
        _rows(
            "t,x,y,z,vx,vy,vz,qx,qy,qz,qw,wx,wy,wz,ax,ay,az,rotor0,rotor1,rotor2,rotor3",
            [(n / 100, 0.001, 0, 2, *_STILL) for n in range(4)],
        ),
    ),
    "stand": (
        read_stand,
        "Thrust (N),Torque (N·m),Speed (rpm)\n0.5,0.001,6000\n2.0,0.004,12000\n4.5,0.009,18000\n",
    ),
}
_ITEM = {"command": 16, "frame": 3, "params": [0.001, 0, 0, None, 45.0002, 7.0001, 2.0]}
_PLAN = {"fileType": "Plan", "mission": {"plannedHomePosition": [45, 7, 10], "items": [_ITEM]}}
SAMPLES = DOCUMENTS | TABLES | {"plan": (load_mission, json.dumps(_PLAN, indent=2))}


def file_name(kind):
    return "sample.yaml" if kind in DOCUMENTS else "sample.txt"


def reading(kind, path):
    """As nested lists and dicts, which can be compared."""
    return _plain(SAMPLES[kind][0](path))


def _plain(value):
    if isinstance(value, Item):  # it names its file, and has NaN for what is left alone
        return repr(dataclasses.replace(value, where=""))
    if isinstance(value, Entry):
        return value.plain()
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if field.name != "path")
        return {name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray):
        return _plain(value.tolist())
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
