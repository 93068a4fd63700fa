"""Tells whether an SDF or a URDF is meant as a vehicle or as a world."""

from pathlib import Path
from typing import Literal

from quadsim_ros.specs.sdf.multirotor.assembly import Assembly
from quadsim_ros.specs.sdf.multirotor.propeller_links import from_links
from quadsim_ros.specs.sdf.reading import read_scene
from quadsim_ros.specs.sdf.world_obstacles import is_multirotor


def kind_of_description(path: Path) -> Literal["vehicle", "world"]:
    """A lone model is a vehicle if it has motors, or links that are named like propellers."""
    scene = read_scene(path)
    if scene.is_world:
        return "world"
    has_propellers = not scene.static and from_links(Assembly(scene), mass=1.0)
    return "vehicle" if has_propellers or is_multirotor(scene) else "world"
