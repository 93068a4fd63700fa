"""A Gazebo world, or a lone model, as the keys of a world file."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from transforms3d.euler import euler2mat

from quadsim_ros.formats.document import Entry, merge, wrap
from quadsim_ros.formats.notices import listed, notify
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.multirotor.assembly import is_multirotor
from quadsim_ros.specs.sdf.poses import IDENTITY, Pose, as_vector
from quadsim_ros.specs.sdf.reading import read_scene
from quadsim_ros.specs.sdf.saved_state import apply_state
from quadsim_ros.specs.sdf.scene import Model
from quadsim_ros.specs.sdf.world_obstacles import Obstacles

_GRAVITY = 9.8  # m/s^2, SDF's default
_LEAST_GRAVITY = 1e-9  # that a world file may have
_STOCK_FIELD = (5.5645, 22.8758, -42.3884)  # uT; Gazebo writes it, rounded, into every saved world
_GAS_CONSTANT = 287.053  # J/(kg K), of dry air
_WIND_PLUGIN = "libgazebo_wind_plugin.so"  # of PX4's Gazebo Classic
# Systems that every world of Gazebo lists, and whose work this simulator does itself.
_USUAL_PLUGINS = (
    *("physics", "user-commands", "scene-broadcaster", "contact", "sensors", "imu", "navsat"),
    *("air-pressure", "magnetometer", "apply-link-wrench", "wind_plugin"),
)


def world_document(path: Path) -> Entry:
    """The keys of a world file, each at its line of the SDF. It gives notices, and opens meshes."""
    scene = read_scene(path)
    world, notices = scene.element, list[str]()
    if not scene.is_world and is_multirotor(scene):
        raise world.error("is a multirotor, and no world; give it as the vehicle")
    if world.tag in ("light", "actor"):
        raise world.error("is no world, and no model")
    links = (link for _, model in scene.walk() for link in model.links)
    is_whole = not any(model.missing for _, model in scene.walk())
    if not scene.is_world and is_whole and not any(k.collisions or k.visuals for k in links):
        raise world.error("has no <collision> and no <visual>, so nothing for a world")
    keys: dict[str, Entry] = {"name": Entry(path.stem, world.origin)}
    place = IDENTITY
    if scene.is_world:
        place = _heading(world, notices)
        keys |= _surroundings(world, place, notices)
        for state in world.find_all("state")[-1:]:
            apply_state(scene, state)
    elif path.stem == "model":
        keys["name"] = Entry(scene.name or path.stem, world.origin)
    obstacles = Obstacles(scene, place)
    keys["obstacles"] = Entry(obstacles.entries, world.origin)
    for notice in dict.fromkeys((*notices, *obstacles.notices, *_ignored(scene))):
        notify(f"{path.name}: {notice}")
    for notice in scene.all_notices:
        notify(notice)
    return Entry(keys, world.origin)


def obstacle_document(path: Path) -> Entry:
    """The keys of the one obstacle that a lone model stands for: its collision shape, shown."""
    scene = read_scene(path)
    if scene.is_world:
        raise scene.element.error("is no model; set it as the simulator's world")
    pieces = Obstacles(scene, IDENTITY, has_ground=False).entries
    solid = [piece for piece in pieces if piece.value["solid"].value] or pieces
    if len(solid) != 1:
        advice = "an obstacle is one. Export it as one mesh, or include it in the world"
        raise scene.element.error(f"has {len(solid)} shapes, and {advice}")
    return merge(solid[0], wrap({"visible": True}, solid[0].origin))


def _heading(world: Element, notices: list[str]) -> Pose:
    """The file's frame in ours, whose x is always east."""
    axes = world.string("spherical_coordinates/world_frame_orientation", "ENU")
    if axes.upper() != "ENU":
        notices.append(f"its axes are taken as east, north and up, as by Gazebo, not {axes[:20]}")
    heading = world.number("spherical_coordinates/heading_deg", 0.0) % 360
    place = np.eye(4)
    if heading:
        notices.append(f"all is turned {heading:g} deg anticlockwise by its heading, so x is east")
        place[:3, :3] = euler2mat(0, 0, math.radians(heading))
    return place


def _surroundings(world: Element, place: Pose, notices: list[str]) -> dict[str, Entry]:
    keys = {"gravity": _gravity(world, notices)}
    if site := world.find("spherical_coordinates"):
        names = ("latitude_deg", "longitude_deg", "elevation")
        latitude, longitude, altitude = (site.number(name, 0.0) for name in names)
        if latitude or longitude or altitude:  # Gazebo saves zeros for a world that is nowhere
            longitude = longitude if abs(longitude) <= 180 else (longitude + 180) % 360 - 180
            origin = {"latitude_deg": latitude, "longitude_deg": longitude, "altitude": altitude}
            keys["origin"] = wrap(origin, site.origin)
    if (field := world.find("magnetic_field", "physics/magnetic_field")) and field.text:
        given = np.array([tesla * 1e6 for tesla in field.values(3)])
        # With an origin, Gazebo's magnetometer takes the earth's field there too.
        if "origin" not in keys or np.abs(given - _STOCK_FIELD).max() > 0.5:
            keys["magnetic_field_ut"] = wrap(as_vector(place[:3, :3] @ given), field.origin)
    if conditions := _air(world) | _wind(world, place):
        keys["conditions"] = Entry(conditions, world.origin)
    return keys


def _gravity(world: Element, notices: list[str]) -> Entry:
    given = world.find("gravity", "physics/gravity")
    if given is None or not given.text:
        return Entry(_GRAVITY, world.origin)
    x, y, z = given.values(3)
    if z > 0:
        raise given.error("points up; here z is up, and gravity points down")
    if x or y:
        notices.append("gravity points straight down here, so its x and y are ignored")
    return Entry(max(-z, _LEAST_GRAVITY), given.origin)


def _air(world: Element) -> dict[str, Entry]:
    air = world.find("atmosphere")
    if air is None or not air.find("temperature", "pressure"):
        return {}
    kelvin, pascals = air.number("temperature", 288.15), air.number("pressure", 101325.0)
    if kelvin <= 0:
        raise air.error("its temperature is in kelvin, so above 0")
    values = {"temperature_c": kelvin - 273.15, "air_density": pascals / _GAS_CONSTANT / kelvin}
    return {key: Entry(round(value, 6), air.origin) for key, value in values.items()}


def _wind(world: Element, place: Pose) -> dict[str, Entry]:
    velocity: Any = world.numbers("wind/linear_velocity", (0.0, 0.0, 0.0))
    given = world.find("wind") or world
    for plugin in world.find_all("plugin"):
        if plugin.get("filename") == _WIND_PLUGIN:
            way = plugin.numbers("windDirectionMean", (1.0, 0.0, 0.0))
            speed = plugin.number("windVelocityMean", 0.0) / (math.hypot(*way) or 1.0)
            velocity, given = [speed * part for part in way], plugin
    return (
        {"wind": wrap(as_vector(place[:3, :3] @ velocity), given.origin)} if any(velocity) else {}
    )


def _ignored(scene: Model) -> Iterator[str]:
    for tag in ("population", "actor", "road"):
        if found := scene.element.find_all(tag):
            yield f"each <{tag}> is left out: {listed([element.name for element in found])}"
    models = [model for model in scene.models if not is_multirotor(model)]
    plugins = scene.plugins + [p for m in models for _, part in m.walk() for p in part.plugins]
    files = (plugin.get("filename", plugin.name) for plugin in plugins)
    usual = tuple(f"{name}{end}" for name in _USUAL_PLUGINS for end in ("-system", ""))
    if unusual := [file for file in files if not file.removesuffix(".so").endswith(usual)]:
        yield f"plugins are not run: {listed(unusual)}"
