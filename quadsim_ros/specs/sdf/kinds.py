"""Tells whether an SDF or a URDF is meant as a vehicle or as a world."""

import re
from pathlib import Path
from typing import Literal

from quadsim_ros.specs.sdf.reading import read_scene
from quadsim_ros.specs.sdf.world_obstacles import is_multirotor

_PROPELLER = re.compile(r"(?i)prop|rotor|motor")


def kind_of_description(path: Path) -> Literal["vehicle", "world"]:
    """A lone model is a vehicle if it has motors, or links that are named like propellers."""
    scene = read_scene(path)
    if scene.is_world:
        return "world"
    links = [link for _, model in scene.walk() for link in model.links]
    has_propellers = sum(bool(_PROPELLER.search(link.name)) for link in links) > 2
    return "vehicle" if is_multirotor(scene) or (has_propellers and not scene.static) else "world"
