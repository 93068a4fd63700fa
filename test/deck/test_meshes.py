"""Meshes and textures in the 3D view."""

import io
import re

import numpy as np
import pytest

pytest.importorskip("viser")

from harness import wait_until
from mesh_scenes import ROOM, SIGN, write_scene
from PIL import Image

from quadsim_ros import load_vehicle, load_world
from quadsim_ros.bags.worlds import WorldVersion
from quadsim_ros.deck.obstacle_view import ObstacleView
from quadsim_ros.deck.server import Server, on_server_thread
from quadsim_ros.deck.vehicle_view import Pose, VehicleView


@pytest.fixture
def server():
    running = Server("test", "127.0.0.1", 0, lambda _: None)
    yield running
    running.stop()


def test_alike_obstacles_are_instances_of_one_mesh(server, tmp_path):
    rooms = [ROOM | {"name": f"room{n}", "position": [0, 9 * n, 0]} for n in range(3)]
    capsules = [
        {"shape": "capsule", "radius": 1, "height": h, "position": [0, 0, 9]} for h in (3, 4)
    ]
    obstacles = [*rooms, SIGN, SIGN, SIGN | {"visible": False}, *capsules]
    world = WorldVersion(load_world(write_scene(tmp_path, obstacles) / "world.yaml").obstacles)
    view = ObstacleView(server.scene, "/world")
    on_server_thread(server, lambda: view.show(world, 0))
    counts = [len(each.batched_positions) for own in view._handles.values() for each in own]
    assert counts == [3, 2, 2, 4]  # rooms, signs, and the capsules' cylinders and balls


def test_a_rotors_mesh_turns_its_way_about_its_hub_in_place_of_the_blades(server, tmp_path):
    vehicle = load_vehicle(write_scene(tmp_path) / "vehicle.yaml")
    view = on_server_thread(server, lambda: VehicleView(server.scene, "/own", vehicle, ""))
    ((number, propeller),), angles = view._propellers.items(), []
    for time in (0.01, 0.02):
        pose = Pose(time, np.zeros(3), np.array([0, 0, 0, 1.0]), np.full(4, 700.0))
        on_server_thread(server, lambda: view.show(pose))  # noqa: B023
        angles.append(2 * np.arctan2(propeller.wxyz[3], propeller.wxyz[0]))
    assert number == 1 and tuple(propeller.position) == vehicle.rotors[1].position
    assert vehicle.rotors[1].spin == "ccw" and angles[1] > angles[0]
    assert [scale > 0.1 for scale in view._blades.batched_scales] == [True, False, True, True]


def test_the_live_deck_shows_a_vehicle_through_the_wall_of_its_room(sandbox, tab):
    pytest.importorskip("rclpy")
    # So small that the camera is outside.
    small = {"scale": [0.3, 0.3, 1], "position": [-15, 0, 0], "colour": "#00ff00"}
    write_scene(sandbox.folder, [ROOM | small])
    magenta = "{file: blade.obj, scale: [3, 20, 1], colour: [1, 0, 1]}"
    (sandbox.folder / "vehicle.yaml").write_text(f"format: 1\nextends: x500\nmesh: {magenta}")
    scene = ("--world", "world.yaml", "--vehicle", "vehicle.yaml")
    paused = (
        "--set",
        "simulator.start_paused=true",
        "--set",
        "simulator.overrides.camera.present=false",
    )
    stack = sandbox.fly("hover", *scene, *paused, "--deck", "--set", "deck.port=0")
    stack.wait_for_text("the deck is at")
    tab.open_deck(re.search(r"the deck is at (\S+)", stack.output)[1], pixels=0.4)

    def shows(vehicle):
        """Whether there is a green wall, and the magenta mesh is in the middle or not."""
        picture = np.asarray(Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB"), int)
        red, green, blue = np.moveaxis(picture[284:484, 400:640], -1, 0)
        has_wall = (green > np.maximum(red, blue) + 40).mean() > 0.3
        return has_wall and (np.minimum(red, blue) > green + 60).any() == vehicle

    wait_until(lambda: shows(vehicle=True))
    tab.page.get_by_role("tab", name="View", exact=True).click()
    tab.page.get_by_label("See through walls").click()
    wait_until(lambda: shows(vehicle=False))
    assert tab.errors == []
