"""Small worlds and vehicles with meshes, written by hand."""

import json
import shutil

import numpy as np
from PIL import Image

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
QUARTERS = np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8).repeat(8, 0).repeat(8, 1)
# The plan of a room round the origin, with a corner taken out. It is far from its file's origin.
PLAN, HEIGHT, SHIFT = [(-2, -2), (2, -2), (2, 1), (1, 1), (1, 2), (-2, 2)], 2.5, 50


def obj_of(triangles):
    corners = np.reshape(triangles, (-1, 3)).tolist()
    faces = (f"f {n + 1} {n + 2} {n + 3}\n" for n in range(0, len(corners), 3))
    return "".join(["v {} {} {}\n".format(*corner) for corner in corners] + list(faces))


def room(height=HEIGHT):
    """Its walls and its ceiling."""
    low, high = ([(x + SHIFT, y, z) for x, y in PLAN] for z in (0, height))
    walls = [[low[n - 1], low[n], high[n], low[n - 1], high[n], high[n - 1]] for n in range(6)]
    ceiling = [[high[0], high[n], high[n + 1]] for n in range(1, 5)]
    return np.vstack([np.reshape(walls, (-1, 3, 3)), ceiling])


BLADE = np.array([[(-0.1, -0.01, 0), (0.1, 0, 0), (-0.1, 0.01, 0)]])
ROOM = {"shape": "mesh", "name": "room", "file": "room.obj", "position": [-SHIFT, 0, 0]}
SIGN = {"shape": "box", "size": [0.1, 0.6, 0.6], "position": [1.5, 0, 1], "texture": "sign.png"}
MESHES = [
    {"file": "blade.obj", "scale": 2, "colour": "#ff0000"},
    {"file": "blade.obj", "rotor": 1, "position": [-0.174, 0.174, 0.08], "rpy_deg": [0, 0, 90]},
]


def write_scene(folder, obstacles=(ROOM, SIGN)):
    """world.yaml and vehicle.yaml, with their files. Returns the folder."""
    folder.mkdir(exist_ok=True)
    (folder / "room.obj").write_text(obj_of(room()))
    (folder / "blade.obj").write_text(obj_of(BLADE))
    Image.fromarray(QUARTERS).save(folder / "sign.png")
    (folder / "world.yaml").write_text(json.dumps({"format": 1, "obstacles": list(obstacles)}))
    vehicle = {"format": 1, "extends": "x500", "mesh": MESHES}
    (folder / "vehicle.yaml").write_text(json.dumps(vehicle))
    return folder


def orphaned_bag(folder):
    """The bag of a hover in that scene, whose files are then deleted."""
    from quadsim_ros import fly

    scene = write_scene(folder / "scene")
    given = {"world": scene / "world.yaml", "vehicle": scene / "vehicle.yaml"}
    fly("hover", **given, duration=3, record=folder / "bag")
    shutil.rmtree(scene)
    return folder / "bag"


def triangles_of(mesh):
    return np.vstack([part.vertices[part.faces] for part in mesh.parts])
