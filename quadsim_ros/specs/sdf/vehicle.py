"""Reads a multirotor from SDF or URDF, as the keys of a vehicle file."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry, wrap
from quadsim_ros.formats.notices import listed, notify
from quadsim_ros.specs.sdf.multirotor.assembly import Assembly, is_multirotor
from quadsim_ros.specs.sdf.multirotor.feet import find_feet
from quadsim_ros.specs.sdf.multirotor.mass import body_of, combined
from quadsim_ros.specs.sdf.multirotor.meshes import find_meshes
from quadsim_ros.specs.sdf.multirotor.propellers import GRAVITY, Propeller
from quadsim_ros.specs.sdf.multirotor.rotors import find_rotors
from quadsim_ros.specs.sdf.multirotor.sensors import find_sensors
from quadsim_ros.specs.sdf.poses import Pose, as_vector, inverse
from quadsim_ros.specs.sdf.reading import read_scene
from quadsim_ros.specs.sdf.scene import Link, Model

_SCENERY = re.compile(r"(?i)/(sun|\w*plane|ground.*)/?$")


def vehicle_document(path: Path) -> Entry:
    """The keys of a vehicle file, without `format`. Notices say what was assumed or ignored.

    The body frame has the model's axes, from the centre of mass of all its links. Meshes have
    absolute paths. Raises InputError if the file is wrong, or holds no multirotor.
    """
    assembly = _vehicle_in(read_scene(path))
    model, links = assembly.model, assembly.links
    bodies = {link: body_of(link) for link in links}
    whole = combined(list(bodies.values()))
    rotors = find_rotors(assembly, whole.mass)
    if not whole.mass:
        raise model.element.error("it has no mass; give its links an <inertial>")
    if bare := [link.name for link in links if not link.element.find("inertial")]:
        assembly.assumed.append(f"1 kg, as Gazebo does, without an <inertial>: {listed(bare)}")

    frame = model.pose.copy()
    frame[:3, 3] = whole.centre
    to_body = inverse(frame)
    tensor = _physically_possible(assembly, to_body[:3, :3] @ whole.tensor @ frame[:3, :3])
    hubs = np.array([bodies[rotor.link].centre - whole.centre for rotor in rotors]) @ frame[:3, :3]
    spinning = [rotor.link for rotor in rotors]
    shapes = [shape for link in links if link not in spinning for shape in link.collisions]
    arm = float(np.linalg.norm(hubs[:, :2], axis=1).max())
    feet = find_feet(assembly, shapes, to_body, arm)
    sensors = find_sensors(assembly, to_body)
    keys = {
        "name": model.name or path.stem,
        "mass": _rounded(whole.mass),
        "inertia": [_rounded(moment) for moment in np.diag(tensor)],
        "inertia_products": [_rounded(term) for term in tensor[(0, 0, 1), (1, 2, 2)]],
        **_rotor_keys(rotors, hubs, to_body),
        "aerodynamics": _aerodynamics(assembly, rotors, whole.mass),
        "contact": feet and {"feet": feet},
        "camera": sensors.pop("camera", None),
        "sensors": sensors,
        "mesh": find_meshes(assembly, max(links, key=lambda k: bodies[k].mass), spinning, to_body),
    }
    _give_notices(path, assembly, spinning)
    given = {key: wrap(value, model.element.origin) for key, value in keys.items() if value}
    return Entry(given, str(path))


def _vehicle_in(scene: Model) -> Assembly:
    """A lone model, or the first in a world that has motors. Refuses one with parts missing."""
    if scene.is_world:
        flying = list(filter(is_multirotor, scene.models))
        unread = [model for model in scene.missing if not _SCENERY.search(model.uri)]
        unread.sort(key=lambda model: not model.element.find("plugin"))
        if not flying and unread:
            raise InputError(unread[0].problem)
        if not flying:
            raise scene.element.error("no model in it has a motor plugin; give it as the world")
        assembly = Assembly(flying[0])
        assembly.ignored.append(f'all of the world but its model "{assembly.model.name[:60]}"')
    else:
        assembly = Assembly(scene)
    for _, model in assembly.model.walk():
        if model.missing:
            raise InputError(model.missing[0].problem)
    return assembly


def _physically_possible(assembly: Assembly, tensor: np.ndarray) -> np.ndarray:
    """Gazebo Classic and PyBullet take moments that no body has, so public files have them."""
    (least, middle, most), axes = np.linalg.eigh(tensor)
    if least > 0 and most > least + middle:
        excess = most - (least + middle) * (1 - 1e-8)
        tensor = tensor - excess * np.outer(axes[:, 2], axes[:, 2])
        if excess > 1e-4 * most:
            assembly.assumed.append(
                f"a largest moment of inertia of {least + middle:.4g} kg m^2, the sum of the other "
                f"two, since no body has {most:.4g}"
            )
    return np.where(np.abs(tensor) < 1e-12 * np.trace(tensor), 0.0, tensor)


def _rounded(value: float) -> float:
    return float(f"{value:.10g}")


def _rotor_keys(rotors: list[Propeller], hubs: np.ndarray, to_body: Pose) -> dict[str, Any]:
    """`rotor` with what they all share, and `rotors`."""
    constants = [{key: _rounded(value) for key, value in rotor.keys.items()} for rotor in rotors]
    shared = {k: v for k, v in constants[0].items() if all(c.get(k) == v for c in constants)}
    entries = []
    for rotor, hub, own in zip(rotors, hubs, constants, strict=True):
        keys: dict[str, Any] = {"position": as_vector(hub), "spin": "ccw" if rotor.is_ccw else "cw"}
        if (axis := as_vector(to_body[:3, :3] @ rotor.axis)) != (0, 0, 1):
            keys["axis"] = axis
        keys |= {key: value for key, value in own.items() if key not in shared}
        entries.append(wrap(keys, rotor.source.origin))
    return {"rotor": wrap(shared, rotors[0].source.origin), "rotors": entries}


def _aerodynamics(assembly: Assembly, rotors: list[Propeller], mass: float) -> Entry | None:
    """Only the terms that the file has, as we have one value for all the rotors."""
    terms = {key: [r.aerodynamics[key] for r in rotors] for key in rotors[0].aerodynamics}
    if not terms:
        assembly.assumed.append("no drag")
        return None
    if any(len(set(values)) > 1 for values in terms.values()):
        assembly.assumed.append("the mean of the rotors' drag coefficients for each")
    means = {key: _rounded(sum(values) / len(values)) for key, values in terms.items()}
    lift = sum(rotor.keys["kf"] for rotor in rotors)
    drag = sum(terms["kd"]) * math.sqrt(mass * GRAVITY / lift) if lift else 0.0  # N s/m, hovering
    if drag > mass * GRAVITY:
        notify(
            f"{rotors[0].source.origin}: the rotors' drag at 1 m/s is {drag / mass / GRAVITY:.1f} "
            "times the weight, so it can hardly move sideways. Is the coefficient a larger "
            "vehicle's? Set simulator.overrides.aerodynamics.kd to change it"
        )
    return wrap(means | {"ground_effect": False}, rotors[0].source.origin)


def _give_notices(path: Path, assembly: Assembly, spinning: list[Link]) -> None:
    moving = [j.name for j in assembly.joints.values() if j.travel and j.child not in spinning]
    if moving:
        assembly.assumed.append(f"that these joints stay at 0: {listed(moving)}")
    assembly.assumed.append("a battery that never sags or empties")
    if unused := [p.label for p in assembly.plugins if p.element not in assembly.used]:
        assembly.ignored.append(f"the plugins {listed(unused)}")
    for notice in assembly.model.all_notices:
        notify(notice)
    for heading, notes in (("assumed", assembly.assumed), ("ignored", assembly.ignored)):
        if notes:
            notify(f"{path}: {heading}: {'; '.join(notes)}")
