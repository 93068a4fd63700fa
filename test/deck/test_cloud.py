import numpy as np
import pytest

pytest.importorskip("viser")

from quadsim_ros import Simulator, load_vehicle
from quadsim_ros.deck.live.cloud import in_world
from quadsim_ros.deck.live.vehicle_state import Cloud
from quadsim_ros.deck.vehicle_view import Pose

LIDAR = {"noise": 0, "position": [0.2, 0, 0.1], "rpy_deg": [0, 30, 0]}


def test_the_cloud_of_a_turning_vehicle_is_drawn_on_the_ground():
    vehicle, poses = load_vehicle("rp1", {"sensors.lidar": LIDAR}), []
    simulator = Simulator(vehicle, position=(0, 0, 3), velocity=(2, 0, 1), body_rates=(2, 0, 5))
    for _ in range(5):
        simulator.step([0] * 4, 0.032)
        poses.append(Pose(simulator.time, simulator.state.position, simulator.state.orientation))
    cloud = Cloud(simulator.time - 0.1, simulator.scan(fields=True))
    heights = in_world(cloud, vehicle.sensors.lidar, poses)[:, 2]
    assert len(heights) > 5000 and heights == pytest.approx(np.full(len(heights), 0.02), abs=0.021)
    assert np.abs(in_world(cloud, vehicle.sensors.lidar, poses[-1:])[:, 2]).max() > 1
