"""`rpy_deg` turns any sensor."""

import pytest

from quadsim_ros import Simulator, load_vehicle
from quadsim_ros.stack.frames import fixed_frames

WALL = {"shape": "box", "position": [5.5, 0, 5], "size": [1, 100, 10]}


def turned(name, rpy_deg):
    return load_vehicle("rp1_ideal", {f"sensors.{name}": {"rpy_deg": rpy_deg, "ideal": True}})


def test_a_range_finder_that_is_pitched_up_looks_ahead_as_its_frame_does():
    vehicle = turned("range", [0, -90, 0])
    simulator = Simulator(vehicle, world={"obstacles": [WALL]}, position=(0, 0, 2))
    frames = {frame.name: frame for frame in fixed_frames(vehicle, "", "forward")}
    assert simulator.sensors.range == pytest.approx(5)
    assert frames["range_link"].orientation == pytest.approx((0, 0, 0, 1))


def test_a_turned_magnetometer_reads_in_its_own_frame():
    vehicle = turned("magnetometer", [0, 0, 90])
    x, y, z = Simulator("rp1_ideal").sensors.magnetic_field
    assert Simulator(vehicle).sensors.magnetic_field == pytest.approx((y, -x, z))
    assert "magnetometer_link" in {frame.name for frame in fixed_frames(vehicle, "", "forward")}
