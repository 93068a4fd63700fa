"""Tells whether an SDF or a URDF is meant as a vehicle or as a world."""

from pathlib import Path
from typing import Literal

from quadsim_ros.formats.notices import notify
from quadsim_ros.specs.sdf.multirotor.assembly import Assembly, is_multirotor
from quadsim_ros.specs.sdf.multirotor.propeller_links import from_links
from quadsim_ros.specs.sdf.multirotor.rotors import NO_ROTORS
from quadsim_ros.specs.sdf.reading import read_scene


def kind_of_description(path: Path) -> Literal["vehicle", "world"]:
    """A lone model is a vehicle if it has motors, or links that are named like propellers.

    Another one that can move gives a notice, since it may have been meant as a vehicle.
    """
    scene = read_scene(path)
    if scene.is_world:
        return "world"
    if is_multirotor(scene) or (not scene.static and from_links(Assembly(scene), mass=1.0)):
        return "vehicle"
    if not scene.static:
        notify(f"{path.name}: is taken for scenery, and no vehicle: {NO_ROTORS}")
    return "world"
